"""The examples behind a decision, as bars that add up."""

import itertools
import re
from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from likewise.core.messages import (
    LONG,
    NONE,
    PREDICATE,
    Argument,
    Citation,
    Decision,
    Explanation,
    Match,
    Span,
)
from likewise.core.terminal import printable
from likewise.explanation.passages import shortened
from likewise.explanation.percents import points_of, votes
from likewise.model.labels import is_none
from likewise.text.cleaning.excerpt import plain
from likewise.text.cleaning.markup import without_html

PAIR_COLOURS = ("cyan", "magenta", "yellow", "green", "blue", "red")
PAIRS = 3  # of each landmark: with more, every word of a short text is lit
WORDS = 4  # phrases
BAR = 10  # cells


class Chart:
    """A decision's text, and under it a row for each landmark: a figure, a bar and the landmark's text."""

    def __init__(self, decision: Decision, console: Console) -> None:
        self._decision, self._why, self._console = decision, decision.explanation, console
        self._cited = _shown(self._why)
        self._full, self._empty, self._axis = "#.|" if console.options.ascii_only else "█░│"
        self._margin = BAR + (10 if self._why.evidence else 14)
        # A word of the text has one colour, which its partners in all the landmarks share.
        spans = dict.fromkeys(match.span for cited in self._cited for match in _pairs(cited))
        self._colours = dict(zip(spans, itertools.cycle(PAIR_COLOURS)))
        self._passages = sorted({cited.passage for cited in self._cited}, key=lambda span: span or ())

    def lines(self) -> Iterator[Text]:
        if self._cited:
            for n, passage in enumerate(self._passages):
                title = f"  Passage {n + 1}" if len(self._passages) > 1 else "  Text"
                yield from self._row(Text(title, "bold"), _lit(self._decision.text, self._colours, passage))
            yield from self._shares() if self._why.evidence else self._weights()

    def _sides(self) -> Iterator[tuple[str, list[tuple[Citation, int]]]]:
        """A title, and its voters with their percents. With several labels, a voter may count for several."""
        evidence, needed = self._why.evidence, self._why.threshold
        if needed is None:
            for label, voters in votes(evidence).items():
                total = sum(part for _, part in voters) or "<1"
                yield f"Evidence {self._claim(voters[0][0], label)}: {total}%", voters
            return
        voters = points_of(evidence)
        # Each label's are the sum of the percents that are printed.
        points = {
            label: sum(n for one, n in voters if label in one.labels) for label in self._decision.scores
        }
        scored = (f"{self._name(label)} {own}%" for label, own in points.items() if own)
        yield f"Evidence, of which a label needs {needed:.0%}: {', '.join(scored) or 'none has any'}", voters

    def _shares(self) -> Iterator[Text]:
        for title, voters in self._sides():
            yield from self._title(title)
            for cited, percent in voters:
                cells, agrees = (
                    max(1, round(BAR * percent / 100)),
                    set(cited.labels) & set(self._decision.labels),
                )
                bar = Text.assemble(
                    f"{percent or '<1':>6}% ",
                    (self._full * cells, "green" if agrees else "yellow"),
                    (self._empty * (BAR - cells), "dim"),
                )
                yield from self._landmark(bar, cited)
        if others := self._cited[len(self._why.evidence) :]:
            yield from self._title("For comparison only")
        for cited in others:
            yield from self._landmark(Text("    no say"), cited)

    def _weights(self) -> Iterator[Text]:
        why = self._why
        subject = self._decision.label if why.ranking == "paper" else why.about
        yield from self._title(f"Weight for (+) or against (-) {self._name(subject)}")
        # Rounded first, so that the total is the sum of what is printed.
        weights = [round(cited.relevance, 2) for cited in self._cited]
        rest = round(why.remainder or 0, 2)
        total = round(sum(weights) + rest, 2)
        scale = max(0.01, *map(abs, (*weights, rest, total)))
        for cited, weight in zip(self._cited, weights, strict=True):
            yield from self._landmark(self._signed_bar(weight, scale), cited)
        if why.remainder is not None:
            yield from self._row(self._signed_bar(rest, scale), Text("all other examples"))
            yield from self._row(self._signed_bar(total, scale, "="), Text("total", "bold"))

    def _signed_bar(self, weight: float, scale: float, lead: str = " ") -> Text:
        half = BAR // 2
        bar = self._full * max(bool(weight), round(half * abs(weight) / scale))
        against, favouring = (bar, "") if weight < 0 else ("", bar)
        return Text.assemble(
            f"  {lead}{weight:>+z7.2f} ", (against.rjust(half), "red"), self._axis, (favouring, "green")
        )

    def _landmark(self, bar: Text, cited: Citation) -> Iterator[Text]:
        pairs = _pairs(cited) if cited.text else []  # a stream may cite by number alone
        colours = {match.landmark_span: self._colours[match.span] for match in pairs}
        yield from self._row(
            bar,
            _lit(
                cited.text or f"[landmark {cited.landmark}]",
                colours,
                cited.landmark_passage if cited.text else None,
            ),
        )
        in_title = cited.share and self._why.threshold is None
        facts = [] if in_title else [" + ".join(map(self._name, cited.labels)) or "no label"]
        facts += [f"the label's {cited.kind}"] if cited.kind != "example" else []
        facts += [f"from example {cited.id or cited.landmark}"] if cited.excerpt else []
        facts += (
            [f'{_kind(cited.argument)} "{cited.text[slice(*cited.argument.span)]}"']
            if cited.argument and cited.text
            else []
        )
        facts += [f"{max(cited.similarity, 0):.0%} alike"]
        facts += [f"usually {cited.usual_similarity:.0%}"] if cited.share is None else []
        if len(self._passages) > 1:
            facts += [f"most in passage {self._passages.index(cited.passage) + 1}"]
        yield from self._row(Text(), Text(printable(", ".join(facts) + _carried(cited, pairs)), "dim"))

    def _title(self, title: str) -> Iterator[Text]:
        return self._row(Text(), Text(printable(title), "bold"), margin=2)

    def _row(self, left: Text, right: Text, margin: int | None = None) -> Iterator[Text]:
        """`right` is wrapped beside `left`. A table would pad the lines of a file with spaces."""
        margin = margin or self._margin
        for line in right.wrap(self._console, max(10, self._console.width - margin), overflow="fold"):
            line.rstrip()
            yield Text.assemble(left, " " * (margin - len(left)), line)
            left = Text()

    def _claim(self, voter: Citation, label: str) -> str:
        """A command's landmark is one word or phrase of it, and "(none)" is said only of that."""
        if not (voter.argument and is_none(label)):
            return f"for {self._name(label)}"
        return "that the word is no command" if label == NONE else "that the phrase is no argument"

    def _name(self, label: str) -> str:
        return self._why.names.get(label, label)


def _kind(argument: Argument) -> str:
    return "predicate" if argument.frame == PREDICATE else "argument"


def _shown(why: Explanation) -> list[Citation]:
    """All but a rival without a share, which is in `opposing` for programs, and not in the sentence."""
    return [cited for cited in why.citations if cited.share != 0 or cited not in why.opposing]


def _pairs(cited: Citation) -> list[Match]:
    """Where the point is that a text differs from a landmark, their few matching words would mislead."""
    return cited.matches[:PAIRS] if cited.similarity >= cited.usual_similarity else []


def _carried(cited: Citation, pairs: list[Match]) -> str:
    """The words that make it alike. Beside them, a pair of equal words says nothing new."""
    words = [f"{one.text} {one.contribution:.0%}" for one in cited.words[:WORDS]]
    pairs = [one for one in pairs if not words or one.word.casefold() != one.landmark_word.casefold()]
    fields = [f"{'same ' * one.same}{one.name} {one.contribution:z.0%}" for one in cited.fields]
    parts = ", ".join(words), ", ".join(f"{one.word}~{one.landmark_word}" for one in pairs), ", ".join(fields)
    return f": {'; '.join(filter(None, parts))}" if any(parts) else ""


def _lit(text: str, colours: dict[Span, str], passage: Span | None) -> Text:
    position, last = passage or (0, len(text))
    if last - position > LONG:
        around = min((start for start, _ in colours if start >= position), default=position)
        return Text(printable(shortened(text, passage, around, LONG)))
    lit, visible = Text(), without_html(text) if passage else text

    def part(start: int, end: int) -> str:
        return printable(re.sub(r"\s+", " ", plain(visible[start:end])) if passage else text[start:end])

    for (start, end), colour in sorted(colours.items()):
        if position <= start < last:
            lit.append(part(position, start))
            lit.append(part(start, end), f"bold underline {colour}")
            position = end
    return lit.append(part(position, last))
