"""Whether the request in a mail is judged, and whether what stands around it is set aside.

Each model-written form is filled with Banking77's test texts: one as the request, and one of another label as
the earlier message.
"""

import argparse
import json
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import likewise
from benchmarks import tasks
from benchmarks.common import header, row
from likewise.classifier import Classifier
from likewise.text.cleaning.excerpt import plain
from likewise.text.cleaning.markup import without_html

FORMS, FILLINGS = Path(__file__).with_name("mail-forms.jsonl"), 5


class Mail(NamedTuple):
    text: str
    request: str
    label: str
    unwanted: list[str]


def mails(forms: Path = FORMS) -> Iterator[Mail]:
    rng, examples = random.Random(0), [one for one in tasks.banking77()[1] if "\n" not in one.text]
    for form in [*map(json.loads, forms.read_text(encoding="utf-8").splitlines())] * FILLINGS:
        own = rng.choice(examples)
        other = rng.choice([one for one in examples if one.label != own.label]).text
        text, *unwanted = (one.replace("{OTHER}", other) for one in (form["text"], *form["drop"]))
        yield Mail(text.replace("{REQUEST}", own.text), own.text, own.label, unwanted)


def on_one_line(text: str) -> str:
    """From which nothing is set aside."""
    return " ".join(plain(without_html(text)).split())


def figures(model: Classifier, filled: list[Mail], texts: list[str]) -> list[str]:
    kept, dropped, right, misrouted = [], [], [], []
    for mail, decision in zip(filled, model.explain(texts), strict=True):
        judged = on_one_line(" ".join(decision.text[slice(*span)] for span in decision.judged))
        kept.append(on_one_line(mail.request) in judged)
        dropped += (on_one_line(phrase) not in judged for phrase in mail.unwanted)
        right.append(decision.label == mail.label)
        misrouted.append(decision.is_routed and decision.label != mail.label)
    return [f"{100 * fmean(own):.1f}" for own in (kept, dropped, right, misrouted)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="one that was trained on Banking77")
    with tempfile.TemporaryDirectory() as scratch:
        train = [(one.text, one.label) for one in tasks.banking77()[0]]
        folder = parser.parse_args().model or likewise.train(train, Path(scratch) / "model", progress=False)
        model, filled = likewise.load(folder), [*mails()]
        header("Text", "Request judged", "Unwanted phrases set aside", "Right", "Routed wrongly")
        row("The mail", *figures(model, filled, [one.text for one in filled]))
        row("with nothing set aside", *figures(model, filled, [on_one_line(one.text) for one in filled]))
        row("The request alone", *figures(model, filled, [one.request for one in filled]))


if __name__ == "__main__":
    main()
