"""Whether a model keeps the lessons of the one that it replaces."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import TypeAlias

from likewise.core.errors import LikewiseError
from likewise.core.messages import Argument
from likewise.model.folder import Landmark, Model
from likewise.model.labels import is_none, without_frame
from likewise.model.lessons import Lessons, Withdrawal, hashes_in, lessons_of
from likewise.model.quotes import quotes_of
from likewise.privacy.origins import every_hash

DISCARD = "To drop them, add --discard-lessons."

Answer: TypeAlias = set[tuple[Argument | None, frozenset[str]]]  # the labels of a text, or of its parts


class LessonsLacking(LikewiseError):
    """A model would be replaced by one that lacks some of its lessons."""

    def __init__(self, message: str, counts: dict[str, int]) -> None:
        super().__init__(message)
        self.counts = counts  # by what would be lost, in words


def inherited(
    old: Model, new: Sequence[Landmark], own: Lessons, remedy: str, ignored: Collection[int] = ()
) -> Lessons:
    """Add the lessons of `old` to the `own` ones of a model with the landmarks `new`, which must have them.

    They may also have reached it through its training data. The `ignored` landmarks of `old` need not.
    """
    lessons = lessons_of(old)
    if not lessons or continues(own, lessons, {old.ref.id}):
        return own
    hashes = [every_hash(one.text, one.origins) for one in new]
    kept, lost = _taught_in(old, [i for i in lessons.taught if i not in ignored], new, hashes)
    back = set[Withdrawal]()
    for one, its in zip(new, hashes, strict=True):
        back |= lessons.withdrawals_of(its, one.labels)
    losses = {
        "Taught examples that would be lost": len(lost),
        "Withdrawn examples that would come back": len(back),
        "Changes that can no longer be traced": lessons.untraced,
    }
    if counts := {what: count for what, count in losses.items() if count}:
        raise LessonsLacking(f"{_describe(old, new, lost, counts)} {remedy} {DISCARD}", counts)
    return Lessons(
        taught=tuple(sorted({*own.taught, *kept})),
        withdrawn=tuple(dict.fromkeys(own.withdrawn + lessons.withdrawn)),
        ancestors=tuple(dict.fromkeys((*own.ancestors, *lessons.ancestors, old.ref.id))),
        untraced=own.untraced,
    )


def continues(own: Lessons, earlier: Lessons, ids: set[str]) -> bool:
    """Whether it descends from the version with one of these `ids`, and from all that this has inherited."""
    return not ids.isdisjoint(own.ancestors) and set(earlier.ancestors) <= ids.union(own.ancestors)


def by_example(model: Model, numbers: Iterable[int]) -> list[list[int]]:
    """Group landmarks into the examples that they stand for. A command has one for each of its parts."""
    if model.task != "commands":
        return [[number] for number in numbers]
    records = quotes_of(model).records
    groups = {records[number].text: list[int]() for number in numbers}
    for number, one in enumerate(records):
        if one.text in groups:
            groups[one.text].append(number)
    return list(groups.values())


def _taught_in(
    old: Model, taught: list[int], new: Sequence[Landmark], hashes: list[set[str]]
) -> tuple[set[int], list[int]]:
    """The new landmarks that stand for the taught ones, and those examples that have none."""
    by_hash = defaultdict(list)
    for number, own in enumerate(hashes):
        for hash in own:
            by_hash[hash].append(number)
    quotes, commands, kept, lost = quotes_of(old), old.task == "commands", set[int](), []
    for group in by_example(old, taught):
        alike = {number for hash in hashes_in(quotes, group[0]) for number in by_hash.get(hash, ())}
        wanted = _answer(((quotes.argument(i), quotes.records[i]) for i in group), commands)
        if not commands:
            alike = {i for i in alike if _answer([(new[i].argument, new[i])], commands) == wanted}
        if alike and _answer(((new[i].argument, new[i]) for i in alike), commands) == wanted:
            kept |= alike
        else:
            lost.append(group[0])
    return kept, lost


def _answer(parts: Iterable[tuple[Argument | None, Landmark]], commands: bool) -> Answer:
    return {
        (argument, frozenset(without_frame(label, argument) for label in one.labels))
        for argument, one in parts
        if not (commands and is_none(one.label))
    }


def _describe(old: Model, new: Sequence[Landmark], lost: list[int], counts: dict[str, int]) -> str:
    labels = sorted(set(old.labels).difference(*(one.labels for one in new))) if lost else []
    listed = "".join(f" {what}: {count:,}." for what, count in counts.items())
    gone = f" Labels that would be gone: {', '.join(labels)}." if labels else ""
    numbers = ", ".join(map(str, lost[:10])) + ", ..." * (len(lost) > 10)
    which = f" `likewise landmarks` lists the taught ones as {numbers}." if lost else ""
    return f"The new version lacks lessons of {old.ref.name} {old.ref.id}.{listed}{gone}{which}"
