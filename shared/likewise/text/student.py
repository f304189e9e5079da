"""A parser that is a small head on the encoder, so that one pass gives a text's tree and its vectors."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from likewise.core.arrays import Floats, Ints
from likewise.core.onnx_runtime import open_session
from likewise.text.encoder import Encoder
from likewise.text.instance import Instance
from likewise.text.parse import ROOT, Parse, Word
from likewise.text.parser import Parser
from likewise.text.scope import Tokenised

# There is no lemmatiser. Of the lemmas, only this one bears on a decision: it is a function word.
BE = frozenset({"am", "is", "are", "was", "were", "been", "being", "'s", "'m", "'re"})


class StudentParser(Parser):
    """Of spaCy's pipeline it uses only the tokeniser, so the limits are those of every other model."""

    unused = (*Parser.unused, "tok2vec", "tagger", "parser", "attribute_ruler", "lemmatizer")

    def __init__(self, folder: Path, encoder: Encoder, head: bytes) -> None:
        super().__init__(folder)
        self._encoder, self._head = encoder, open_session(head, 1)
        names = self._head.get_modelmeta().custom_metadata_map
        self._tags, self._relations = names["tags"].split(), names["relations"].split()

    def _analyse(self, texts: Sequence[Tokenised]) -> list[Instance]:
        bare = [Parse(one.text, _bare_words(one), one.argument) for one in texts]
        return [
            Instance(Parse(one.parse.text, self._words(one), one.parse.argument), one.vectors, one.cut)
            for one in self._encoder.encode(bare, ("contextual", "sentence", "pieces"))
        ]

    def _words(self, instance: Instance) -> tuple[Word, ...]:
        """One text at a time, or its batch could change them."""
        given = {"contextual": instance.vectors["contextual"].astype(np.float32)}
        arcs, tags, relations = self._head.run(None, given)
        rows = zip(
            instance.parse.words, as_tree(arcs).tolist(), tags.tolist(), relations.tolist(), strict=True
        )
        return tuple(
            Word(
                "be" if word.lemma in BE and self._tags[tag][0] == "V" else word.lemma,
                self._tags[tag],
                "root" if head == ROOT else self._relations[relation],
                head,
                word.start,
                word.end,
            )
            for word, head, tag, relation in rows
        )


def as_tree(arcs: Floats) -> Ints:
    """Each word's head, from its scores [words, 1 + words] for the root and for every word.

    Each word takes its best head. A cycle is then broken where joining it to the tree costs least.
    """
    heads: Ints = np.concatenate([[0], arcs.argmax(axis=1)])  # 0 is the root, which stays where it is
    while True:
        ends = heads
        for _ in range(len(arcs).bit_length()):
            ends = ends[ends]
        if not ends.any():
            return heads[1:] - 1
        in_cycles, rooted = np.unique(ends)[1:], np.flatnonzero(ends == 0)
        scores = arcs[in_cycles - 1]
        losses = scores.max(axis=1, keepdims=True) - scores[:, rooted]
        word, head = np.unravel_index(losses.argmin(), losses.shape)
        heads[in_cycles[word]] = rooted[head]


def _bare_words(text: Tokenised) -> tuple[Word, ...]:
    tokens = (token for token in text.tokens if not token.is_punct)
    return tuple(Word(one.norm.lower(), "", "", ROOT, one.start, one.start + len(one.text)) for one in tokens)
