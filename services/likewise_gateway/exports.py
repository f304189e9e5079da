"""Results and corrections as files to download."""

import itertools
import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypeAlias

from starlette.responses import StreamingResponse

from likewise.commands.display import on_one_line
from likewise.core.messages import Decision, Feedback, source_id
from likewise.data.export_columns import HASH_COLUMN, LESSON_COLUMN
from likewise.data.writing import csv_lines
from likewise.model.labels import without_frame
from likewise.privacy.marks import DERIVED, Mark
from likewise.privacy.origins import text_hash
from likewise_gateway.corrections import standing

Format: TypeAlias = Literal["jsonl", "csv"]

RESULT_COLUMNS = (
    *("time", "id", "source", "key", "model", "model_id", "text", "label", "confidence", "abstained"),
    *("explanation", "corrected_label", "rejection", "meta", "private", "labels", "frames"),
    *("parent", "parent_confidence", "parent_abstained", "fields"),
)
SHADOW_COLUMNS = (
    "model_id",
    "label",
    "confidence",
    "abstained",
    "explanation",
    "rejection",
    "labels",
    "frames",
)


def results(found: Iterable[Mapping[str, Any]], format: Format, with_shadow: bool) -> StreamingResponse:
    if format == "jsonl":
        return _download("decisions.jsonl", _json_lines(found))

    def row(result: Mapping[str, Any]) -> list[Any]:
        shadow = map(_flat(result["shadow"]).get, SHADOW_COLUMNS) if with_shadow else ()
        return [*map(_flat(result).get, RESULT_COLUMNS), *shadow]

    columns = [*RESULT_COLUMNS, *(f"shadow_{name}" for name in SHADOW_COLUMNS if with_shadow)]
    return _download("decisions.csv", itertools.chain("\ufeff", csv_lines(columns, map(row, found))))


def corrections(
    feedback: Sequence[Feedback],
    marks: Sequence[Mark],
    lessons: Sequence[Mapping[str, Any]],
    taught: Collection[str],
) -> StreamingResponse:
    """For each text, the last label given, and then the rows of the `lessons` and the other marks.

    `taught` are the ids of the feedback that has become a lesson. Not as CSV, whose guard against formulas
    would change texts.
    """
    marks = [mark for mark in marks if mark.text != DERIVED]
    private = {mark.text for mark in marks}
    labelled = [one for one in standing(feedback) if one.correction is not None]
    written = {text_hash(one.text) for one in labelled}
    unwritten = private - written  # a mark that was taken back is not among them
    marked = {h: one for one in feedback if one.private and (h := text_hash(one.text)) in unwritten}
    written |= marked.keys()
    rows = [
        *(
            _row(one, text_hash(one.text) in private) | ({LESSON_COLUMN: True} if one.id in taught else {})
            for one in labelled
        ),
        *(_row(one, True) for one in marked.values()),
        *lessons,
        *({"private": True, HASH_COLUMN: str(mark)} for mark in marks if mark.text not in written),
    ]
    return _download("corrections.jsonl", _json_lines(rows))


def _row(one: Feedback, private: bool) -> dict[str, Any]:
    label = without_frame(one.correction, one.argument) if isinstance(one.correction, str) else one.correction
    row = {"id": one.decision_id, "text": one.text, "label": label, "private": private}
    row |= one.model_dump(include={"fields", "parents", "frames"})
    return row | ({"argument": one.argument.model_dump()} if one.argument else {})


def _flat(result: Mapping[str, Any]) -> dict[str, Any]:
    source, model, parent = result["source"], result.get("model", {}), result.get("parent") or {}
    given = map(Feedback.model_validate, reversed(result.get("feedback", [])))
    last = next((one for one in given if one.is_answer), None)
    corrected = last and (on_one_line(last) or last.correction)
    return {
        **result,
        "labels": "; ".join(result.get("labels", [result.get("label", "")])),
        "frames": on_one_line(Decision.model_validate(result)) if result.get("frames") else None,
        "source": source_id(source["topic"], source["partition"], source["offset"]),
        "model": model.get("name"),
        "model_id": model.get("id"),
        "text": result.get("text", result.get("payload")),
        "explanation": result["explanation"]["text"] if "explanation" in result else result["message"],
        "corrected_label": "; ".join(corrected) or "[]" if isinstance(corrected, list) else corrected,
        "rejection": result.get("code"),
        "parent": parent.get("label"),
        "parent_confidence": parent.get("confidence"),
        "parent_abstained": parent.get("abstained"),
    }


def _json_lines(records: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    return (json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def _download(name: str, lines: Iterator[str]) -> StreamingResponse:
    return StreamingResponse(
        iter(lambda: "".join(itertools.islice(lines, 200)), ""),
        media_type="text/csv" if name.endswith(".csv") else "application/x-ndjson",
        headers={"Content-Disposition": f'attachment; filename="{name}"'},
    )
