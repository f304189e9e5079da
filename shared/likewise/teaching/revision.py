"""A sparse model's landmarks, while they are being changed."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from likewise.core.errors import LikewiseError, Refusal
from likewise.core.messages import Argument
from likewise.core.settings import read_settings
from likewise.data.example import Example, text_key, warn_of
from likewise.language.instance import Instance
from likewise.language.parse import Parse
from likewise.model.commands import UNREACHABLE, labelled_candidates, on_words, unreachable
from likewise.model.folder import Landmark, Model
from likewise.model.labels import is_none, labels_of
from likewise.model.language import language_of
from likewise.model.quoting import as_landmark, as_stored, cut_to_fit, with_names
from likewise.stages.comparers import CommandComparer
from likewise.teaching.jury import Juries, Jury, sparse_config

CHUNK = 256  # texts whose encoder's vectors are held at once

Key: TypeAlias = tuple[str, Argument | None]


@dataclass(eq=False)
class Row:
    record: Landmark
    instance: Instance
    origin: int | None = None  # its position in the parent
    lesson: Example | None = None  # that it was taught by
    settled: bool = False  # it has been relabelled as a near-duplicate


class Revision:
    def __init__(self, parent: Model, juries: Juries | None = None) -> None:
        self.juries = juries or Juries()
        self.parent = parent = self.juries.known(parent)
        self.config, self._language = sparse_config(parent), language_of(parent, read_settings())
        self.hidden = set[int | None]()  # the origins of those withdrawn for being private
        pairs = zip(parent.landmarks, parent.read_instances(), strict=True)
        self.rows = [Row(record, instance, i) for i, (record, instance) in enumerate(pairs)]

    @functools.cached_property
    def before(self) -> Jury:
        return self.juries(self.parent)

    @property
    def added(self) -> list[int]:
        return [i for i, row in enumerate(self.rows) if row.origin is None]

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
        return {row.origin: i for i, row in enumerate(self.rows) if row.origin is not None}

    def _differs(self, old: int, new: int) -> bool:
        return self.parent.landmarks[old].label != self.rows[new].record.label

    def stored(self, text: str, argument: Argument | None = None) -> tuple[str, Argument | None]:
        # In a text copied from an explanation, the recogniser might take another word for a name.
        if self.config.mask_names and text_key(text) in self._texts:
            return text, argument
        return as_stored(text, argument, self.config, self._language)

    @functools.cached_property
    def _texts(self) -> set[str]:
        return {text_key(one.text) for one in self.parent.landmarks}

    def withdraw(self, rows: Iterable[Row], private: bool = False) -> None:
        gone = set(rows)
        self.hidden |= {row.origin for row in gone if private}
        self.rows = [row for row in self.rows if row not in gone]

    def relabel(self, row: Row, lesson: Example) -> None:
        new = as_landmark(lesson, row.record.parse, self.config)
        if new.label != row.record.label:
            row.record = new.model_copy(update={"id": row.record.id})

    def teach(self, examples: Sequence[Example]) -> None:
        self._check(examples)
        if self.config.commands:
            for command in with_names(examples, self.config, self._language):
                self._teach_command(command)
            return
        known, lessons = set[Key](), dict[Key, tuple[Example, Example]]()
        overruled = []
        for lesson in cut_to_fit(examples, self._language):
            text, argument = self.stored(lesson.text, lesson.argument)
            stored = replace(lesson, text=text, argument=argument)
            if (earlier := lessons.get(stored.key, [lesson])[0]).label != lesson.label:
                overruled.append(f"{earlier.place} ({earlier.label}), by {lesson.place} ({lesson.label})")
            lessons[stored.key] = lesson, stored
        warn_of(overruled, "Examples overruled by a later one with the same text, once masked")
        for row in self.rows:
            if (key := (text_key(row.record.text), row.record.argument)) in lessons:
                row.lesson = lessons[key][0]
                self.relabel(row, row.lesson)
                known.add(key)
        pairs = [pair for key, pair in lessons.items() if key not in known]
        for start in range(0, len(pairs), CHUNK):
            self._add(pairs[start : start + CHUNK])

    def _teach_command(self, lesson: Example) -> None:
        """All its candidates become landmarks, in the place of those that its text had."""
        stored = lesson.masked() if self.config.mask else lesson
        as_given, parse = self._parse([lesson, stored])
        warn_of([lesson.place] * unreachable(stored, parse), UNREACHABLE)
        key = text_key(stored.text)
        earlier = {row for row in self.rows if text_key(row.record.text) == key}
        id = stored.id or min((row.record.id for row in earlier if row.record.id), default=None)
        rows = sorted(self._candidates(replace(stored, id=id), parse), key=lambda r: is_none(r.record.label))
        rows[0].lesson = replace(lesson, parts=tuple(on_words(lesson, as_given)))
        # Those that stay keep their places, so that teaching it again changes nothing.
        new = {(row.record.text, row.record.argument): row for row in rows}
        for old in list(earlier):
            if row := new.pop((old.record.text, old.record.argument), None):
                old.record, old.lesson = row.record, row.lesson
                earlier.remove(old)
        self.withdraw(earlier)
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

    def _parse(self, examples: Sequence[Example]) -> list[Parse]:
        language, parses = self._language, []
        read = language.parser.parse([(one.text, one.argument) for one in examples], language.scope)
        for example, parse in zip(examples, read, strict=True):
            if isinstance(parse, Refusal):
                raise LikewiseError(f"{example.place} cannot be taught. {parse} Correct or remove it.")
            parses.append(parse)
        return parses

    def _add(self, pairs: Sequence[tuple[Example, Example]]) -> None:
        """Each is an example as it was given, and as it is stored."""
        parses = self._parse([stored for _, stored in pairs])
        for (lesson, _), instance in zip(pairs, self.before.comparer.encode(parses), strict=True):
            self.rows.append(Row(as_landmark(lesson, instance.parse, self.config), instance, None, lesson))

    def _check(self, examples: Sequence[Example]) -> None:
        name, frames = self.parent.ref.name, self.parent.frames
        known, spellings = set(self.parent.labels), {_bare(label): label for label in self.parent.labels}
        for example in examples:
            if (example.parts is None) == bool(self.config.commands):
                need = (
                    "a model of commands, so it needs"
                    if self.config.commands
                    else "not a model of commands, so it takes no"
                )
                raise LikewiseError(f"{example.place}: {name!r} is {need} `frames`.")
            if bool(example.argument) != bool(frames):
                need = "a role model, so it needs an" if frames else "not a role model, so it takes no"
                raise LikewiseError(f"{example.place}: {name!r} is {need} argument.")
            if example.argument and example.argument.frame not in frames:
                raise LikewiseError(
                    f"{example.place}: {name!r} has no frame {example.argument.frame!r}. "
                    "A new frame needs retraining."
                )
            for label in {
                *labels_of(example, self.config),
                *(label for _, label in example.parts or ()),
            } - known:
                if (other := spellings.setdefault(_bare(label), label)) != label:
                    raise LikewiseError(
                        f"{example.place}: {label!r} would be a new label beside {other!r}. Spell them alike."
                    )


def _bare(label: str) -> str:
    return text_key(label.replace("_", " ").replace("-", " "))
