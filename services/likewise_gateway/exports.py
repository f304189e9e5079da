"""Results and corrections as files to download."""

import itertools
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypeAlias

from starlette.responses import StreamingResponse

from likewise.data.example import text_key
from likewise.data.writing import csv_lines
from likewise.messages import Feedback, source_id

Format: TypeAlias = Literal["jsonl", "csv"]

RESULT_COLUMNS = (
    *("time", "id", "source", "key", "model", "model_id", "text", "label", "confidence", "abstained"),
    *("explanation", "corrected_label", "rejection", "meta"),
)
CORRECTION_COLUMNS = ("id", "text", "label", "private")


def download(
    name: str, format: Format, columns: Sequence[str], records: Iterable[Mapping[str, Any]]
) -> StreamingResponse:
    lines: Iterator[str]
    if format == "csv":
        lines = itertools.chain(
            "\ufeff", csv_lines(columns, ([one.get(c) for c in columns] for one in records))
        )
    else:
        lines = (json.dumps(one, ensure_ascii=False) + "\n" for one in records)
    return StreamingResponse(
        iter(lambda: "".join(itertools.islice(lines, 200)), ""),
        media_type="text/csv" if format == "csv" else "application/x-ndjson",
        headers={"Content-Disposition": f'attachment; filename="{name}.{format}"'},
    )


def flat(result: Mapping[str, Any]) -> dict[str, Any]:
    source, model = result["source"], result.get("model", {})
    return {
        **result,
        "source": source_id(source["topic"], source["partition"], source["offset"]),
        "model": model.get("name"),
        "model_id": model.get("id"),
        "text": result.get("text", result.get("payload")),
        "explanation": result["explanation"]["text"] if model else result["message"],
        "corrected_label": next((one["label"] for one in reversed(result["feedback"]) if one["label"]), None),
        "rejection": result.get("code"),
    }


def corrections(feedback: Sequence[Feedback], model: str | None) -> list[dict[str, Any]]:
    """What `likewise train` takes: for each text, the last label given. Once private, it stays so."""
    private = {text_key(one.text) for one in feedback if one.private}
    latest = {}
    for one in feedback:
        if one.label and model in (None, one.model.name):
            frame = f"{one.argument.frame}." if one.argument else ""  # training pairs frame and role itself
            latest[text_key(one.text), one.argument] = {
                "id": one.decision_id,
                "text": one.text,
                "label": one.label.removeprefix(frame),
                "private": text_key(one.text) in private,
            } | ({"argument": one.argument.model_dump()} if one.argument else {})
    return list(latest.values())
