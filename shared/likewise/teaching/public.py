"""`likewise.teach` and `likewise.withdraw`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from likewise.core.settings import read_settings
from likewise.data.labelled import Data
from likewise.data.reading import Reading
from likewise.model.store import Store
from likewise.teaching.change import Change
from likewise.teaching.edits import teaching, withdrawing
from likewise.teaching.revise import Target, revise


def teach(
    data: Data,
    model: str | Path,
    *,
    out: str | Path | None = None,
    store: str | Path | None = None,
    relabel_duplicates: bool = False,
    force: bool = False,
    dry_run: bool = False,
    discard_lessons: bool = False,
    **reading: Any,
) -> Change:
    """Add labelled texts to a sparse model as landmarks, or relabel those that it has, without training.

    Texts are masked as in training. A private text is not taught, and is withdrawn if it is a landmark.
    A text that the `store` has forgotten, or that the model would reject, is left out with a warning.

    Args:
        data: The examples, as for `train`. They may have labels that the model lacks.
        model: A model folder or, with `store`, the name of a model in it.
        out: The folder to write the new version to.
        store: Instead of `out`, a model store, in which the new version is promoted.
        relabel_duplicates: Whether to relabel the near-duplicates that would outvote a taught text.
        force: Whether to replace a model that is already in `out`.
        dry_run: Whether only to report the change, and write nothing.
        discard_lessons: Whether the model in `out` may be replaced though it has lessons that `model` lacks.
        **reading: The command line's options for files, as for `train`.

    Returns:
        What changed, and how that affects the model's other examples.

    Raises:
        LikewiseError: If the model is dense or damaged; if the data cannot be read, or has no text that can
            be taught; if a new label differs from another only in case or spacing; or if the new version
            cannot be written. Nothing has changed then.
    """
    target = _target(model, out, store, force, dry_run, discard_lessons)
    edit = teaching(data, Reading.of(**reading), target.read(), target.store)
    return revise(target, edit, lambda _: relabel_duplicates)


def withdraw(
    model: str | Path,
    *,
    ids: str | Iterable[str] = (),
    texts: str | Iterable[str] = (),
    labels: str | Iterable[str] = (),
    out: str | Path | None = None,
    store: str | Path | None = None,
    force: bool = False,
    dry_run: bool = False,
    discard_lessons: bool = False,
) -> Change:
    """Take landmarks out of a sparse model, without training. Earlier versions still hold them.

    Args:
        model: A model folder or, with `store`, the name of a model in it.
        ids: The ids of the landmarks' rows in the training data.
        texts: The landmarks' texts, masked or not. Case and spacing are ignored.
        labels: Labels, all of whose landmarks are taken out.
        out: The folder to write the new version to.
        store: Instead of `out`, a model store, in which the new version is promoted.
        force: Whether to replace a model that is already in `out`.
        dry_run: Whether only to report the change, and write nothing.
        discard_lessons: Whether the model in `out` may be replaced though it has lessons that `model` lacks.

    Returns:
        What changed, and how that affects the model's other examples.

    Raises:
        LikewiseError: If the model is dense or damaged; if an id, a text or a label matches no landmark; if
            fewer than two labels would remain; or if the new version cannot be written. Nothing has changed
            then.
    """
    wanted = ([*map(str, own if _is_many(own) else [own])] for own in (ids, texts, labels))
    return revise(_target(model, out, store, force, dry_run, discard_lessons), withdrawing(*wanted))


def _is_many(given: object) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str)


def _target(
    model: str | Path,
    out: str | Path | None,
    store: str | Path | None,
    force: bool,
    dry_run: bool,
    discard: bool,
) -> Target:
    places = Path(out) if out else None, Store(Path(store)) if store else None
    return Target(model, read_settings(), *places, force, dry_run, discard_lessons=discard)
