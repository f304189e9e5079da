"""Whether a model may be written to a folder."""

import os
from pathlib import Path

from likewise.core.errors import LikewiseError
from likewise.model.folder import PARTS
from likewise.model.manifest import FILE


def check_destination(out: Path, force: bool) -> None:
    """Fail now, rather than after the work."""
    if (out / FILE).is_file():
        if not force:
            raise LikewiseError(
                f"{out} holds a model already. Choose another folder, or replace it with --force."
            )
        # Replacing takes the whole folder, so it must hold nothing of the user's.
        if others := sorted(path.name for path in out.iterdir() if path.name not in (FILE, *PARTS)):
            raise LikewiseError(f"{out} holds {', '.join(others[:5])} beside the model. Move that out first.")
    elif out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise LikewiseError(f"{out} exists, and is neither a model nor an empty folder. Choose another.")
    parent = next(folder for folder in out.resolve().parents if folder.exists())
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise LikewiseError(f"Cannot write the model: {parent} is not a folder that you may write to.")
