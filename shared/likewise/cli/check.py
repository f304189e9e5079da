"""`likewise check`."""

import dataclasses
import json
from typing import TYPE_CHECKING

from likewise.cli.file_options import with_reading
from likewise.cli.options import Data, Json, LanguageOption
from likewise.core.terminal import printable

if TYPE_CHECKING:
    from likewise.data.reading import Reading


SHOWN_DETAILS = 20


@with_reading()
def check(reading: "Reading", data: Data, language: LanguageOption = None, as_json: Json = False) -> None:
    """Summarise labelled data, and suggest fixes for its problems."""
    from likewise.data import checks
    from likewise.data.labelled import read_labelled
    from likewise.data.languages import language_code
    from likewise.data.masking import mask

    labelled = read_labelled(data, reading)
    examples, findings = labelled.examples, checks.check(labelled, reading, language_code(language or "en"))
    counts = dict(checks.count_labels(examples).most_common())
    unquotable = sum(not example.quotable for example in examples)
    personal = sum(mask(example.text) != example.text for example in examples)
    if as_json:
        figures = {
            "examples": len(examples),
            "labels": counts,
            "unquotable": unquotable,
            "personal": personal,
        }
        print(json.dumps(figures | {"findings": [dataclasses.asdict(finding) for finding in findings]}))
        return
    parts = [f"{len(examples):,} examples with {len(counts):,} labels\n{checks.describe_counts(examples)}"]
    if unquotable:
        parts.append(f"Examples that will be learned from, but never quoted: {unquotable:,}")
    if personal:
        parts.append(f"Examples with an e-mail address or a long number, masked in landmarks: {personal:,}")
    parts += [finding.describe(SHOWN_DETAILS) for finding in findings] or ["Nothing looks wrong."]
    print(printable("\n\n".join(parts), keep_lines=True))
