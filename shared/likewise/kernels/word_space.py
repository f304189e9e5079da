"""Word vectors from a file, for trees that come without a text."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from likewise.core.arrays import Floats, unit
from likewise.core.errors import LikewiseError
from likewise.core.text_files import TextFile
from likewise.text.tree import NO_HEAD, Lexeme


class WordSpace:
    """Word vectors, by which the smoothed tree kernels ("sptk" and "csptk") compare different words."""

    def __init__(self, vectors: Mapping[str, ArrayLike]) -> None:
        """Make a word space from vectors in memory.

        Args:
            vectors: The vector of each word, keyed by `lemma::pos`. A key without `::pos` applies to that
                lemma with every part of speech. The vectors are scaled to unit length.

        Raises:
            LikewiseError: If the vectors differ in length.
        """
        self._vectors = {word: unit(np.asarray(vector)) for word, vector in vectors.items()}
        shapes = {vector.shape for vector in self._vectors.values()} or {(1,)}
        if len(shapes) > 1:
            raise LikewiseError(f"The word vectors differ in length: {sorted(shapes)}.")
        self._missing = np.zeros(shapes.pop(), np.float32)

    @classmethod
    def read(cls, path: str | Path, encoding: str | None = None) -> Self:
        """Read word vectors from a text file.

        Args:
            path: A file in KeLP's or word2vec's text format, gzipped or not.
            encoding: The file's encoding. By default it is detected.

        Returns:
            The word space.

        Raises:
            LikewiseError: If the file cannot be read, holds no vector, or has a malformed line.
        """
        lines = list(TextFile(Path(path), encoding).numbered())
        kelp = any(line.count("\t") == 3 and "," in line.rpartition("\t")[2] for _, line in lines[:100])
        vectors: dict[str, Floats] = {}
        for number, line in lines:
            if kelp and "\t" not in line:
                continue
            word, *rest = (
                line.strip(" ").split("\t") if kelp else line.replace("\t", " ").strip(" ").split(" ", 1)
            )
            numbers = "".join(rest[2:]).split(",") if kelp else "".join(rest).split()
            if number == lines[0][0] and word.isdigit() and len(numbers) == 1:  # "count dimensions"
                continue
            length = len(next(iter(vectors.values()), numbers))
            try:
                vector = np.array(numbers, np.float32)
            except ValueError:
                vector = np.array([np.nan], np.float32)
            if not (len(vector) == length > 0 and np.isfinite(vector).all()):
                raise LikewiseError(f"{path}, line {number}: expected a word and {length or 'its'} numbers.")
            vectors[word] = vector
        if not vectors:
            raise LikewiseError(f"{path} holds no word vector.")
        return cls(vectors)

    def __len__(self) -> int:
        return len(self._vectors)

    def _lookup(self, lexemes: Sequence[Lexeme]) -> Floats:
        """float32 [lexemes, d]: unit vectors, and zero for a word that has none."""
        rows = np.zeros((len(lexemes), len(self._missing)), np.float32)
        for row, lexeme in zip(rows, lexemes, strict=True):
            bare = self._missing if lexeme == NO_HEAD else self._vectors.get(lexeme.lemma, self._missing)
            row[:] = self._vectors.get(str(lexeme), bare)
        return rows
