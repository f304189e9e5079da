"""People's names, as the entity recogniser of a spaCy pipeline finds them."""

import functools
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from likewise.core.errors import LikewiseError
from likewise.core.messages import MAX_MESSAGE_CHARACTERS, Span
from likewise.language.downloads import FLAT, parser_folder
from likewise.language.parser import LONG_RUN

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

PEOPLE = {"PERSON", "PER", "persName", "PS", "PRS"}  # as the pipelines of different languages call them
UNUSED = ("tagger", "morphologizer", "parser", "senter", "attribute_ruler", "lemmatizer")
MASK = re.compile(r"\[(?:name|email|number|url|code)\]")


def find_names(parser: str, texts: Sequence[str]) -> list[tuple[Span, ...]]:
    """For each text, as far as a model may store it."""
    readable = (_blanked(LONG_RUN, _blanked(MASK, text[:MAX_MESSAGE_CHARACTERS])) for text in texts)
    return [tuple(_names(doc)) for doc in _recogniser(parser).pipe(readable, batch_size=32)]


def _names(doc: "Doc") -> Iterator[Span]:
    people = [one for one in doc.ents if one.label_ in PEOPLE]
    yield from ((one.start_char, one.end_char) for one in people)
    # A name that was recognised in a signature is the same name in "this is Ann".
    words = {token.text for one in people for token in one if token.is_title and len(token) > 2}
    again = (token for token in doc if token.text in words and token.ent_type_ not in PEOPLE)
    yield from ((token.idx, token.idx + len(token)) for token in again)


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: " " * len(found[0]), text)


@functools.cache
def _recogniser(parser: str) -> "Language":
    import spacy  # only now, since it takes a second

    nlp = spacy.load(parser_folder(parser), exclude=UNUSED) if parser != FLAT else None
    if not (nlp and nlp.has_pipe("ner") and PEOPLE.intersection(nlp.pipe_labels["ner"])):
        raise LikewiseError(
            "Masking names needs a spaCy pipeline that recognises people in the texts' language. "
            "Install one, or mask the names in your data."
        )
    return nlp
