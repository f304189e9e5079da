"""A sparse model's landmarks, while they are being changed."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from likewise.commands.comparer import CommandComparer
from likewise.commands.parts import UNREACHABLE, labelled_candidates, on_words, unreachable
from likewise.core.errors import BadExample, Refusal
from likewise.data.example import Example, Part, require_storable, warn_of
from likewise.data.field_checks import warn_of_dropped_values
from likewise.data.fields import is_within
from likewise.data.parents import with_parents
from likewise.model.folder import Landmark, Model
from likewise.model.labels import is_none, labels_of
from likewise.model.language import language_of
from likewise.model.quotes import Quotes
from likewise.model.redaction import Redactor
from likewise.model.selection import as_landmark, cut_to_fit
from likewise.privacy.marks import Private
from likewise.privacy.origins import Origin, text_key
from likewise.sparse.comparer import SparseComparer
from likewise.teaching.leave_one_out import LeaveOneOut, RecentVotes
from likewise.text.instance import Instance
from likewise.text.masking import without_secrets
from likewise.text.masks import MASK
from likewise.text.parse import Parse

CHUNK = 256  # texts whose encoder's vectors are held at once


@dataclass(eq=False)
class Row:
    record: Landmark
    instance: Instance
    number: int | None = None  # its position in the parent
    lesson: Example | None = None  # that it was taught by
    settled: bool = False  # it has been relabelled as a near-duplicate


class Revision:
    def __init__(self, parent: Model, recent: RecentVotes) -> None:
        self.recent = recent
        self.parent = parent = self.recent.known(parent)
        self.config, self._language = parent.sparse, language_of(parent, recent.settings)
        self.refused = list[BadExample]()  # the lessons that the parser rejects
        self.private = Private()  # the marks that came with the lessons
        self.unwanted = set[int | None]()  # the numbers of those withdrawn, rather than replaced or forgotten
        self.hidden = set[int | None]()  # the numbers of those withdrawn for being private
        pairs = zip(parent.landmarks, parent.read_instances(), strict=True)
        self.rows = [Row(record, instance, i) for i, (record, instance) in enumerate(pairs)]
        self.quotes, self._first, self._gone = Quotes(parent), list(self.rows), set[Row]()

    @functools.cached_property
    def before(self) -> LeaveOneOut:
        return self.recent(self.parent)

    @property
    def added(self) -> list[int]:
        return [i for i, row in enumerate(self.rows) if row.number is None]

    @property
    def relabelled(self) -> dict[int, int]:
        """From their positions in the parent to those here."""
        return {old: new for old, new in self.kept.items() if self._differs(old, new)}

    @property
    def withdrawn(self) -> list[int]:
        """Positions in the parent."""
        return sorted(set(range(len(self.parent.landmarks))).difference(self.kept))

    @property
    def kept(self) -> dict[int, int]:
        return {row.number: i for i, row in enumerate(self.rows) if row.number is not None}

    def _differs(self, old: int, new: int) -> bool:
        before, after = self.parent.landmarks[old], self.rows[new].record
        return (before.label, before.parents) != (after.label, after.parents)

    @property
    def is_changed(self) -> bool:
        return [row.record for row in self.rows] != self.parent.landmarks

    def rows_at(self, numbers: Iterable[int]) -> list[Row]:
        """Those of the parent's landmarks that are still here."""
        return [
            self._first[number] for number in sorted(set(numbers)) if self._first[number] not in self._gone
        ]

    def withdraw(self, rows: Iterable[Row], private: bool = False) -> None:
        gone = set(rows)
        self.unwanted |= {row.number for row in gone}
        self._remove(gone, private)

    def _remove(self, rows: Iterable[Row], private: bool = False) -> None:
        gone = set(rows)
        self._gone |= gone
        self.hidden |= {row.number for row in gone if private}
        self.rows = [row for row in self.rows if row not in gone]

    def forget(self, left: Mapping[int, tuple[Origin, ...]]) -> None:
        """Leave each of these landmarks only the origins given, and withdraw those with none."""
        for number, origins in left.items():
            row, ids = self._first[number], [one.id for one in origins if one.id]
            id = row.record.id if row.record.id in ids else min(ids, default=None)
            row.record = row.record.model_copy(update={"origins": origins, "id": id})
        self._remove(self.rows_at(number for number, origins in left.items() if not origins), private=True)

    def relabel(self, row: Row, lesson: Example) -> None:
        new = as_landmark(lesson, row.instance.parse, self.config)
        if (new.label, new.parents) != (row.record.label, row.record.parents):
            kept = {name: getattr(row.record, name) for name in ("id", "origins", "fields")}
            row.record = new.model_copy(update=kept)

    def teach(self, examples: Sequence[Example]) -> None:
        self._check(
            examples := with_parents([*map(self._as_grouped, examples)], self.parent.manifest.parents)
        )
        known = {one.text for one in self.parent.landmarks} | {one.text for one in examples}
        redactor = Redactor(self.config, self.parent.manifest.parser, known, teaching=True)
        lessons = cut_to_fit(redactor.examples(examples), self._language)
        warn_of_dropped_values(lessons, self.config.fields)
        if self.config.task == "commands":
            for command in lessons:
                self._teach_command(command)
            return
        last, overruled = dict[object, Example](), []
        for lesson in lessons:
            key = lesson.as_stored.key, lesson.as_stored.fields
            if (earlier := last.get(key, lesson)).label != lesson.label:
                overruled.append(f"{earlier.place} ({earlier.label}), by {lesson.place} ({lesson.label})")
            last[key] = lesson
        warn_of(overruled, "Examples overruled by a later one with the same text, once masked")
        new = []
        for lesson in last.values():
            rows = [row for row in self._rows_of(lesson) if self._has_argument(row, lesson)]
            rows = [row for row in rows if is_within(lesson.as_stored.fields, row.record.fields)]
            for row in rows:
                self.relabel(row, lesson)
                row.lesson = lesson
                row.record = row.record.model_copy(update={"origins": _origins(row.record, lesson)})
            new += [] if rows else [lesson]
        for start in range(0, len(new), CHUNK):
            self._add(new[start : start + CHUNK])

    def _as_grouped(self, lesson: Example) -> Example:
        """A landmark that keeps its label keeps its parent."""
        numbers = (
            self.quotes.shown_as(lesson.text) + self.quotes.made_from(lesson.text)
            if self.config.parent_column
            else []
        )
        parents = {label: parent for row in self.rows_at(numbers) for label, parent in row.record.parents}
        return replace(lesson, parents=tuple((parents | dict(lesson.parents)).items()))

    def _rows_of(self, lesson: Example) -> list[Row]:
        """The landmarks that it is about. Its text may be an original, or be copied from an explanation."""
        quotes, text = self.quotes, lesson.text
        rows = self.rows_at([*quotes.shown_as(text), *quotes.made_from(text)])
        rows = rows or self.rows_at(quotes.shown_as(lesson.as_stored.text))
        if rows or not (lesson.id or MASK.search(text)):  # a new text may well be part of a long one
            return rows
        return [row for row in self.rows_at(quotes.containing(text)) if lesson.id in (None, row.record.id)]

    def _has_argument(self, row: Row, lesson: Example) -> bool:
        assert row.number is not None
        if not row.record.argument:
            return True
        own = {row.record.argument, self.quotes.argument(row.number)}
        return not own.isdisjoint({lesson.argument, lesson.as_stored.argument})

    def _teach_command(self, lesson: Example) -> None:
        """All its candidates become landmarks, in the place of those that its text had."""
        stored, key = lesson.as_stored, text_key(lesson.as_stored.text)
        (as_given,) = self._parse([lesson])
        if not as_given or not (parse := self._parse([stored])[0]):
            return
        warn_of([lesson.place] * unreachable(stored, parse), UNREACHABLE)
        earlier = {*self._rows_of(lesson), *(row for row in self.rows if text_key(row.record.text) == key)}
        id = stored.id or min((row.record.id for row in earlier if row.record.id), default=None)
        origins = next((_origins(row.record, lesson) for row in earlier), stored.origins)
        stored = replace(stored, id=id, origins=origins)
        rows = sorted(self._candidates(stored, parse), key=lambda row: is_none(row.record.label))
        rows[0].lesson = replace(lesson, parts=tuple(on_words(lesson, as_given)))
        if stored.text != lesson.text and without_secrets(lesson.text) == lesson.text:
            pairs = zip(on_words(stored, parse), on_words(lesson, as_given), strict=True)
            self._keep_topics(rows, pairs, as_given)
        # Those that stay keep their places, so that teaching it again changes nothing.
        new = {(row.record.text, row.record.argument): row for row in rows}
        for old in list(earlier):
            if row := new.pop((old.record.text, old.record.argument), None):
                old.record, old.lesson = row.record, row.lesson
                earlier.remove(old)
        self._remove(earlier)
        self.rows += new.values()

    def _candidates(self, command: Example, parse: Parse) -> Iterator[Row]:
        assert isinstance(self.before.comparer, CommandComparer)
        (sentence,) = self.before.comparer.encode([parse])
        for group in labelled_candidates(command, parse):
            instances = self.before.comparer.vectors(
                sentence, [one.argument for one in group if one.argument]
            )
            for one, instance in zip(group, instances, strict=True):
                yield Row(as_landmark(one, instance.parse, self.config), instance)

    def _keep_topics(self, rows: list[Row], parts: Iterable[tuple[Part, Part]], original: Parse) -> None:
        """Give the labelled parts of a masked command the topics that they have in the `original`.

        A new frame's phrases differ so little that the lesson would otherwise lose to its own negatives.
        """
        assert isinstance(self.before.comparer, CommandComparer)
        (sentence,) = self.before.comparer.encode([original])
        instances = {row.record.argument: row.instance for row in rows}
        for (stored, _), (given, _) in parts:
            (own,) = self.before.comparer.vectors(sentence, [given])
            instances[stored].vectors["sentence"] = own.vectors["sentence"]

    def _parse(self, examples: Sequence[Example]) -> list[Parse | None]:
        """None for each that is `refused`."""
        language = self._language
        read = language.parser.parse([(one.text, one.argument) for one in examples], language.scope)
        pairs = zip(examples, read, strict=True)
        self.refused += (
            BadExample(example.place, str(one)) for example, one in pairs if isinstance(one, Refusal)
        )
        return [None if isinstance(one, Refusal) else one for one in read]

    def _add(self, lessons: Sequence[Example]) -> None:
        parses = self._parse([lesson.as_stored for lesson in lessons])
        lessons, comparer = list(itertools.compress(lessons, parses)), self.before.comparer
        assert isinstance(comparer, SparseComparer)
        instances = comparer.encode([*filter(None, parses)], [one.as_stored.fields for one in lessons])
        for lesson, instance in zip(lessons, instances, strict=True):
            record = as_landmark(lesson.as_stored, instance.parse, self.config)
            self.rows.append(Row(record, instance, None, lesson))

    def _check(self, examples: Sequence[Example]) -> None:
        name, frames = self.parent.ref.name, self.parent.frames
        known, spellings = set(self.parent.labels), {_bare(label): label for label in self.parent.labels}
        groups = {_bare(one): one for own in self.parent.manifest.parents.values() for one in own}
        for example in examples:
            require_storable(example)
            for _, parent in example.parents:
                if not self.config.parent_column:
                    raise BadExample(example.place, f"the labels of {name!r} have no parents.")
                if (other := groups.setdefault(_bare(parent), parent)) != parent:
                    raise BadExample(
                        example.place, f"{parent!r} would be a new parent beside {other!r}. Spell them alike."
                    )
            if (example.parts is None) == (self.config.task == "commands"):
                need = (
                    "a model of commands, so it needs"
                    if self.config.task == "commands"
                    else "not a model of commands, so it takes no"
                )
                raise BadExample(example.place, f"{name!r} is {need} `frames`.")
            if bool(example.argument) != bool(frames):
                need = "a role model, so it needs an" if frames else "not a role model, so it takes no"
                raise BadExample(example.place, f"{name!r} is {need} argument.")
            if example.argument and example.argument.frame not in frames:
                raise BadExample(
                    example.place,
                    f"{name!r} has no frame {example.argument.frame!r}. A new frame needs retraining.",
                )
            for label in {
                *labels_of(example, self.config),
                *(label for _, label in example.parts or ()),
            } - known:
                if (other := spellings.setdefault(_bare(label), label)) != label:
                    raise BadExample(
                        example.place, f"{label!r} would be a new label beside {other!r}. Spell them alike."
                    )


def _origins(landmark: Landmark, lesson: Example) -> tuple[Origin, ...]:
    """Add the lesson's to a landmark's, so that forgetting one person leaves the other's lesson."""
    is_copy = text_key(lesson.text) in text_key(landmark.text) and not lesson.request
    if not landmark.origins or (is_copy and lesson.id in (None, *(one.id for one in landmark.origins))):
        return landmark.origins
    return tuple(dict.fromkeys((*landmark.origins, *lesson.as_stored.origins)))


def _bare(label: str) -> str:
    return text_key(label.replace("_", " ").replace("-", " "))
