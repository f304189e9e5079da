"""What a user's examples, or a list of what to withdraw, ask of a revision."""

import reprlib
from collections.abc import Callable, Sequence
from typing import TypeAlias

from likewise.core.errors import LikewiseError
from likewise.core.messages import Pairs
from likewise.data.example import warn_of
from likewise.data.labelled import Data, read_labelled
from likewise.data.reading import Reading
from likewise.model.folder import Model
from likewise.model.labels import is_none, reading_for
from likewise.model.quotes import Quotes
from likewise.model.redaction import public_id
from likewise.model.selection import unforgotten
from likewise.model.store import Store
from likewise.privacy.marks import Mark, Private
from likewise.privacy.origins import every_hash, text_hash, text_key
from likewise.teaching.revision import Revision, Row

Edit: TypeAlias = Callable[[Revision], None]


def teaching(data: Data, reading: Reading, model: Model, store: Store | None = None) -> Edit:
    labelled = read_labelled(
        data, reading := reading_for(model.config, reading), model.labels, model.config.language
    )
    labelled.warn(reading)
    examples = unforgotten(labelled.examples, store) if store else labelled.examples
    private = [example.place for example in examples if not example.quotable]
    warn_of(private, "Private examples, which cannot be taught and wait for retraining")

    def edit(revision: Revision) -> None:
        quotes, marks = revision.quotes, set(labelled.private.marks)
        for text in labelled.marked:
            forms = (quotes.records[i].text for i in quotes.made_from(text))
            marks.update(Mark(text_hash(text), text_hash(form)) for form in forms)
        revision.private = Private(marks)
        revision.withdraw(marked := revision.rows_at(quotes.marked(revision.private)), private=True)
        revision.withdraw(revision.rows_at(_withdrawn(quotes, labelled.withdrawn)))
        revision.teach(lessons := [example for example in examples if example.quotable])
        if len(revision.refused) == len(lessons) > 0 and not revision.is_changed:
            raise LikewiseError(f"Nothing can be taught. {revision.refused[0]} Correct the row.")
        warn_of([*map(str, revision.refused)], "Examples left out")
        _warn_of_quotations(marked, revision.rows)

    return edit


def _withdrawn(quotes: Quotes, examples: Sequence[Sequence[str]]) -> list[int]:
    """The landmarks that have one of these examples' hashes."""
    hashes = set[str]().union(*examples)
    records = enumerate(quotes.records if hashes else ())
    return [i for i, one in records if not hashes.isdisjoint(every_hash(one.text, one.origins))]


def withdrawing(ids: Sequence[str], texts: Sequence[str], labels: Sequence[str]) -> Edit:
    if not (ids or texts or labels):
        raise LikewiseError("Say which landmarks to withdraw: by id, by text or by label.")

    def edit(revision: Revision) -> None:
        model, keys = revision.parent, [text_key(row.record.text) for row in revision.rows]
        quotes, unwanted, by_id = revision.quotes, set[str](), set[tuple[str, Pairs]]()
        for id in ids:
            stored = public_id(id, model.config)
            if stored != id:
                raise LikewiseError("An id that is an e-mail address is masked in the model. Give the text.")
            own = {key for key, row in zip(keys, revision.rows, strict=True) if id in row.record.ids}
            if len(own) > 1:  # two files may number their rows alike
                raise LikewiseError(
                    f"{len(own)} different texts have the id {id!r}, so nothing was withdrawn. "
                    "Give the text: `likewise landmarks --search` finds them by their id."
                )
            (key,) = _required(own, "id", id)
            # The same words with other fields are another ticket.
            by_id |= {(key, row.record.fields) for row in revision.rows if id in row.record.ids}
        for text in texts:
            numbers = quotes.shown_as(text) + quotes.made_from(text)
            own = {text_key(quotes.records[i].text) for i in numbers or quotes.containing(text)}
            if len(own) > 1 and not numbers:
                raise LikewiseError(
                    f"{len(own)} examples have the passage {reprlib.repr(text)}, so nothing was withdrawn. "
                    "Give the id or the whole text, which `likewise landmarks --search` finds."
                )
            unwanted |= _required(own, "text", text)
        for label in labels:
            _required({label}.intersection(model.labels), "label", label)
        gone = set(labels)
        if model.task == "commands":
            if any(map(is_none, labels)):
                raise LikewiseError("Without the landmarks of none, every word or phrase would be taken.")
            gone |= {label for label in model.labels if label.partition(".")[0] in labels}  # a frame's roles
        rows = zip(keys, revision.rows, strict=True)
        revision.withdraw(
            named := [row for key, row in rows if key in unwanted or (key, row.record.fields) in by_id]
        )
        revision.withdraw(row for row in revision.rows if gone.intersection(row.record.labels))
        _warn_of_quotations(named, revision.rows)

    return edit


def _warn_of_quotations(gone: Sequence[Row], kept: Sequence[Row]) -> None:
    """A withdrawn text may live on in another that repeats it."""

    def bare(text: str) -> str:
        return text_key(text.replace(">", " "))

    if lines := {max(map(bare, row.record.text.splitlines()), key=len) for row in gone}:
        texts = (bare(row.record.text) for row in kept)
        holders = (i for i, text in enumerate(texts) if any(line in text for line in lines))
        places = [f"id {id}" if (id := kept[i].record.id) else f"landmark {i}" for i in holders]
        warn_of(places, "Examples that remain, and contain a withdrawn text or its longest line")


def _required(found: set[str], kind: str, value: str) -> set[str]:
    if not found:
        raise LikewiseError(
            f"No landmark has the {kind} {reprlib.repr(value)}, so nothing was withdrawn. "
            "`likewise landmarks` lists them."
        )
    return found
