"""`likewise evaluate --report`: one page that needs no other file."""

import heapq
import itertools
import logging
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import jinja2
import numpy as np

from likewise.core.files import atomic_file
from likewise.core.messages import LONG, NONE, Decision, Rejection, Result, Span
from likewise.core.settings import Settings
from likewise.data.example import Example, joined
from likewise.evaluation.findings import Cases, findings
from likewise.evaluation.metrics import BINS
from likewise.explanation.passages import shortened
from likewise.model.folder import Model
from likewise.model.labels import given_for, labels_of
from likewise.model.quotes import Quotes
from likewise.privacy.marks import Private
from likewise.teaching.mislabels import suspects
from likewise.text.masking import mask

log = logging.getLogger(__name__)

MISTAKES, BLAMED, CONFUSIONS, CASES = 30, 20, 12, 3
DOUBT = 0.15  # the neighbours of a well-labelled example may outvote it too, but seldom from so much nearer


class Mistake(NamedTuple):
    confidence: float
    order: int
    example: Example
    truth: str
    decision: Decision


@dataclass
class Record:
    """How a landmark fared as the reason for decisions."""

    right: int = 0
    wrong: Counter[str] = field(default_factory=Counter)  # by the text's true label


class Report:
    def __init__(self, model: Model, private: Private, settings: Settings) -> None:
        self._quotes, self._settings = Quotes(model), settings
        self._hidden = self._quotes.marked(private) if private else set()
        if self._hidden:
            log.warning(
                "Landmarks that the data marks unquotable: %d. The report hides them. To take them out of "
                "the model, give the data to `likewise teach`.",
                len(self._hidden),
            )
        self._model, self._confusions = model, Counter[tuple[str, str]]()
        self._outcomes: list[tuple[float, float, bool, bool]] = []
        self._worst: list[Mistake] = []
        self._records: dict[int, Record] = defaultdict(Record)
        self._cases, self._private = Cases(), private

    def add(self, example: Example, decision: Result) -> None:
        if isinstance(decision, Rejection):
            _keep(self._cases.rejected, f"{example.place}: {decision.message}")
            return
        truth, explanation = self._model.class_of(example), decision.explanation
        given = given_for(decision, true := set(labels_of(example, self._model.config)))
        confusion = (truth, truth) if true == given else (joined(true - given), joined(given - true))
        self._confusions[confusion] += 1
        if example.quotable and example.text not in self._private:
            kinds = [self._cases.confused[confusion], *(self._cases.by_label[label] for label in true)]
            is_answerable = decision.abstained and true - {NONE} and true <= set(self._model.labels)
            for cases in [*kinds, self._cases.unsure] if is_answerable else kinds:
                _keep(cases, example.text)
        sureness = decision.confidence if self._model.manifest.calibration else decision.support
        self._outcomes.append((decision.confidence, sureness, decision.label in true, true == given))
        voters, nearest = (
            [cited for cited in citations if given.intersection(cited.labels)]
            for citations in (explanation.evidence, explanation.nearest)
        )
        for cited in (voters or explanation.supporting or nearest[:1]) if given else ():
            if given.intersection(cited.labels) <= true:
                self._records[cited.landmark].right += 1
            else:
                self._records[cited.landmark].wrong[truth] += 1
        if true != given:
            heapq.heappush(
                self._worst, Mistake(decision.confidence, -len(self._outcomes), example, truth, decision)
            )
            if len(self._worst) > MISTAKES:
                heapq.heappop(self._worst)

    def write(self, path: Path, figures: dict[str, Any]) -> None:
        pages = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        pages.filters |= {
            "percent": "{:.1%}".format,
            "count": "{:,}".format,
            "mask": mask,
            "pieces": _pieces,
            "joined": joined,
            "brief": _brief,
            "named": self._name,
        }
        blamed = [
            (self._model.landmarks[i], i, record) for i, record in self._records.items() if record.wrong
        ]
        doubtful = self._doubtful()
        blamed.sort(key=lambda one: (one[1] not in doubtful, -one[2].wrong.total(), one[2].right))
        overconfidence = fmean(confidence - right for confidence, _, right, _ in self._outcomes)
        page = pages.get_template("report.html").render(
            figures=figures,
            sparse=self._model.network == "sparse",
            hidden=self._hidden,
            text_of=self._quotes.text,
            confusions=self._confusions,
            commonest=[item for item in self._confusions.most_common() if len(set(item[0])) > 1][:CONFUSIONS],
            mistakes=sorted(self._worst, reverse=True),
            blamed=blamed[:BLAMED],
            doubtful=doubtful,
            findings=list(
                findings(figures, self._confusions, overconfidence, len(doubtful), self._cases, self._name)
            ),
            **self._curves(),
        )
        with atomic_file(path) as draft:
            draft.write_text(page, encoding="utf-8", errors="replace")

    def _name(self, labels: str) -> str:
        """The display name of a label, or of several that are joined."""
        names = self._model.explanation.names
        return names.get(labels) or " + ".join(names.get(one, one) for one in labels.split(" + "))

    def _doubtful(self) -> dict[int, str]:
        """The landmarks that their neighbours give the label of the texts that they misled, with it."""
        blamed = [i for i, record in self._records.items() if record.wrong.total() > record.right]
        is_judged = blamed and self._model.network == "sparse"
        found = suspects(self._model, self._settings, blamed) if is_judged else []
        return {
            one.landmark: one.voted
            for one in found
            if one.doubt >= DOUBT and one.voted in self._records[one.landmark].wrong
        }

    def _curves(self) -> dict[str, Any]:
        confidence, sureness, best_is_right, correct = np.array(self._outcomes).T
        bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
        members = [bins == n for n in np.unique(bins)]
        answered = np.arange(1, len(correct) + 1)
        accuracy = np.cumsum(correct[np.argsort(-sureness, kind="stable")]) / answered
        shown = np.unique(np.linspace(len(correct) // 50, len(correct) - 1, 200).astype(int))
        return {
            "calibration": [(confidence[m].mean(), best_is_right[m].mean(), int(m.sum())) for m in members],
            "coverage": list(zip(answered[shown] / len(correct), accuracy[shown], strict=True)),
            "lowest": min(0.9, np.floor(10 * accuracy[shown].min()) / 10),
        }


def _keep(cases: list[str], text: str) -> None:
    if len(cases) < CASES and text not in cases:
        cases.append(text)


def _brief(text: str, passage: Span | None = None) -> str:
    return shortened(text, passage, 0, LONG)


def _pieces(text: str, spans: list[Span], passage: Span | None) -> list[tuple[str, bool]]:
    """The masked text, or a long one's passage, in pieces, each with whether it is one of `spans`."""
    if len(text) > LONG:
        return [(_brief(text, passage) if mask(text) == text else _brief(mask(text)), False)]
    if mask(text) != text:
        return [(mask(text), False)]
    cuts = sorted({0, len(text), *itertools.chain.from_iterable(spans)})
    return [(text[start:end], (start, end) in spans) for start, end in itertools.pairwise(cuts)]
