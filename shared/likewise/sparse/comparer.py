"""From a parsed text to its neighbours among a sparse model's landmarks."""

import itertools
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import safetensors.numpy

from likewise.core.arrays import Arrays, slices
from likewise.core.messages import Pairs
from likewise.data.fields import values_of
from likewise.model.files import LEXICON, WEIGHTS, WORD_VECTORS
from likewise.model.folder import Model
from likewise.model.parts import Comparer, Kernel, Query
from likewise.sparse.division import carrying, divide
from likewise.sparse.fields import with_fields
from likewise.sparse.kernel import SparseKernel, Terms
from likewise.sparse.lexicon import Lexicon
from likewise.sparse.network import ENCODED, WordVectors
from likewise.sparse.payloads import Neighbours
from likewise.sparse.requests import different_requests, requests_in
from likewise.text.instance import Instance
from likewise.text.language import Language
from likewise.text.parse import Parse

V = TypeVar("V")

AKIN = 0.55  # a cosine, such as that of "reject" and "deny"
LONGEST = 30  # characters of a word that has a meaning


class SparseSearch(Comparer[SparseKernel, V]):
    """A comparer that has the sparse kernel."""

    @classmethod
    def compile(cls, model: Model, threads: int, earlier: Iterable[Kernel] = ()) -> SparseKernel:
        weights, instances = safetensors.numpy.load(model.read(WEIGHTS)), model.read_instances()
        kin = [one for one in earlier if isinstance(one, SparseKernel)]
        given = weights["basis"], kin, weights.get("everyday")
        return SparseKernel.compile(model.sparse, model.frames, instances, model.label_matrix, *given)

    @classmethod
    def restore(cls, model: Model, arrays: Arrays, threads: int) -> SparseKernel:
        return SparseKernel(model.sparse, model.frames, arrays)


class SparseComparer(SparseSearch[Neighbours]):
    def __init__(self, model: Model, language: Language, kernel: SparseKernel) -> None:
        super().__init__(model, language, kernel)
        similarity = model.sparse.similarity
        self._word_vectors = WordVectors(model.read(WORD_VECTORS), similarity.function_words)
        self._lexicon = Lexicon(**safetensors.numpy.load(model.read(LEXICON))) if similarity.lexical else None
        self._lemmas = [tuple(sys.intern(word.lemma) for word in parse.words) for parse in model.parses]

    def __call__(self, queries: Sequence[Query]) -> list[tuple[Neighbours, bool]]:
        encoded = iter(
            self._language.encode(new, ENCODED)
            if (new := [q.parse for q in queries if not q.encoded])
            else []
        )
        given = [Instance(one.parse, one.encoded) if one.encoded else next(encoded) for one in queries]
        requests = [one.request for one in queries]
        fields = [values_of(request.fields, self._model.config.fields) for request in requests]
        instances, parses = self._projected(given, fields), [one.parse for one in queries]
        allowed = [self._model.allowed(request.argument) for request in requests]
        about = [self._model.labels.index(request.about) if request.about else None for request in requests]
        found, terms = self.kernel.neighbours_and_terms(instances, allowed, about)
        if self._model.task == "label":
            found = self._with_requests(parses, fields, found)
        found = list(map(self._with_words, found, instances, given, terms))
        if not self._language.head:  # a student's encoder is in another stage
            self._mark_kinship(parses, found)
        return [(neighbours, one.cut) for neighbours, one in zip(found, instances, strict=True)]

    def _with_words(
        self, found: Neighbours, instance: Instance, encoded: Instance, terms: Terms
    ) -> Neighbours:
        division = divide(instance, encoded, terms, self._lexicon)
        words, parts = carrying(division, instance.parse.text)
        akin = np.zeros(found.contributions.shape, bool)
        return found._replace(words=words, parts=parts, field_parts=division.fields, akin=akin)

    def _mark_kinship(self, parses: Sequence[Parse], found: Sequence[Neighbours]) -> None:
        """By each word's own vector from the encoder. Training draws together any two of one label."""
        pairs = [
            (own.akin, place, lemmas)
            for parse, own in zip(parses, found, strict=True)
            for place, lemmas in self._shown_pairs(parse, own)
        ]
        if not pairs:
            return
        distinct = list({lemmas: None for _, _, lemmas in pairs})
        vectors = self._language.encoder.static([[lemma for two in distinct for lemma in two]])[0]
        cosines = np.einsum("pd,pd->p", vectors[::2], vectors[1::2], dtype=np.float32)
        are_akin = dict(zip(distinct, (cosines >= AKIN).tolist(), strict=True))
        for akin, place, lemmas in pairs:
            akin[place] = are_akin[lemmas]

    def _shown_pairs(
        self, parse: Parse, found: Neighbours
    ) -> Iterator[tuple[tuple[int, int], tuple[str, str]]]:
        """The place and the lemmas of each pair of the tree kernel that has two words, and a shown one."""
        shown = {(k, start) for k, start, _ in found.words.tolist()}
        rows = zip(found.landmarks.tolist(), found.pairs.tolist(), found.contributions.tolist(), strict=True)
        for k, (number, pairs, contributions) in enumerate(rows):
            for p, (i, j) in enumerate(itertools.compress(pairs, contributions)):
                word, other = parse.words[i], self._lemmas[number][j]
                if (
                    word.lemma != other
                    and (k, word.start) in shown
                    and max(len(word.lemma), len(other)) < LONGEST
                ):
                    yield (k, p), (word.lemma, other)

    def _with_requests(
        self, parses: Sequence[Parse], fields: Sequence[Pairs], wholes: list[Neighbours]
    ) -> list[Neighbours]:
        requests = list(map(requests_in, parses))
        if not (parts := [part for own in requests for part in own]):
            return wholes
        instances = self.encode(parts, [own for own, its in zip(fields, requests, strict=True) for _ in its])
        found = self.kernel.neighbours(
            instances, [self._model.allowed(None)] * len(parts), [None] * len(parts)
        )
        return [
            whole._replace(requests=different_requests(whole, found[own], self.kernel.classes))
            if found[own]
            else whole
            for whole, own in zip(wholes, slices(requests), strict=True)
        ]

    def encode(self, parses: Sequence[Parse], fields: Sequence[Pairs] = ()) -> list[Instance]:
        encoded = self._language.encode(parses, ENCODED) if parses else []
        return self._projected(encoded, fields or [()] * len(parses))

    def _projected(self, encoded: Sequence[Instance], fields: Sequence[Pairs]) -> list[Instance]:
        """With the kernel's vectors. A student has given its words theirs already."""
        new = iter(self._word_vectors([one for one in encoded if "words" not in one.vectors]))
        instances = [
            with_fields(one if "words" in one.vectors else next(new), own, self._model.sparse.similarity)
            for one, own in zip(encoded, fields, strict=True)
        ]
        return list(map(self._lexicon.profiled, instances, encoded)) if self._lexicon else instances
