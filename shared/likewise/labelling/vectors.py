"""Texts and landmarks as the encoder's sentence vectors, which need no parser."""

from collections.abc import Sequence

import numpy as np

from likewise.core.arrays import Floats, unit
from likewise.core.errors import LikewiseError
from likewise.core.progress import Progress
from likewise.labelling.guesses import Known
from likewise.model.folder import Model
from likewise.sparse.kernel import sentences_of
from likewise.text.cleaning.excerpt import Squeezed
from likewise.text.cleaning.message import excerpt_of
from likewise.text.language import Language
from likewise.text.parse import ROOT, Parse, Word

LONGEST = 1_500  # characters, which is about what a model parses
MOST_LANDMARKS = 20_000


def prose_of(text: str) -> str:
    """The beginning of what its sender wrote."""
    return (Squeezed.of(own.prose).text if (own := excerpt_of(text)) else text)[:LONGEST]


def sentence_vectors(texts: Sequence[str], language: Language, progress: Progress) -> Floats:
    def encoded(some: Sequence[str]) -> Floats:
        parses = [Parse(prose_of(text), (Word("", "", "", ROOT, 0, 1),)) for text in some]
        return sentences_of(language.encode(parses, {"sentence"}))

    return np.concatenate(progress.map("Encoding", encoded, texts, 1_024), dtype=np.float32)


def require_sparse_labels(model: Model) -> None:
    if model.network != "sparse" or model.task not in ("label", "labels"):
        raise LikewiseError(f"{model.ref.name!r} is not a sparse model of labels, which this needs.")


def known_to(model: Model) -> Known:
    """Its landmarks. One with several labels counts for its first, and those with none are a class."""
    require_sparse_labels(model)
    drawn = np.sort(np.random.default_rng(0).permutation(len(model.landmarks))[:MOST_LANDMARKS])
    vectors = unit(model.read_vectors()["sentence"][drawn].astype(np.float32))
    classes = np.pad(model.label_matrix[drawn], ((0, 0), (0, 1)), constant_values=True).argmax(axis=1)
    return Known(vectors, classes, np.array([model.landmarks[i].kind == "example" for i in drawn]))
