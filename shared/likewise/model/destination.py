"""Whether a model may be written to a folder."""

import os
from pathlib import Path

from likewise.core.errors import LikewiseError
from likewise.model.files import INHERITED, PARTS
from likewise.model.folder import Model
from likewise.model.manifest import FILE


def check_destination(out: Path, force: bool) -> None:
    """Fail now, rather than after the work."""
    if (out / FILE).is_file():
        if not force:
            raise LikewiseError(
                f"{out} holds a model already. Choose another folder, or replace it with --force."
            )
        # Replacing takes the whole folder, so it must hold nothing of the user's.
        if others := sorted({path.name for path in out.iterdir()} - {FILE, INHERITED, *PARTS}):
            raise LikewiseError(f"{out} holds {', '.join(others[:5])} beside the model. Move that out first.")
    elif out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise LikewiseError(f"{out} exists, and is neither a model nor an empty folder. Choose another.")
    parent = next(folder for folder in out.resolve().parents if folder.exists())
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise LikewiseError(f"Cannot write the model: {parent} is not a folder that you may write to.")


def taught_model_in(out: Path) -> Model | None:
    """The model that writing there would replace, if that has lessons to lose."""
    try:
        model = Model(out)
        model.verify()
    except LikewiseError:  # there is none, or replacing it is how it is mended
        return None
    return model if model.has_lessons else None
