"""Parquet, and the Arrow files in which Hugging Face saves a data set."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from likewise.core.errors import LikewiseError
from likewise.data.formats.json_records import records_table
from likewise.data.table import Table

ENDINGS = (".parquet", ".arrow")


def read(path: Path) -> Table:
    kind = path.suffix[1:].capitalize()
    try:
        from pyarrow import ipc, parquet
    except ImportError:
        raise LikewiseError(
            f"{path} is {kind}. Save it as CSV or, in Likewise's checkout: pip install '.[parquet]'"
        ) from None

    def records() -> Iterator[tuple[str, Any]]:
        try:
            with path.open("rb") as file:
                if kind == "Arrow":
                    batches = ipc.open_stream(file)
                    schema = batches.schema
                else:
                    whole = parquet.ParquetFile(file)
                    batches, schema = whole.iter_batches(1_000), whole.schema_arrow
                about = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
                features = about.get("info", {}).get("features", {})
                for number, row in enumerate((row for batch in batches for row in _rows(batch)), start=1):
                    yield f"{path}, row {number}", {k: _named(v, features.get(k)) for k, v in row.items()}
        except Exception as error:  # of pyarrow, or of the metadata
            raise LikewiseError(f"Cannot read {path} as {kind} ({error}). Export it again.") from None

    return records_table(str(path), records)


def _rows(batch: Any) -> list[dict[str, Any]]:
    import pyarrow

    fields = [field.with_type(_in_microseconds(field.type)) for field in batch.schema]
    rows: list[dict[str, Any]] = batch.cast(pyarrow.schema(fields), safe=False).to_pylist()
    return rows


def _in_microseconds(kind: Any) -> Any:
    """Python's times have no nanoseconds."""
    import pyarrow

    if pyarrow.types.is_struct(kind):
        return pyarrow.struct([field.with_type(_in_microseconds(field.type)) for field in kind])
    if pyarrow.types.is_list(kind) or pyarrow.types.is_large_list(kind):
        return pyarrow.large_list(_in_microseconds(kind.value_type))
    if getattr(kind, "unit", None) != "ns":
        return kind
    if pyarrow.types.is_timestamp(kind):
        return pyarrow.timestamp("us", kind.tz)
    return pyarrow.duration("us") if pyarrow.types.is_duration(kind) else pyarrow.time64("us")


def _named(value: Any, feature: Any) -> Any:
    """Hugging Face stores a label's number, with -1 for none, and the names apart."""
    if isinstance(value, list) and feature:
        inner = feature[0] if isinstance(feature, list) else feature.get("feature")
        return [_named(one, inner) for one in value]
    if isinstance(value, int) and isinstance(feature, dict) and "names" in feature:
        return feature["names"][value] if 0 <= value < len(feature["names"]) else None
    return value
