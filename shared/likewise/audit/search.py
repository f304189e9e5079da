"""What a result can be found by, and a search as SQL."""

import contextlib
import hashlib
import json
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, Self
from unicodedata import normalize

from pydantic import BaseModel, Field, model_validator

from likewise.audit.sql import (
    CORRECTED_TO,
    IN_SAMPLE,
    LAST_CORRECTIONS,
    LIVE_GAVE,
    NO_QUESTION,
    SAMPLED,
    SHADOW_GAVE,
    SHADOW_REJECTED,
    SHADOW_RIGHT,
    WITH_SHADOWS,
    Sampled,
)
from likewise.core.messages import Decision, Rejection, Result
from likewise.privacy.phrases import UNSPACED

LONGEST_PATH = 200  # in `meta`; it is repeated for each value beneath it


class Filter(BaseModel, extra="forbid"):
    """A result must match every filter that is given."""

    id: str | None = None
    source: str | None = Field(None, description="As topic:partition:offset")
    key: str | None = Field(None, description="The record's Kafka key")
    meta: list[str] = Field([], max_length=10, description="A value in `meta`: 4711, or ticket=4711")
    text: str | None = Field(None, max_length=500, description="Words that the text contains")
    quote: str | None = Field(None, max_length=500, description="Words that its cited examples contain")
    label: str | None = Field(None, description="A label that applies")
    parent: str | None = Field(None, description="A group that it is sure of")
    by_parent: bool | None = Field(None, description="Whether its group is routed, and its label is not")
    model: str | None = Field(None, description="A model's name or id")
    for_model: str | None = Field(None, description="A model's name or id. By name, its rejections too")
    landmark: str | None = Field(None, description="A cited landmark's number, or its row's id")
    abstained: bool | None = None
    rejected: bool | None = None
    corrected: bool | None = Field(None, description="Whether feedback has given the correct label")
    wrong: bool | None = Field(None, description="Whether the last label that feedback gave is another")
    decided: str | None = Field(None, description="All its labels, sorted and joined by ' + '")
    corrected_to: str | None = Field(None, description="The last labels that feedback gave, likewise")
    behind: str | None = Field(None, description="Its weightiest landmark, as the overview names it")
    reviewed: bool | None = Field(None, description="Whether it, or an equal text, was labelled or dismissed")
    question: str | None = Field(None, description="Equal texts, as a trial's disagreement names them")
    shadow: str | None = Field(None, description="A version that judged it too. The next five need this")
    agreed: bool | None = Field(None, description="Whether both gave the same labels, or both abstained")
    shadow_gave: str | None = Field(None, description="As in a trial's `moves`")
    shadow_rejected: bool | None = None
    shadow_right: bool | None = Field(None, description="By the last labels that feedback gave")
    shadow_sample: Sampled | None = Field(None, description="As in a trial's `sample`")
    code: str | None = Field(None, description="A rejection's code")
    follow_up: bool | None = Field(None, description="Whether it is a question about another decision")
    since: datetime | None = Field(None, description="In UTC, unless it has an offset")
    until: datetime | None = Field(None, description="Exclusive")
    min_confidence: float | None = Field(None, ge=0, le=1)
    max_confidence: float | None = Field(None, ge=0, le=1)

    @model_validator(mode="after")
    def _names_its_shadow(self) -> Self:
        about = self.agreed, self.shadow_gave, self.shadow_rejected, self.shadow_right, self.shadow_sample
        if not self.shadow and set(about) != {None}:
            raise ValueError("Name the shadow's version in `shadow`.")
        return self

    def match(self) -> str:
        """The full-text query. Users' words are quoted, so none is an operator."""
        exact = ("id", "source", "key", "label", "model", "landmark", "abstained", "rejected")
        tags = [_tag(name, value) for name in exact if (value := getattr(self, name)) is not None]
        tags += [_tag("meta", value) for value in self.meta]
        terms = [*(f"tags:{tag}" for tag in tags), *_terms("text", self.text), *_terms("quotes", self.quote)]
        return " AND ".join(terms)

    def period(self) -> tuple[float, float]:
        def seconds(time: datetime | None, default: float) -> float:
            return time.replace(tzinfo=time.tzinfo or UTC).timestamp() if time else default

        return seconds(self.since, float("-inf")), seconds(self.until, float("inf"))

    def conditions(self) -> dict[str, Any]:
        """SQL on the tables of the `plan`, each with its one parameter."""
        since, until = self.period()
        outcome = "+r.outcome IN (SELECT id FROM outcomes WHERE {})".format
        corrected = f"+r.seq IN (SELECT r.seq FROM {LAST_CORRECTIONS} WHERE {{}})".format
        settled = "EXISTS (SELECT 1 FROM feedback WHERE settles = r.question)"
        last = "(SELECT {} FROM feedback c WHERE source = r.source AND labels NOT NULL ORDER BY time DESC)"
        conditions = {
            "+r.time >= ?": since if self.since else None,  # the + keeps SQLite on the order of arrival
            "+r.time < ?": until if self.until else None,
            "r.confidence >= ?": self.min_confidence,
            "r.confidence <= ?": self.max_confidence,
            f"({corrected('true')}) = ?": self.corrected,
            f"({corrected(f'{CORRECTED_TO} != o.decided')}) = ?": self.wrong,
            corrected(f"{CORRECTED_TO} = ?"): self.corrected_to,
            f"(r.question IS '{NO_QUESTION}' OR {settled}) = ?": self.reviewed,
            "EXISTS (SELECT 1 FROM parents p WHERE p.seq = r.seq AND parent = ?)": self.parent,
            "EXISTS (SELECT 1 FROM parents p WHERE p.seq = r.seq AND alone) = ?": self.by_parent,
            "r.behind = ?": self.behind,
            "r.question = ?": self.question,
            "s.version = ?": self.shadow or None,
            f"({LIVE_GAVE} = {SHADOW_GAVE}) = ?": self.agreed,
            f"{SHADOW_GAVE} = ?": self.shadow_gave,
            f"{SHADOW_REJECTED} = ?": self.shadow_rejected,
            f"{last.format(SHADOW_RIGHT)} = ?": self.shadow_right,
            **({f"{IN_SAMPLE} AND {SAMPLED[self.shadow_sample]} = ?": True} if self.shadow_sample else {}),
            outcome("? IN (model, version)"): self.for_model,
            outcome("decided = ?"): self.decided,
            outcome("code = ?"): self.code,
            outcome("follow_up = ?"): self.follow_up,
        }
        return {sql: value for sql, value in conditions.items() if value is not None}


def plan(
    database: sqlite3.Connection, wanted: Filter, after: int, before: int
) -> tuple[str, str, dict[str, Any]]:
    """The tables, the column to order by, and the conditions."""
    if wanted.since or wanted.until:
        span = "SELECT min(seq), max(seq) FROM results WHERE time >= ? AND time < ?"
        first, last = database.execute(span, wanted.period()).fetchone()
        after, before = max(after, (first or 0) - 1), min(before, (last or 0) + 1)
    tables, seq, conditions = "results r", "r.seq", wanted.conditions()
    if match := wanted.match():
        tables, seq = "words CROSS JOIN results r ON r.seq = words.rowid", "words.rowid"
        conditions["words MATCH ?"] = match
    if wanted.shadow:
        tables += WITH_SHADOWS
    return tables, seq, conditions | {f"{seq} > ?": after, f"{seq} < ?": before}


def _terms(column: str, typed: str | None) -> list[str]:
    if not (typed or "").strip():
        return []
    words = re.findall(r"[^\W_]+", normalize("NFC", typed or "")) or [_tag("nothing", "")]
    return [f'{column}:"{spaced(word)}"' for word in words]


def searchable(result: Result, key: bytes | None) -> tuple[str, str, str]:
    """Its text, its tags, and the texts that it cites."""
    values: list[tuple[str, object]] = [("id", result.id), ("rejected", isinstance(result, Rejection))]
    values += [("source", result.source.id)] if result.source else []
    values += [("key", key_text(key))] if key is not None else []
    if isinstance(result, Rejection):
        text, meta = result.payload or "", None
        with contextlib.suppress(ValueError, AttributeError, RecursionError):
            request = json.loads(text)
            meta = list(_leaves(request.get("meta"), ""))
            text = "\n".join(str(value) for _, value in _leaves(request.get("text", request), ""))
            text = text.encode(errors="replace").decode()  # JSON can hold half of a character
    else:
        text, meta = result.text, list(_leaves(result.meta, ""))
        values += [*(("label", label) for label in result.labels), ("abstained", result.abstained)]
        values += [("model", result.model.name), ("model", result.model.id)]
        for cited in result.citations:
            values += [("landmark", name) for name in (cited.landmark, cited.id) if name is not None]
    values += [("meta", form) for path, value in meta or () for form in (value, f"{path}={value}")]
    tags = " ".join(_tag(*pair) for pair in dict.fromkeys(values))
    return indexed([text]), tags, "" if isinstance(result, Rejection) else quotes_in(result)


def quotes_in(decision: Decision) -> str:
    return indexed(cited.text for cited in decision.citations)


def indexed(texts: Iterable[str]) -> str:
    return spaced(normalize("NFC", "\n".join(texts)))


def spaced(text: str) -> str:
    """With each character of a script without spaces as a word, so that a word in it is found as a phrase."""
    return UNSPACED.sub(r" \g<0> ", text)


def text_of(result: Mapping[str, Any]) -> str:
    """The text of a published decision, or of the request that a rejection carries."""
    payload = result.get("payload") or ""
    with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
        return str(result["text"] if "text" in result else json.loads(payload)["text"])
    return str(payload)


def key_text(key: bytes) -> str:
    return key.decode(errors="backslashreplace")


def _leaves(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, part in value.items():
            yield from _leaves(part, (f"{path}.{name}" if path else name)[:LONGEST_PATH])
    elif isinstance(value, list):
        for part in value:
            yield from _leaves(part, path)
    elif value is not None:
        yield path, value if isinstance(value, str) else json.dumps(value)


def _tag(name: str, value: object) -> str:
    """One word for the index, ending in a digit so that it is not stemmed. It is part of the format."""
    return (
        f"t{hashlib.blake2b(f'{name} {value}'.encode(errors='surrogatepass'), digest_size=10).hexdigest()}0"
    )
