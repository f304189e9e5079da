"""From an explanation's phrases to its sentence. Only here do texts get into one."""

from collections.abc import Iterable

from likewise.core.messages import FORGOTTEN, Citation, Phrases, Quotation, Span
from likewise.explanation.passages import ELLIPSIS, readable, shortened

LONGEST = 699  # characters of a sentence that quotes passages
WIDTHS = (200, 140, 100, 60, 30)  # of each passage: the first with which the sentence fits


def render(phrases: Phrases, text: str, citations: Iterable[Citation]) -> str:
    """`text` is the decision's."""
    cited: dict[int | None, Citation] = {one.landmark: one for one in citations}
    has_passages = any(isinstance(one, Quotation) and one.of.endswith("passage") for one in phrases)
    for width in WIDTHS:
        sentence = "".join(
            one if isinstance(one, str) else _quoted(one, text, cited.get(one.landmark), width)
            for one in phrases
        )
        if not has_passages or len(sentence) <= LONGEST:
            return sentence
    return sentence[: LONGEST - 1] + ELLIPSIS


def _quoted(quotation: Quotation, text: str, cited: Citation | None, width: int) -> str:
    if quotation.of in ("text", "context", "passage"):
        return _in_quotes(text if text == FORGOTTEN else _of_text(quotation, text, cited, width))
    assert cited
    if quotation.of == "id":
        return cited.id or FORGOTTEN
    if quotation.of == "fields":
        return (quotation.clause or "") if cited.fields else ""
    if cited.private:
        return "[private example]"
    if not cited.text:
        return f"[landmark {cited.landmark}]"
    if quotation.of == "landmark_passage":
        around = cited.matches[0].landmark_span[0] if cited.matches else 0
        return _in_quotes(shortened(cited.text, cited.landmark_passage, around, width))
    if not (argument := cited.argument):
        return _in_quotes(cited.text)
    phrase, sentence = cited.text[slice(*argument.span)], _with_capitals(cited.text, argument.predicate)
    return f"{_in_quotes(phrase)} in {_in_quotes(sentence)}"


def _of_text(quotation: Quotation, text: str, cited: Citation | None, width: int) -> str:
    if quotation.of == "passage":
        around = centre_of(cited) if cited else 0
        return shortened(text, cited.passage if cited else None, around, width)
    span = quotation.span or (0, len(text))
    if quotation.of == "context":
        return _with_capitals(text, span)
    return readable(text[slice(*span)]) if quotation.span else text


def centre_of(cited: Citation) -> int:
    """Where the weightiest words of the text's passage begin."""
    start, end = cited.passage or (0, 0)
    spans = [*(one.span for one in cited.matches), *(span for one in cited.words for span in one.spans)]
    return next((first for first, _ in spans if start <= first < end), start)


def _with_capitals(text: str, span: Span) -> str:
    start, end = span
    return text[:start] + text[start:end].upper() + text[end:]


def _in_quotes(text: str) -> str:
    return f'"{" ".join(text.split())}"'
