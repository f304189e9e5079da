"""What a spaCy pipeline knows of names: its entities, its proper nouns and its dictionary."""

import functools
import re
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from likewise.text.downloads import PARSER, parser_folder
from likewise.text.masking.found import Found
from likewise.text.parser import NEW_STRINGS

if TYPE_CHECKING:
    from spacy.tokens import Doc

# As the pipelines of different languages call them.
KINDS = dict.fromkeys(["PERSON", "PER", "persName", "PS", "PRS"], "person") | dict.fromkeys(
    ["GPE", "LOC", "FAC", "NORP", "LANGUAGE", "GPE_LOC", "placeName", "geogName", "LC"], "place"
)
ENGLISH_PROPER = ("NNP", "NNPS")
UNUSED = ("parser", "senter", "lemmatizer", "trainable_lemmatizer")
# Short pieces bound spaCy's memory, and its tokenizer is quadratic in a run without white space.
PIECE = re.compile(r"(?:\S{1,100}(?!\S)\s*){1,300}|\S{1,100}\s*")


class Tags(NamedTuple):
    entities: list[Found]  # of the kinds "person" and "place"
    proper_nouns: set[int]  # where each starts


class Recogniser:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._load()
        self.dictionary = _dictionary(folder / "lemmatizer" / "lookups")

    def _load(self) -> None:
        from likewise.text.pipelines import load_pipeline  # only now, since spaCy takes a second

        self._nlp = load_pipeline(self._folder, UNUSED)
        if self._folder.name == PARSER:  # whose tags tell a proper noun without those slow rules
            self._nlp.remove_pipe("attribute_ruler")
        self._most_strings = len(self._nlp.vocab.strings) + NEW_STRINGS

    def tag(self, texts: Sequence[str]) -> list[Tags]:
        tags = [Tags([], set()) for _ in texts]
        pieces = ((one[0], (i, one.start())) for i, text in enumerate(texts) for one in PIECE.finditer(text))
        with self._lock:
            if len(self._nlp.vocab.strings) > self._most_strings:
                self._load()
            for doc, (i, start) in self._nlp.pipe(pieces, as_tuples=True, batch_size=32):
                _add(tags[i], doc, start)
        return tags


@functools.cache
def load_recogniser(parser: str) -> Recogniser:
    return Recogniser(parser_folder(parser))


def _add(tags: Tags, doc: "Doc", start: int) -> None:
    entities = (one for one in doc.ents if one.label_ in KINDS)
    tags.entities.extend(Found(start + e.start_char, start + e.end_char, KINDS[e.label_]) for e in entities)
    proper = (token for token in doc if token.pos_ == "PROPN" or token.tag_ in ENGLISH_PROPER)
    tags.proper_nouns.update(start + token.idx for token in proper)


def _dictionary(folder: Path) -> frozenset[str]:
    """The words of a lemmatiser that works by rules, as the English one does. Others have none."""
    from spacy.lookups import Lookups

    lookups = Lookups().from_disk(folder)
    tables = [lookups.get_table(name, {}) for name in ("lemma_index", "lemma_exc")]
    return frozenset(word for table in tables for words in table.values() for word in words)
