"""Feedback and a model's lessons as one set of labels, in which the latest word on each text counts."""

from collections.abc import Iterator, Sequence
from typing import Any

from likewise.audit.trail import Trail
from likewise.core.messages import Argument, Feedback, ModelRef
from likewise.data.export_columns import HASH_COLUMN, LESSON_COLUMN, WITHDRAWN_COLUMN
from likewise.model.catalogue import Catalogue
from likewise.model.folder import Model
from likewise.model.labels import without_frame
from likewise.model.lessons import Withdrawal, lessons_of
from likewise.model.quotes import quotes_of
from likewise.privacy.hidden import Hidden
from likewise.privacy.marks import Private
from likewise.privacy.origins import Origin, every_hash
from likewise.privacy.phrases import Phrase, Words
from likewise_gateway.corrections import in_force, is_labelled_so, landmarks_of, waiting


class Taught:
    def __init__(
        self, trail: Trail, catalogue: Catalogue, ref: ModelRef, feedback: Sequence[Feedback]
    ) -> None:
        self._model = model = Model(catalogue.folders[ref], name=ref.name)
        self._quotes, self._lessons = quotes_of(model), lessons_of(model)
        self._taught, self._applied = set(self._lessons.taught), set[str]()
        private = Private(trail.marks())
        if store := catalogue.store_of(ref):
            private |= store.private(ref)
            self._pending = {one.id for one in waiting(trail, store, ref.name)}
            self._applied = {id for one in in_force(trail, store, ref.name) for id in one.corrections}
        else:  # nothing says when a folder was taught, but that was before its own decisions
            self._pending = {one.id for one in feedback if one.model.id == ref.id}
        self._pending_texts = {
            one.text for one in feedback if one.id in self._pending and one.correction is not None
        }
        self.settled = set[str]()  # the ids of the feedback whose label is a lesson's
        self._hidden = Hidden(self._quotes, private, catalogue.forgotten())
        self.feedback = [self._as_it_stands(one, private) for one in feedback]

    def rows(self) -> Iterator[dict[str, Any]]:
        """The lessons that the feedback does not speak of. Only a store or a folder can pass on a command."""
        quotes, labelled = self._quotes, [one for one in self.feedback if one.correction is not None]
        spoken = {number for one in labelled for number in self._landmarks(one)}
        for number in [] if self._model.task == "commands" else sorted(self._taught - spoken):
            if not self._hidden.placeholder(number):
                record, argument = quotes.records[number], quotes.argument(number)
                label = (
                    record.labels if self._model.task == "labels" else without_frame(record.label, argument)
                )
                row: dict[str, Any] = {
                    "id": record.id,
                    "text": quotes.text(number),
                    "label": label,
                    "private": False,
                    LESSON_COLUMN: True,
                }
                row |= {name: dict(own) for name in ("fields", "parents") if (own := getattr(record, name))}
                yield row | ({"argument": argument.model_dump()} if argument else {})
        revoked = set[Withdrawal]().union(*map(self._withdrawals, labelled))
        for one in self._lessons.withdrawn:
            if one.private:
                yield from ({"private": True, HASH_COLUMN: hash} for hash in one.hashes)
            elif one.label is None and one not in revoked:
                yield {WITHDRAWN_COLUMN: ":".join(one.hashes)}

    def _as_it_stands(self, one: Feedback, private: Private) -> Feedback:
        is_bare_mark = one.private and one.correction is None and one.text not in self._pending_texts
        if not is_bare_mark and (one.correction is None or one.id in self._pending):
            return one
        if one.frames is not None:
            numbers = landmarks_of(one, self._quotes, self._model.config)
            if is_labelled_so(one, self._quotes, numbers):
                self.settled.update([one.id] if self._taught.intersection(numbers) else ())
                return one
            return one if one.text in private else _dismissed(one)  # a later change has overruled it
        numbers, withdrawals = self._landmarks(one), self._withdrawals(one)
        taught = [list(self._quotes.records[i].labels) for i in sorted(self._taught.intersection(numbers))]
        if taught := taught or [list(own.taught) for own in withdrawals if own.taught is not None]:
            self.settled.add(one.id)
            labels = taught[0] if self._model.task == "labels" else None
            return one.model_copy(update={"label": next(iter(taught[0]), None), "labels": labels})
        is_withdrawn = withdrawals or (one.id in self._applied and not numbers)
        if is_withdrawn and one.text not in private:  # a private text is still learned from
            return _dismissed(one)
        return one

    def _landmarks(self, one: Feedback) -> list[int]:
        quotes = self._quotes
        numbers = landmarks_of(one, quotes, self._model.config)
        return [i for i in numbers if _is_same_argument(one, quotes.text(i), quotes.argument(i))]

    def _withdrawals(self, one: Feedback) -> set[Withdrawal]:
        if not self._lessons.withdrawn:
            return set()
        return self._lessons.withdrawals_of(every_hash(one.text, [Origin.of(one.text)]), [one.label or ""])


def _dismissed(one: Feedback) -> Feedback:
    return one.model_copy(update={"label": None, "labels": None, "frames": None, "dismissed": True})


def _is_same_argument(one: Feedback, text: str, argument: Argument | None) -> bool:
    """By its words, since masks move its offsets."""
    if not (one.argument and argument):
        return one.argument == argument
    phrase, own = Phrase(text[slice(*argument.span)]), Words(one.text[slice(*one.argument.span)])
    return argument.frame == one.argument.frame and phrase.is_all_of(own)
