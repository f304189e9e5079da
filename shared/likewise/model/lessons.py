"""What people taught a model after its training, by whatever way. Its successors must keep that."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple, Self

from pydantic import BaseModel, ValidationError

from likewise.core.errors import LikewiseError
from likewise.core.files import atomic_file
from likewise.model.files import INHERITED, LESSONS, WORD_VECTORS
from likewise.model.folder import Landmark, Model
from likewise.model.manifest import FILE, damaged
from likewise.model.quotes import Quotes, quotes_of
from likewise.privacy.marks import Mark, Private
from likewise.privacy.origins import own_hashes


class Withdrawal(BaseModel, frozen=True):
    """An example that was withdrawn.

    Attributes:
        hashes: Those of its text, and of the texts that it was made from.
        label: If only the parts of the text that have one label were withdrawn, that label.
        private: Whether it was withdrawn for being private. It is then still learned from.
        taught: If it is private, the labels that had been taught for it.
    """

    hashes: tuple[str, ...]
    label: str | None = None
    private: bool = False
    taught: tuple[str, ...] | None = None

    def covers(self, labels: Collection[str]) -> bool:
        return self.label is None or self.label in labels


class Lessons(BaseModel, frozen=True):
    """It holds no text, so erasing a landmark erases its lesson.

    Attributes:
        taught: The numbers of the landmarks that were added or relabelled.
        withdrawn: The examples that were withdrawn.
        ancestors: The ids of the versions whose lessons these continue.
        untraced: How many changes are unknown, since an earlier release made them and their parents are gone.
    """

    taught: tuple[int, ...] = ()
    withdrawn: tuple[Withdrawal, ...] = ()
    ancestors: tuple[str, ...] = ()
    untraced: int = 0

    def __bool__(self) -> bool:
        return bool(self.taught or self.withdrawn or self.untraced)

    def withdrawals_of(self, hashes: Iterable[str], labels: Collection[str]) -> set[Withdrawal]:
        return {one for hash in hashes for one in self._by_hash.get(hash, ()) if one.covers(labels)}

    @property
    def private(self) -> Private:
        """The texts that were withdrawn for being private."""
        return Private(Mark(hash, hash) for one in self.withdrawn if one.private for hash in one.hashes)

    @functools.cached_property
    def _by_hash(self) -> dict[str, list[Withdrawal]]:
        index = defaultdict(list)
        for one in self.withdrawn:
            for hash in one.hashes:
                index[hash].append(one)
        return index

    def as_file(self) -> bytes:
        return f"{self.model_dump_json()}\n".encode()

    def write_beside(self, model: Model) -> None:
        """Record what a model's own files do not. Its id stays the same."""
        with atomic_file(model.folder / INHERITED) as draft:
            draft.write_bytes(self.as_file())


class Difference(NamedTuple):
    """Between a version and an ancestor, as the numbers of their landmarks."""

    added: list[int]
    relabelled: dict[int, int]  # from the ancestor's
    withdrawn: list[int]  # the ancestor's

    @classmethod
    def between(cls, old: Sequence[Landmark], new: Sequence[Landmark]) -> Self:
        before, after = ({(one.text, one.argument): i for i, one in enumerate(own)} for own in (old, new))
        kept = {i: after[key] for key, i in before.items() if key in after}
        return cls(
            added=[i for key, i in after.items() if key not in before],
            relabelled={i: j for i, j in kept.items() if old[i].label != new[j].label},
            withdrawn=[i for i in before.values() if i not in kept],
        )


def lessons_of(model: Model) -> Lessons:
    try:
        if (inherited := model.folder / INHERITED).is_file():
            return Lessons.model_validate_json(inherited.read_bytes())
        if LESSONS in model.manifest.checksums:
            return Lessons.model_validate_json(model.read(LESSONS))
    except (OSError, ValidationError):
        raise damaged(model.folder, "its lessons cannot be read") from None
    return _derived(model) if model.manifest.changes else Lessons()


def is_derived(model: Model) -> bool:
    """Whether its lessons are known only as long as its ancestors lie beside it."""
    return model.has_lessons and not model.records_lessons


def hashes_in(quotes: Quotes, number: int) -> set[str]:
    """Those by which a landmark is known again in other data or another model."""
    record = quotes.records[number]
    return own_hashes(record.text, record.origins) | {quotes.key(number)}


def withdrawals(
    quotes: Quotes,
    numbers: Iterable[int],
    left: Collection[str],
    private: Collection[int | None] = (),
    taught: Collection[int] = (),
) -> list[Withdrawal]:
    """Describe the withdrawal of these landmarks. `left` are the texts that still have some."""
    found = []
    for number in numbers:
        record, hashes = quotes.records[number], tuple(sorted(hashes_in(quotes, number)))
        label = record.label if record.text in left else None
        is_lesson = number in private and number in taught and not record.argument
        labels = record.labels if is_lesson else None
        found.append(Withdrawal(hashes=hashes, label=label, private=number in private, taught=labels))
    return list(dict.fromkeys(found))


def _derived(model: Model) -> Lessons:
    """Compare a version that an earlier release taught with its oldest ancestor that is left."""
    line = _ancestry(model)
    oldest, new = line[-1], quotes_of(model).records
    old = quotes_of(oldest)
    difference = Difference.between(old.records, new)
    taught, untraced = {*difference.added, *difference.relabelled.values()}, 0
    for child, parent in itertools.pairwise(line):  # a label may have been changed, and changed back
        if child.manifest.changes and child.manifest.changes.relabelled:
            earlier, later = quotes_of(parent).records, quotes_of(child).records
            texts = {later[i].text for i in Difference.between(earlier, later).relabelled.values()}
            taught |= {i for i, one in enumerate(new) if one.text in texts}
    if changes := oldest.manifest.changes:  # teaching appends, so at least its last landmarks are lessons
        surplus = 0 if model.task == "commands" else len(old.records) - oldest.manifest.training.examples
        last = {one.text for one in old.records[::-1][: max(sum(changes.added.values()), surplus)]}
        taught |= {i for i, one in enumerate(new) if one.text in last}
        untraced = max(0, changes.since_training - len(last))
    retaught = {new[i].text for i in taught} if model.task == "commands" else set()
    gone = (i for i in difference.withdrawn if old.records[i].text not in retaught)
    return Lessons(
        taught=tuple(sorted(taught)),
        withdrawn=tuple(withdrawals(old, gone, {one.text for one in new})),
        ancestors=tuple(own.parent for one in line if (own := one.manifest.changes)),
        untraced=untraced,
    )


def _ancestry(model: Model) -> list[Model]:
    """The model and its ancestors among the folders beside it, as in a store."""
    relatives = {}
    for file in sorted(model.folder.resolve().parent.glob(f"[!.]*/{FILE}")):
        with suppress(LikewiseError):
            other = Model(file.parent)
            if other.manifest.checksums.get(WORD_VECTORS) == model.manifest.checksums[WORD_VECTORS]:
                relatives[other.ref.id] = other
    line = [model]
    while (changes := line[-1].manifest.changes) and changes.parent in relatives:
        line.append(relatives[changes.parent])
    # Teaching keeps the word vectors, so the trained version is known even where the line is broken.
    trained = [one for one in relatives.values() if not one.manifest.changes]
    return line + trained[:1] if changes else line
