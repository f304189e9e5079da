"""What an order asks of a revision."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from likewise.core.errors import BadExample, LikewiseError, Stale
from likewise.core.orders import Lesson, Order
from likewise.data.example import Example
from likewise.data.fields import values_of
from likewise.data.frames import first_frame, parts_of
from likewise.model.config import Config
from likewise.model.folder import Model
from likewise.model.labels import without_frame
from likewise.model.store import Store
from likewise.privacy.origins import text_hash
from likewise.teaching.edits import Edit, withdrawing
from likewise.teaching.revision import Revision


def place_of(number: int) -> str:
    """A refusal goes on the stream, so it names a text only by its number."""
    return f"Text {number}"


def edit_for(order: Order, store: Store, note_parent: Callable[[Model], None]) -> Edit:
    def edit(revision: Revision) -> None:
        note_parent(parent := revision.parent)
        if order.parent not in (None, parent.ref.id):
            raise Stale
        named = {*order.withdraw, *(one.text for one in order.relabel)}
        texts = {text_hash(row.record.text): row.record.text for row in revision.rows} if named else {}
        if not texts.keys() >= named:
            raise LikewiseError(f"The current version of {parent.ref.name!r} has no such example.")
        if order.withdraw or order.withdraw_ids:
            withdrawing(order.withdraw_ids, [texts[hash] for hash in order.withdraw], ())(revision)
        relabelled = [one.model_copy(update={"text": texts[one.text]}) for one in order.relabel]
        examples, forgotten = _examples([*order.teach, *relabelled], parent.config), store.forgotten()
        for one, lesson in zip(examples, order.teach, strict=False):
            if forgotten.bars(lesson.text, lesson.id, lesson.request):
                raise BadExample(one.place, "it has been forgotten, so nothing was changed.")
        revision.teach(examples)
        if revision.refused:  # a receipt has no place for a warning
            raise revision.refused[0]

    return edit


def _examples(lessons: Sequence[Lesson], config: Config) -> list[Example]:
    return [
        replace(
            _example(lesson, place_of(number), config),
            id=lesson.id,
            request=lesson.request,
            fields=values_of(lesson.fields, config.fields),
            parents=tuple(lesson.parents.items()),
        )
        for number, lesson in enumerate(lessons, start=1)
    ]


def _example(lesson: Lesson, place: str, config: Config) -> Example:
    argument, labels = lesson.argument, tuple(sorted(set(lesson.labels)))
    if lesson.frames is not None:
        try:
            parts = parts_of(lesson.text, lesson.frames, place)
        except LikewiseError:  # its message may quote the text, and a refusal goes on the stream
            raise BadExample(place, "its spans overlap, or do not fit it.") from None
        return Example(lesson.text, (first_frame(parts),), place, parts=parts)
    if config.task == "labels":
        return Example(lesson.text, labels, place, argument)
    if len(labels) != 1:
        raise BadExample(place, "this model gives each text exactly one label.")
    label = without_frame(labels[0], argument)  # it is paired again
    return Example(lesson.text, (label,), place, argument, label if config.fine_labels else None)
