"""How much personal data is masked, and how much else."""

import argparse
import csv
import json
import re
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

from benchmarks.common import data, header, row
from likewise.text.downloads import FLAT, PARSER, parser_for
from likewise.text.masking import Found, Masker
from likewise.text.masking.found import replaced
from likewise.text.masking.recogniser import load_recogniser

DEVELOPMENT = 750  # the rules were written with only these first records in view
GROUPS = {
    "Names": ["PERSON"],
    "Street addresses": ["STREET_ADDRESS"],
    "Numbers and e-mail": [
        *("CREDIT_CARD", "PHONE_NUMBER", "EMAIL_ADDRESS", "IBAN_CODE"),
        *("US_SSN", "US_DRIVER_LICENSE", "IP_ADDRESS", "ZIP_CODE"),
    ],
    "Places and firms": ["GPE", "ORGANIZATION"],
    "Other words": [""],  # in no marked span
}
WORD = re.compile(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+")
TABLES = {
    "Banking77": ("banking77/train.csv", "en", ["text"]),
    "Newsgroups": ("newsgroups/train.csv", "en", ["subject", "body"]),
    "CFPB": ("cfpb/train.csv", "en", ["Consumer complaint narrative"]),
    "xSID, German": ("xsid/de-train.csv", "de", ["text"]),
    "xSID, Chinese": ("xsid/zh-train.csv", "zh", ["text"]),
}


def words(text: str, found: Sequence[Found]) -> list[tuple[int, bool]]:
    """Where each word starts, and whether all of it is masked."""
    covered = {i for one in found for i in range(one.start, one.end)}
    return [(word.start(), covered.issuperset(range(*word.span()))) for word in WORD.finditer(text)]


def shares(records: Sequence[dict[str, Any]], found: Sequence[Sequence[Found]]) -> list[str]:
    total, masked = Counter(), Counter()
    for record, own in zip(records, found, strict=True):
        for place, hidden in words(record["text"], own):
            kind = next((kind for start, end, kind in record["spans"] if start <= place < end), "")
            total[kind] += 1
            masked[kind] += hidden
    return [
        f"{sum(map(masked.__getitem__, own)) / sum(map(total.__getitem__, own)):.1%}"
        for own in GROUPS.values()
    ]


def presidio(development_only: bool) -> None:
    lines = data("presidio/synthetic.jsonl").read_text(encoding="utf-8").splitlines()
    records = [json.loads(line) for line in lines]
    parts = {"first 750": records[:DEVELOPMENT], "last 750": records[DEVELOPMENT:], "all": records}
    header("Finder", "Records", *GROUPS)
    for name, part in list(parts.items())[: 1 if development_only else None]:
        texts = [record["text"] for record in part]
        tags = load_recogniser(PARSER).tag(texts)
        people = [[one for one in own.entities if one.kind == "person"] for own in tags]
        row("spaCy's entity recogniser", name, *shares(part, people))
        row("Likewise", name, *shares(part, Masker(PARSER, texts).find(texts)))
        row("Likewise, no known texts", name, *shares(part, Masker(PARSER).find(texts)))
        row("Likewise, flat parser", name, *shares(part, Masker(FLAT, texts).find(texts)))


def training_sets() -> dict[str, tuple[str, list[str]]]:
    """Each one's language and texts."""
    questions = data("trec/train_5500.label").read_text(encoding="latin-1").splitlines()
    commands = (file.read_text(encoding="utf-8") for file in sorted(data("huric/en").rglob("*.hrc")))
    sets = {
        "UIUC": ("en", [line.partition(" ")[2] for line in questions]),
        "HuRIC": ("en", [one for xml in commands for one in re.findall("<sentence>(.*?)</sentence>", xml)]),
    }
    for name, (file, language, columns) in TABLES.items():
        with data(file).open(encoding="utf-8", newline="") as table:
            sets[name] = language, ["\n".join(map(one.__getitem__, columns)) for one in csv.DictReader(table)]
    return sets


def ordinary_texts() -> None:
    header("Training set", "Texts", "Words masked", "Texts changed", "Changed again", "CPU seconds", "Masks")
    for name, (language, texts) in training_sets().items():
        masker = Masker(parser_for(language), texts)
        start = time.process_time()
        found = masker.find(texts)
        seconds = time.process_time() - start
        hidden = [one for text, own in zip(texts, found, strict=True) for _, one in words(text, own)]
        changed = [replaced(text, own) for text, own in zip(texts, found, strict=True) if own]
        again = sum(map(bool, masker.find(changed)))
        kinds = Counter(one.kind for own in found for one in own)
        masks = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common())
        share, of_texts = f"{sum(hidden) / len(hidden):.2%}", f"{len(changed) / len(texts):.1%}"
        row(name, len(texts), share, of_texts, again, f"{seconds:.0f}", masks)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--development", action="store_true", help="leave the last 750 records unseen")
    presidio(parser.parse_args().development)
    ordinary_texts()
