"""The public messages: a request, and the decision or rejection that answers it."""

import base64
import codecs
import math
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, JsonValue, StrictInt, field_validator

# Of a mail with 25 MB of attachments; of it without them; and of a request once its text is within its limit.
MAX_MAIL_BYTES, MAX_THREAD_CHARACTERS, MAX_REQUEST_BYTES = 36_000_000, 1_000_000, 262_144
MAX_MESSAGE_CHARACTERS = 20_000  # for a sparse model, which parses only a part of a long text
MAX_CHARACTERS, MAX_TOKENS = 5_000, 1_000  # for a dense model, or one of semantic roles
MAX_COMMAND_TOKENS = 60
LONG = 280  # characters. A longer text is cited by its passages
MAX_CITED = 300  # characters of such a passage
MAX_ID_CHARACTERS, MAX_LABEL_CHARACTERS = 1_000, 200
MAX_FIELDS = 50
MAX_DEPTH = 200  # pydantic's JSON reader goes no deeper

# In a model of commands: the frame of a word that is asked which frame it evokes, and the answer "none".
PREDICATE, NONE = "(predicate)", "(none)"
# In the place of a text that was erased, and of one that must never be quoted.
FORGOTTEN, PRIVATE = "[forgotten]", "[private]"
# The code of the one rejection that is no request's result. It stands for a copy of a published decision.
ROUTE_REFUSED = "route_refused"

Task: TypeAlias = Literal["label", "labels", "roles", "commands"]
Kind: TypeAlias = Literal["example", "name", "description"]
Style: TypeAlias = Literal["basic", "multiplicative", "contrastive"]
StageName: TypeAlias = Literal["parser", "kernel", "inference", "explainer"]
Doubt: TypeAlias = Literal[
    "unlike_examples",
    "split_vote",
    "fits_no_label",
    "refusal",
    "several_requests",
    "below_precision",
    "reported",
    "unknown_verb",
    "repeated_role",
]
Rating: TypeAlias = Literal["V.Good", "Good", "Weak", "Bad", "Incoherent"]
Span: TypeAlias = tuple[StrictInt, StrictInt]  # Unicode code points, end exclusive
Pairs: TypeAlias = tuple[tuple[str, str], ...]  # the items of a small mapping, where it must be hashable


def _is_empty(value: object) -> bool:
    return not value


class Message(BaseModel):
    # A field that is often left out has a default_factory, since pydantic is slow to copy a default.
    # Unknown fields are ignored, so that a reader outlives additions to the messages.
    model_config = ConfigDict(
        frozen=True, extra="ignore", allow_inf_nan=False, serialize_by_alias=True, validate_by_name=True
    )


class Argument(Message):
    """The phrase of a text whose semantic role is asked for.

    A span is [start, end] in Unicode code points, with the end exclusive.

    Attributes:
        frame: The name of the frame that the predicate evokes, such as "Bringing".
        predicate: The span of the predicate.
        span: The span of the phrase to label.
    """

    frame: str
    predicate: Span
    span: Span

    def fault(self, text: str) -> str | None:
        """Why this argument does not fit `text`, if it does not."""
        for name, (start, end) in (("predicate", self.predicate), ("span", self.span)):
            if not 0 <= start < end <= len(text):
                return f"The argument's {name} [{start}, {end}] needs 0 <= start < end <= {len(text)}."
        return None


class Request(Message):
    """A text to classify, with options for its explanation.

    Attributes:
        text: The text. It is the only required field.
        id: The sender's id for the request, which comes back in the result. It need not be unique.
        model: The name of a served model, or the id of a version, if not the default model.
        style: The style of the explanation, if not the model's own.
        about: The label to explain, if not the predicted one.
        argument: The phrase to label. A model of semantic roles requires it, and other models reject it.
        fields: Values beside the text, by the names of the model's fields, such as {"Company": "Acme"}.
        meta: Any JSON object, which comes back in the decision.
        trees: Whether the decision and its cited landmarks should include their dependency trees.
    """

    text: str
    id: str | None = Field(None, max_length=MAX_ID_CHARACTERS)
    model: str | None = None
    style: Style | None = None
    about: str | None = None
    argument: Argument | None = None
    fields: dict[str, JsonValue] | None = Field(None, exclude_if=_is_empty)
    meta: dict[str, JsonValue] | None = None
    trees: bool | None = None  # asks for the dependency trees

    @field_validator("id", "about", mode="before")
    @classmethod
    def _numbers_as_text(cls, value: Any) -> Any:
        return str(value) if type(value) is int else value


def nesting_fault(request: dict[str, Any]) -> str | None:
    """A check ahead of pydantic's, which would keep an error for each bad value, each with its whole path."""
    return _fault_in("meta", request.get("meta")) or _fault_in("fields", request.get("fields"))


def _fault_in(name: str, given: object) -> str | None:
    level = [given]
    for _ in range(MAX_DEPTH):
        if any(isinstance(value, float) and not math.isfinite(value) for value in level):
            return f"The numbers in {name} must be finite."
        nested = (v.values() if isinstance(v, dict) else v for v in level if isinstance(v, dict | list))
        if not (level := [value for values in nested for value in values]):
            return None
    return f"The values in {name} may be nested {MAX_DEPTH} deep at most."


class Source(Message):
    """The Kafka record that held the request. Two results with the same source are duplicates."""

    topic: str
    partition: int
    offset: int
    timestamp: datetime | None

    @property
    def id(self) -> str:
        """The record's position, as "topic:partition:offset"."""
        return source_id(self.topic, self.partition, self.offset)


def source_id(topic: str, partition: int, offset: int) -> str:
    return f"{topic}:{partition}:{offset}"


class ModelRef(Message):
    """A model's name, and its id, which is a hash of its content."""

    name: str
    id: str


class Match(Message):
    """A word of the text and a word of a landmark that make the two similar.

    Attributes:
        word: The word in the text.
        span: Its span in the text.
        landmark_word: The word in the landmark.
        landmark_span: Its span in the landmark's text.
        contribution: How much of the citation's `similarity` is due to the text's word or, in a dense model
            or one of commands, to this pair.
    """

    word: str
    span: Span
    landmark_word: str
    landmark_span: Span
    contribution: float


class Words(Message):
    """A word or a phrase of the text that makes it similar to a landmark.

    Attributes:
        text: The words, as they first stand in the text, but without HTML.
        spans: Each place in the text where they stand.
        contribution: How much of the citation's `similarity` is due to them, in all those places.
    """

    text: str
    spans: list[Span]
    contribution: float


class FieldMatch(Message):
    """A field of the request that makes it similar to a landmark.

    Attributes:
        name: The field's name.
        same: Whether the landmark has the same value, or a number in the same range, as have two others at
            least. Otherwise the request's value only speaks for labels such as the landmark's.
        contribution: How much of the citation's `similarity` is due to it. It may be negative.
    """

    name: str
    same: bool
    contribution: float


class Node(Message):
    """A word in a dependency tree.

    Attributes:
        span: The word's span in the text.
        tag: Its part-of-speech tag.
        relation: Its dependency relation to its head.
        head: The position of its head in the list of words, or null at a root.
    """

    span: Span
    tag: str
    relation: str
    head: int | None  # its governor's position in the tree; null at a root


def _just_label(fields: dict[str, Any]) -> list[str]:
    """For a message from a release that had no `labels`."""
    return [fields["label"]]


class Citation(Message):
    """A landmark that an explanation cites. A landmark is a training example that is stored in the model.

    Attributes:
        landmark: The landmark's number, which is meaningful only for one model id.
        id: The id of its row in the training data, if the data had ids.
        text: Its masked text or, of a long one, only the passage that is cited. Its spans refer to this.
        excerpt: If `text` is only a passage, its span in the landmark's whole text.
        example: A hash that names the landmark's text in every version, for relabelling or withdrawing it.
        private: Whether it must never be quoted. Its `text` is then "[private]".
        kind: Whether it is an "example", or the "name" or "description" of its label.
        argument: Its labelled phrase, in a model of semantic roles.
        label: Its label. Of several, this is the explanation's `about` or else the one with the highest
            score. It is empty if the landmark has none.
        labels: All its labels.
        parents: The group of each of its labels that has one.
        share: In a sparse model, its part of the decision, from 0 to 1. It is null in a dense model.
        relevance: Its part of the network's output: in a dense model in logits, and in a sparse model its
            `share` with a sign. A positive value favours the explanation's `about` under the "analogy"
            ranking, and the predicted label under the "paper" ranking.
        similarity: Its kernel value with the request's text.
        usual_similarity: The mean of its kernel value over the training examples.
        words: In a sparse model, up to ten words and phrases of the request's text that carry `similarity`,
            the weightiest first. It is empty in a model of commands.
        fields: Those of the request's fields that have a part in `similarity`, the weightiest first.
        matches: Up to five pairs of a word of the text and a word of the landmark that belong together.
        passage: In a sparse model, the span of the request's text that holds most of those words. That is a
            sentence of a long text, or all of a short one.
        landmark_passage: The span of the landmark's text that this passage is like.
        tree: Its dependency tree, if the request asked for trees.
    """

    landmark: int
    id: str | None = None  # of the landmark's row in the training data
    text: str
    excerpt: Span | None = None
    example: str | None = None
    private: bool = False
    kind: Kind = "example"
    argument: Argument | None
    label: str
    labels: list[str] = Field(default_factory=_just_label)
    parents: dict[str, str] = Field(default_factory=dict, exclude_if=_is_empty)
    share: float | None = None
    relevance: float
    similarity: float
    usual_similarity: float
    words: list[Words] = []
    fields: list[FieldMatch] = Field(default_factory=list, exclude_if=_is_empty)
    matches: list[Match]
    passage: Span | None = None
    landmark_passage: Span | None = None
    tree: list[Node] | None = None


class Quotation(Message):
    """A place in a sentence where the decision's text, or a citation, is quoted.

    Attributes:
        of: "text" is the decision's text or its `span`, and "context" all of it with the `span` in capitals.
            "passage" is the citation's `passage` of that text. "landmark", "landmark_passage" and "id" are
            the citation's own `text`, `landmark_passage` and `id`. "fields" is the `clause`, unless the
            citation's `fields` have been hidden.
        landmark: The citation's `landmark`, where it is about one.
        span: A span of the decision's text.
        clause: The words that say which fields the text shares with the landmark.
    """

    of: Literal["text", "context", "passage", "landmark", "landmark_passage", "id", "fields"]
    landmark: int | None = Field(None, exclude_if=lambda value: value is None)  # a sentence has many
    span: Span | None = Field(None, exclude_if=lambda value: value is None)
    clause: str | None = Field(None, exclude_if=_is_empty)


Phrases: TypeAlias = list[str | Quotation]


class Reason(Message):
    """Why one of a text's several labels applies.

    Attributes:
        label: The label.
        score: The sum of the shares of the landmarks in the evidence that have it.
        text: The reason as a sentence.
        phrases: The parts that this sentence is made of.
        landmarks: The numbers of those landmarks, the weightiest first.
    """

    label: str
    score: float
    text: str
    phrases: Phrases = []
    landmarks: list[int]


class Explanation(Message):
    """Why a text got its label, or why it did not get the label that the request asked about.

    Attributes:
        text: The explanation as a sentence.
        phrases: The parts that this sentence is made of: words, which quote nothing, and quotations. It is
            empty in a decision from a release that did not record them.
        style: The style that was used.
        ranking: How the landmarks were chosen: "analogy" or "paper".
        about: The label that is explained.
        accepted: Whether `about` is among the predicted labels.
        contrast: The label that is contrasted with `about`, if any.
        supporting: The cited landmarks that have the label `about`, in the order in which they are cited.
        opposing: The cited landmarks that have the label `contrast`.
        nearest: In an abstention, the nearest landmarks. The two lists above are then empty.
        evidence: In a sparse model, the whole decision: at most five landmarks, the weightiest first. Their
            shares sum to 1, and the decision's label is the one whose shares sum highest. It is filled in
            every style and in abstentions. In a dense model it is empty.
        remainder: The relevance of all the landmarks that the explanation does not show. It is 0 in a sparse
            model, and null in a decision from a release that did not compute it.
        reasons: In a model of several labels, one for each label that applies. It is otherwise empty.
        threshold: In a model of several labels, the score that a label needs. It is otherwise null.
        names: The display names of those labels in the decision that have one.
    """

    text: str
    phrases: Phrases = []
    style: Style
    ranking: str
    about: str
    accepted: bool
    contrast: str | None
    supporting: list[Citation]
    opposing: list[Citation]
    nearest: list[Citation]
    evidence: list[Citation] = []
    remainder: float | None = None
    reasons: list[Reason] = []
    threshold: float | None = None
    names: dict[str, str] = {}

    @property
    def citations(self) -> list[Citation]:
        """Every landmark that the explanation shows, once: the evidence, and then the others."""
        cited = (*self.evidence, *self.supporting, *self.opposing, *self.nearest)
        return list({one.landmark: one for one in cited}.values())


class Role(Message):
    """An argument that was found for a frame.

    Attributes:
        role: Its role, such as "Goal". Among the model's labels that is "Bringing.Goal".
        span: Its span in the text.
        confidence: The probability of that role for this span.
        abstained: Whether the model is not sure of it.
        explanation: Why the span has that role, with evidence of its own.
    """

    role: str
    span: Span
    confidence: float
    abstained: bool
    explanation: Explanation


class Frame(Message):
    """A command that was found in a text.

    Attributes:
        frame: The name of the frame, such as "Bringing".
        predicate: The span of the word that evokes it.
        confidence: The probability of that frame for this word.
        abstained: Whether the model is not sure of the frame. Each argument says so for itself.
        explanation: Why the word evokes that frame, with evidence of its own.
        arguments: Its arguments in the order of the text. They do not overlap.
    """

    frame: str
    predicate: Span
    confidence: float
    abstained: bool
    explanation: Explanation
    arguments: list[Role]


class Parent(Message):
    """The group of a decision's label. It may be sure where the label is not.

    Attributes:
        label: The group's name.
        confidence: The probability that the text belongs to this group, from the decision's evidence.
        abstained: Whether the model is not sure of the group.
    """

    label: str
    confidence: float
    abstained: bool


def _evident_task(fields: dict[str, Any]) -> Task:
    """That of a stored decision which does not state it."""
    if fields.get("frames") or fields.get("unsure"):
        return "commands"
    if (explanation := fields.get("explanation")) and explanation.threshold is not None:
        return "labels"
    return "roles" if fields.get("argument") else "label"


class Decision(Message):
    """A classified text, with its explanation.

    Attributes:
        schema: The version of this format. In Python it is `schema_`.
        id: The request's id. If it had none, this is its "topic:partition:offset" or, without Kafka, its
            position, counted from 1.
        text: The request's text, to which all spans refer. Of a raw e-mail it is the subject and the body,
            and of a text of over 20,000 characters only what the sender wrote. If it was cut to fit the
            limits, it is the part that was kept.
        truncated: Whether the text was too long to be classified in full.
        judged: The spans of `text` that the decision rests on. Quoted replies, signatures and HTML lie
            outside them. It is null in a decision from a release that did not record it.
        argument: Copied from the request.
        fields: Those of the request's fields that the model has, as text.
        meta: Copied from the request.
        model: The model that made the decision.
        label: The most probable label, even if the model abstains or no label applies.
        labels: All labels that apply, the likeliest first. With a model of one label a text, just `label`.
        parent: The group of `label`, or null if it has none.
        parents: In a model of several labels, the group of each label that applies and has one.
        confidence: The probability that `label` is right, allowing for texts that no label fits.
        support: How well the decision is founded, from 0 to 1. It is the network's own probability of the
            label, times how much of the text the evidence accounts for or, in a dense model, times the mean
            similarity of that label's three nearest landmarks.
        abstained: Whether the model leaves the text to a person.
        doubts: Why it abstained, as stable codes such as "unlike_examples". See
            docs/reference/confidence.md. It is empty in a decision from a release that did not record them.
        scores: The probabilities of the five most probable labels, highest first. They sum to at most 1. In
            a model of several labels, the scores of at least five and of all that apply, with any sum.
        explanation: The explanation, and the landmarks that it cites.
        frames: In a model of commands, those in the text, in its order. `label`, `confidence`, `scores` and
            the evidence are the first one's, and `support` is the least confidence about any word or phrase.
        unsure: In a model of commands, the words and phrases that made it abstain. They include those that it
            has left out of `frames` without being sure. A word's `frame` is "(predicate)".
        tree: The text's dependency tree, if the request asked for trees.
        source: The Kafka record that held the request, or null without Kafka.
        decided_at: When the decision was made, in UTC.
        task: What the model decides: one "label", any number of "labels", the "roles" of given phrases, or
            whole "commands".
    """

    schema_: Annotated[int, Field(alias="schema")] = 1
    id: str
    text: str
    truncated: bool = False  # not all that was sent was judged
    judged: list[Span] | None = None
    argument: Argument | None
    fields: dict[str, str] = Field(default_factory=dict, exclude_if=_is_empty)
    meta: dict[str, JsonValue] | None
    model: ModelRef
    label: str
    labels: list[str] = Field(default_factory=_just_label)
    parent: Parent | None = None
    parents: dict[str, Parent] = Field(default_factory=dict, exclude_if=_is_empty)
    confidence: float
    support: float
    abstained: bool
    doubts: list[str] = []
    scores: dict[str, float]
    explanation: Explanation
    frames: list[Frame] = []
    unsure: list[Argument] = []
    tree: list[Node] | None = None
    source: Source | None
    decided_at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    task: Task = Field(default_factory=_evident_task)

    @property
    def is_routed(self) -> bool:
        """Whether it gives a label that a program may act on."""
        return bool(self.labels) and not self.abstained

    @property
    def is_routed_by_parent(self) -> bool:
        """Whether a program may act on its group, though not on its label."""
        return not self.is_routed and self.parent is not None and not self.parent.abstained

    @property
    def groups(self) -> list[Parent]:
        """Its `parent`, and those of its other labels."""
        return [one for one in (self.parent, *self.parents.values()) if one]

    @property
    def parts(self) -> list[tuple[Argument, Frame | Role]]:
        """Each frame and then its arguments, with the phrase of the text that it was decided for."""
        found = list[tuple[Argument, Frame | Role]]()
        for one in self.frames:
            found.append((Argument(frame=PREDICATE, predicate=one.predicate, span=one.predicate), one))
            for role in one.arguments:
                found.append((Argument(frame=one.frame, predicate=one.predicate, span=role.span), role))
        return found

    @property
    def citations(self) -> list[Citation]:
        """Those of its explanation, and of each frame's and argument's."""
        return [
            cited for one in (self, *(part for _, part in self.parts)) for cited in one.explanation.citations
        ]


class Rejection(Message):
    """The result of a request that could not be processed.

    Attributes:
        schema: The version of this format. In Python it is `schema_`.
        id: The request's id if it could be read, or else the same default as in a decision.
        stage: The stage that rejected the request.
        code: The cause, as a stable name such as "empty_text". See docs/reference/messages.md.
        message: The cause, in words for people.
        source: The Kafka record that held the request, or null without Kafka.
        payload: The original request, or null if the record had no value. Of another system's record, it is
            the request that was made of the named fields, or null if none could be made.
        payload_encoding: "base64" if the original was not valid UTF-8.
        payload_truncated: Whether the payload was cut, to 262,144 bytes or to fit the topic's size limit.
    """

    schema_: Annotated[int, Field(alias="schema")] = 1
    id: str
    stage: StageName
    code: str
    message: str
    source: Source | None
    payload: str | None
    payload_encoding: Literal["utf-8", "base64"] = "utf-8"
    payload_truncated: bool = False

    @classmethod
    def of(cls, payload: bytes | None, **fields: Any) -> Self:
        """A rejection that carries `payload`, cut to the size of the largest request allowed."""
        if payload is None:
            return cls(payload=None, **fields)
        kept = payload[:MAX_REQUEST_BYTES]
        fields["payload_truncated"] = len(kept) < len(payload)
        try:
            codecs.utf_8_decode(
                kept, "strict", not fields["payload_truncated"]
            )  # the cut may split a character
        except UnicodeDecodeError:
            return cls(payload=base64.b64encode(kept).decode(), payload_encoding="base64", **fields)
        return cls(payload=kept.decode(errors="ignore"), **fields)


class CorrectRole(Message):
    """An argument that a person has marked, with its role."""

    role: str
    span: Span


class CorrectFrame(Message):
    """A command that a person has marked: its frame, the span of its predicate, and its arguments."""

    frame: str
    predicate: Span
    arguments: list[CorrectRole]


class Feedback(Message):
    """A correction or rating of a decision. It repeats what training needs, so it outlives the decision.

    Attributes:
        schema: The version of this format.
        id: The id of this feedback.
        source: The decision's source.
        decision_id: The decision's id.
        model: The model that made the decision.
        text: The decision's text.
        argument: The decision's argument.
        fields: The decision's fields.
        decided_label: The label that the model predicted.
        label: The correct label, if one was given. Of several, it is the first.
        labels: All the correct labels, if they were given as a list. An empty list says that none applies.
        parents: The group of each correct label that is new, or stands under several.
        frames: For a model of commands, all that the text holds, if they were given. `label` is the first.
        rating: A rating of the explanation, if one was given.
        private: Whether the text must never be quoted. A model may still learn from it.
        unmark: Whether it takes back the mark of privacy that was made on this decision.
        dismissed: True if the text needs no review, which also cancels the labels given to it so far. False
            takes that back.
        spot_check: Whether the decision was drawn at random for review, rather than chosen by a person.
        trial: The id of a shadow, if the text was drawn at random from those on which that disagrees.
        by: Who gave it, as they named themselves.
        given_at: When the feedback was given.
    """

    schema_: Annotated[int, Field(alias="schema")] = 1
    id: str  # of this feedback
    source: Source  # of the decision
    decision_id: str
    model: ModelRef
    text: str
    argument: Argument | None
    fields: dict[str, str] = Field(default_factory=dict, exclude_if=_is_empty)
    decided_label: str
    label: str | None  # the right one
    labels: list[str] | None = None
    parents: dict[str, str] = Field(default_factory=dict, exclude_if=_is_empty)
    frames: list[CorrectFrame] | None = Field(None, exclude_if=lambda frames: frames is None)
    rating: Rating | None  # of the explanation
    private: bool  # the text may be learned from, but never quoted
    unmark: bool = False
    dismissed: bool | None = None
    spot_check: bool = False
    trial: str | None = Field(None, exclude_if=_is_empty)
    by: str | None = Field(None, exclude_if=_is_empty)
    given_at: datetime

    @property
    def correction(self) -> str | list[str] | None:
        """The correct label or labels, as they were given."""
        return self.label if self.labels is None else self.labels

    @property
    def is_answer(self) -> bool:
        """Whether it gives a label, or cancels those before it."""
        return self.correction is not None or bool(self.dismissed)


Result: TypeAlias = Decision | Rejection
