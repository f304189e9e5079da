"""The messages between a gateway and the teacher: an order to change the store, and its receipt."""

from datetime import datetime
from typing import Annotated, Literal, TypeAlias

from pydantic import AwareDatetime, Field, JsonValue

from likewise.core.messages import Argument, Message

Switch: TypeAlias = Literal["shadow", "promote", "rollback"]  # these make no version, but choose among them
Kind: TypeAlias = Literal["teach", "calibrate", "forget"] | Switch


class Lesson(Message):
    """A text to teach. To relabel a landmark, `text` is its hash, which keeps it off the stream."""

    text: str
    argument: Argument | None = None
    fields: dict[str, JsonValue] = {}
    labels: list[str]
    parents: dict[str, str] = {}  # by label
    frames: list[JsonValue] | None = None  # of a command, as in a file of examples
    id: str | None = None
    request: tuple[str, ...] = ()  # of a correction, as in a landmark's origin


class Erasure(Message):
    """What is to be forgotten, in the terms of a store's ledger."""

    entries: dict[str, float] = {}
    lengths: dict[int, float] = {}
    recognisers: list[str] = []


class Order(Message):
    schema_: Annotated[int, Field(alias="schema")] = 1
    id: str
    time: AwareDatetime
    by: str | None = None
    digest: str | None = None  # of the request, to tell a repeat from another request with its id
    preview: bool = False
    model: str | None = None
    parent: str | None = None  # the version that must still be current
    teach: list[Lesson] = []
    corrections: list[str] = []  # the ids of the feedback that is among the lessons
    relabel: list[Lesson] = []
    withdraw: list[str] = []  # hashes of texts
    withdraw_ids: list[str] = []
    relabel_duplicates: bool = False
    calibration: dict[str, JsonValue] | None = None  # for the `parent`, in place of any lessons
    switch: Switch | None = None  # in place of any lessons, with the next three
    version: str | None = None
    share: float | None = None  # 0 ends a trial
    discard_lessons: bool = False
    forget: dict[str, float] = {}  # this and the next two are an `Erasure`
    lengths: dict[int, float] = {}
    recognisers: list[str] = []

    @property
    def kind(self) -> Kind:
        return self.switch or ("forget" if self.forget else "calibrate" if self.calibration else "teach")

    @property
    def erasure(self) -> Erasure:
        return Erasure(entries=self.forget, lengths=self.lengths, recognisers=self.recognisers)


class Item(Message):
    """An example in a receipt.

    Attributes:
        landmark: Its number in the version that was changed, or null if that version lacks it.
        id: The id of its row, if it has one.
        text: Its text. On the topic a landmark has none, and the gateway looks it up.
        label: Its label after the change.
        before: Its label before, if that differs.
    """

    landmark: int | None = None
    id: str | None = None
    text: str = ""
    label: str
    before: str | None = None


class Erased(Message):
    """A version that holds a forgotten text.

    Attributes:
        model: The name that it is stored under.
        version: Its id.
        replacement: The id of the version that took its place, if one has.
        obstacle: Why it cannot be replaced, and what to do instead.
        lost_labels: The labels that have no other landmark in it.
    """

    model: str
    version: str
    replacement: str | None = None
    obstacle: str | None = None
    lost_labels: list[str] = []


class Receipt(Message):
    """What a request to change a model, or to forget, did or would do.

    Attributes:
        id: The request's id.
        kind: "teach" for teaching, relabelling and withdrawing, "calibrate", "forget", "shadow" for
            starting or ending a trial, "promote" or "rollback".
        preview: Whether this only shows what would change.
        time: When it was asked for.
        by: Who asked, as they gave it.
        digest: A hash of the request.
        refusal: Why it was not carried out. It is null if it was.
        stale: Whether it was refused because the model had changed since the preview.
        refused_text: The number of the text that it was refused for, counted from 1, if there is one.
        model: The model's name.
        parent: The id of the version that was changed.
        version: The id of the new version, or of the shadow. It is the `parent` if nothing changed.
        corrections: The ids of the feedback that was taught.
        added: The new landmarks.
        relabelled: The landmarks that were given another label.
        withdrawn: The landmarks that were taken out.
        new_labels: The labels that the parent lacks.
        lost_labels: The labels that have no landmark left.
        shifts: How many other landmarks get another label from their neighbours than before.
        shifted: The first 20 of those.
        outvoted: Taught texts that do not get their labels, 20 at most.
        duplicates: The near-duplicates that outvote them.
        retrain: Whether so much has changed since training that retraining would pay.
        recalibrate: Whether so much has changed since it was calibrated that its promise is stale.
        promise: What a calibrated version promises, in words.
        lost_promise: What the parent promises, if the new version promises nothing.
        lost_lessons: Of a promotion or a rollback, how many lessons of each kind the new version lacks.
        share: Of a trial, the share of the live decisions that the shadow judges, or 0 at its end.
        erased: Of forgetting, the versions that held a forgotten text.
    """

    schema_: Annotated[int, Field(alias="schema")] = 1
    id: str
    kind: Kind
    preview: bool
    time: datetime
    by: str | None = None
    digest: str | None = None
    refusal: str | None = None
    stale: bool = False
    refused_text: int | None = None
    model: str | None = None
    parent: str | None = None
    version: str | None = None
    corrections: list[str] = []
    added: list[Item] = []
    relabelled: list[Item] = []
    withdrawn: list[Item] = []
    new_labels: list[str] = []
    lost_labels: list[str] = []
    shifts: int = 0
    shifted: list[Item] = []
    outvoted: list[Item] = []
    duplicates: list[Item] = []
    retrain: bool = False
    recalibrate: bool = False
    promise: str | None = None
    lost_promise: str | None = None
    lost_lessons: dict[str, int] = {}
    share: float | None = None
    erased: list[Erased] = []

    @property
    def makes_version(self) -> bool:
        return self.kind in ("teach", "calibrate")


ITEMS = ("added", "relabelled", "withdrawn", "shifted", "outvoted", "duplicates")  # a receipt's lists of them
