"""Teaching, relabelling and withdrawing."""

import asyncio
import itertools
from datetime import UTC, datetime
from typing import Annotated, Self

from fastapi import APIRouter, Depends, HTTPException, Query
from pydantic import Field, model_validator

from likewise.audit.trail import Trail
from likewise.core.errors import LikewiseError, Refusal
from likewise.core.messages import (
    MAX_FIELDS,
    MAX_ID_CHARACTERS,
    MAX_MESSAGE_CHARACTERS,
    Argument,
)
from likewise.core.orders import Lesson, Order, Receipt
from likewise.data.frames import LabelledFrame
from likewise.data.table import as_label
from likewise.model.catalogue import Catalogue
from likewise.model.folder import Model
from likewise.model.quotes import Quotes, quotes_of
from likewise.model.store import Store
from likewise.privacy.marks import Private
from likewise.privacy.origins import text_hash
from likewise_gateway.corrections import Correction, in_force, request_of, waiting
from likewise_gateway.history import note_changes
from likewise_gateway.link import Link
from likewise_gateway.routes.bodies import MOST_LISTED, Closed, Label
from likewise_gateway.routes.common import have_feedback, problems
from likewise_gateway.routes.orders import Patience, Previewed, TeacherClient, accepted

Text = Annotated[str, Field(max_length=MAX_MESSAGE_CHARACTERS)]
Key = Annotated[
    str | None,
    Field(
        max_length=32,
        description="The citation's `example`, which tells apart those that share a passage",
        exclude_if=lambda key: key is None,
    ),
]
Bounded = Field(max_length=MOST_LISTED, fail_fast=True)


class Labelled(Closed, coerce_numbers_to_str=True):
    text: str = Field(min_length=1, max_length=MAX_MESSAGE_CHARACTERS)
    label: Label | None = None
    labels: list[Label] | None = Field(
        None, max_length=100, fail_fast=True, description="Of a model of several"
    )
    parents: dict[Label, Label] = Field(
        {},
        max_length=100,
        description="By label, the group of one that is new or stands under several",
        exclude_if=lambda own: not own,
    )
    fields: dict[Label, Label | bool | None] = Field(
        {}, max_length=MAX_FIELDS, exclude_if=lambda own: not own
    )
    argument: Argument | None = None
    frames: list[LabelledFrame] | None = Field(
        None,
        max_length=100,
        fail_fast=True,
        description="Of a model of commands, in place of a label",
        exclude_if=lambda frames: frames is None,  # so that a request keeps its digest
    )
    id: str | None = Field(None, max_length=MAX_ID_CHARACTERS, description="For citations of a new landmark")

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if bool(as_label(self.label)) + (self.labels is not None) + (self.frames is not None) != 1:
            raise ValueError("Give either `label` or `labels` or, for a command, `frames`.")
        if self.argument and (fault := self.argument.fault(self.text)):
            raise ValueError(fault)
        return self

    def lesson(self) -> Lesson:
        labels = filter(None, map(as_label, self.labels or [self.label or ""]))
        frames = self.model_dump(mode="json").get("frames")
        parents = {as_label(label): as_label(parent) for label, parent in self.parents.items()}
        given = self.model_dump(include={"text", "argument", "fields", "id"})
        return Lesson(**given, labels=list(labels), parents=parents, frames=frames)


class Cited(Closed):
    text: str = Field(min_length=1, max_length=MAX_MESSAGE_CHARACTERS, description="As it is cited")
    example: Key = None


class Relabelled(Labelled):
    example: Key = None


class Proposal(Previewed, coerce_numbers_to_str=True):
    model: Text | None = Field(None, description="Its name. Default: the default model")
    corrections: Annotated[list[Text], Bounded] = Field([], description="The ids of waiting corrections")
    teach: Annotated[list[Labelled], Bounded] = Field([], description="Texts to add or to relabel")
    relabel: Annotated[list[Relabelled], Bounded] = Field([], description="Texts that must be landmarks")
    withdraw: Annotated[list[Text | Cited], Bounded] = Field(
        [], description="The texts of landmarks, as they are cited"
    )
    withdraw_ids: Annotated[list[Text], Bounded] = Field([], description="The ids of landmarks' rows")
    relabel_duplicates: bool = Field(
        False, description="Relabel the near-duplicates that would outvote a text"
    )


class Change(Receipt):
    in_force: bool | None = Field(
        description="Whether the current version descends from it, if that is known"
    )


def routes(trail: Trail, link: Link, catalogue: Catalogue | None, teacher: TeacherClient) -> APIRouter:
    router = APIRouter()

    def taught(name: str | None) -> Model:
        store = teacher.store
        assert catalogue
        catalogue.refresh()
        try:
            if not catalogue.is_stored(ref := catalogue.named(name)):
                raise LikewiseError(
                    f"{ref.name!r} is served from a folder. Only a store's models can change."
                )
            if (model := store.current(ref.name)).network != "sparse":
                raise LikewiseError(f"{ref.name!r} is a dense model, so only retraining can change it.")
        except (Refusal, LikewiseError) as error:
            raise HTTPException(404 if isinstance(error, Refusal) else 422, str(error)) from None
        return model

    @router.get("/corrections", responses=problems(404, 503))
    async def corrections(model: str | None = None) -> list[Correction]:
        """The corrections that a model has not been taught, oldest first."""
        name = taught(model).ref.name
        await have_feedback(link)
        return await asyncio.to_thread(waiting, trail, teacher.store, name)

    @router.post(
        "/changes",
        dependencies=[Depends(teacher.authorise)],
        responses=problems(404, 409, 413, 429, 503, 504),
    )
    async def change(proposal: Proposal, timeout: Patience = 120) -> Receipt:
        """Preview a change to a model or, with `apply`, make it and promote the new version."""
        id, lessons = proposal.order_id(), list[Lesson]()
        if not (receipt := await asyncio.to_thread(trail.receipt, id)):
            name = taught(proposal.model).ref.name
            await have_feedback(link)  # or a mark of privacy could be missed
            order = await asyncio.to_thread(as_order, id, proposal, name, trail, teacher.store)
            receipt, lessons = await teacher.hand_in(order, timeout), order.teach
        return accepted(_naming(receipt, lessons), proposal.digest)

    @router.get("/changes")
    def changes(model: str | None = None, limit: Annotated[int, Query(ge=1, le=10**6)] = 100) -> list[Change]:
        """The changes that were made by the teacher or by command, or refused, newest first."""
        stores = catalogue.stores if catalogue else ()
        for store in stores:
            note_changes(trail, store)
        own = (one for one in trail.changes() if model in (None, one.model, *(e.model for e in one.erased)))
        found = list(itertools.islice(own, limit))
        listed = {one.model for one in found}
        names = {name: store for store in stores for name in store.read().models if name in listed}
        ids = {one.id for name, store in names.items() for one in in_force(trail, store, name)}
        return [
            Change(**dict(one), in_force=one.id in ids if one.model in names and one.makes_version else None)
            for one in found
        ]

    return router


def _naming(receipt: Receipt, lessons: list[Lesson]) -> Receipt:
    """The teacher's refusals give only a text's number, since they go on the stream."""
    if not (receipt.refused_text and lessons):
        return receipt
    text = lessons[receipt.refused_text - 1].text[:100]
    return receipt.model_copy(update={"refusal": f"{receipt.refusal} The text is {text!r}."})


def as_order(id: str, proposal: Proposal, name: str, trail: Trail, store: Store) -> Order:
    known = {one.id: one for one in waiting(trail, store, name)} if proposal.corrections else {}
    if not known.keys() >= set(proposal.corrections):
        raise HTTPException(409, "A correction no longer waits: it was taught, or a later one replaced it.")
    chosen = [known[one] for one in proposal.corrections]
    requests = {one.id: request_of(one, trail) for one in trail.feedback() if one.id in proposal.corrections}
    lessons = [
        Lesson(
            **one.model_dump(include={"text", "argument", "fields", "labels", "parents"}),
            frames=one.model_dump(mode="json").get("frames"),
            request=requests.get(one.id, ()),
        )
        for one in chosen
    ]
    lessons += [one.lesson() for one in proposal.teach]
    if not (lessons or proposal.relabel or proposal.withdraw or proposal.withdraw_ids):
        raise HTTPException(422, "Give corrections, or texts to teach, relabel or withdraw.")
    private, forgotten = Private(trail.marks()), store.forgotten()
    for number, lesson in enumerate(lessons, start=1):
        if lesson.text in private:
            raise HTTPException(
                422, f"Text {number} is private, so it cannot be taught. It waits for retraining."
            )
        if forgotten.bars(lesson.text, lesson.id, lesson.request):
            raise HTTPException(422, f"Text {number} has been forgotten, so it cannot be taught.")
    quotes = quotes_of(store.current(name))
    unwanted = (Cited.model_construct(text=one) if isinstance(one, str) else one for one in proposal.withdraw)
    return Order(
        **proposal.model_dump(include={"by", "parent", "corrections", "withdraw_ids", "relabel_duplicates"}),
        id=id,
        digest=proposal.digest,
        time=datetime.now(UTC),
        preview=not proposal.apply,
        model=name,
        teach=lessons,
        relabel=[_relabelling(one, quotes) for one in proposal.relabel],
        withdraw=[text_hash(quotes.records[i].text) for one in unwanted for i in _landmarks(one, quotes)],
    )


def _landmarks(cited: Cited | Relabelled, quotes: Quotes) -> list[int]:
    """Those that have the cited text or passage."""
    numbers = quotes.shown_as(cited.text, cited.example)
    if not (numbers or cited.example):
        numbers = quotes.made_from(cited.text) or quotes.containing(cited.text)
    if not numbers:
        raise HTTPException(422, f"The current version of {quotes.ref.name!r} has no such example.")
    if (count := len(set(map(quotes.key, numbers)))) > 1:
        raise HTTPException(422, f"{count} examples have this passage. Give the citation's `example` too.")
    return numbers


def _relabelling(cited: Relabelled, quotes: Quotes) -> Lesson:
    """Name the landmark as it is stored, by a hash."""
    numbers, argument = _landmarks(cited, quotes), cited.argument
    if argument:
        start = max(0, quotes.text(numbers[0]).find(cited.text))
        shifted = {name: tuple(start + n for n in getattr(argument, name)) for name in ("predicate", "span")}
        own = [i for i in numbers if quotes.argument(i) == argument.model_copy(update=shifted)]
        numbers, argument = (own, quotes.records[own[0]].argument) if own else (numbers, argument)
    stored = {"text": text_hash(quotes.records[numbers[0]].text), "argument": argument}
    return cited.lesson().model_copy(update=stored)
