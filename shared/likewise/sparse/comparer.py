"""From a parsed text to its neighbours among a sparse model's landmarks."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import safetensors.numpy

from likewise.core.arrays import Arrays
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
        instances = list(map(self._projected, given, fields))
        allowed = [self._model.allowed(request.argument) for request in requests]
        about = [self._model.labels.index(request.about) if request.about else None for request in requests]
        found = self.kernel.neighbours(instances, allowed, about)
        if self._model.task == "label":
            found = list(map(self._with_requests, (one.parse for one in queries), fields, found))
        found = list(map(self._with_words, found, instances, given, self.kernel.terms(instances, found)))
        found = self._with_kinship([one.parse for one in queries], found)
        return [(neighbours, one.cut) for neighbours, one in zip(found, instances, strict=True)]

    def _with_words(
        self, found: Neighbours, instance: Instance, encoded: Instance, terms: Terms
    ) -> Neighbours:
        words, parts = carrying(
            division := divide(instance, encoded, terms, self._lexicon), instance.parse.text
        )
        return found._replace(words=words, parts=parts, field_parts=division.fields)

    def _with_kinship(self, parses: Sequence[Parse], found: Sequence[Neighbours]) -> list[Neighbours]:
        """By each word's own vector from the encoder. Training draws together any two of one label."""
        pairs = [[*self._shown_pairs(parse, own)] for parse, own in zip(parses, found, strict=True)]
        lemmas = [lemma for own in pairs for _, two in own for lemma in two]
        vectors = (
            self._language.encoder.static([lemmas])[0].astype(np.float32) if lemmas else np.empty((0, 0))
        )
        cosines, results = iter((vectors[::2] * vectors[1::2]).sum(axis=1).tolist()), []
        for one, own in zip(found, pairs, strict=True):
            akin = np.zeros(one.contributions.shape, bool)
            for place, _ in own:
                akin[place] = next(cosines) >= AKIN
            results.append(one._replace(akin=akin))
        return results

    def _shown_pairs(
        self, parse: Parse, found: Neighbours
    ) -> Iterator[tuple[tuple[int, int], tuple[str, str]]]:
        """The place and the lemmas of each pair of the tree kernel that has two words, and a shown one."""
        if self._language.head:  # a student's encoder is in another stage
            return
        shown, pairs = {(k, start) for k, start, _ in found.words.tolist()}, found.pairs.tolist()
        for k, p in np.argwhere(found.contributions).tolist():
            word, other = parse.words[pairs[k][p][0]], self._lemmas[found.landmarks[k]][pairs[k][p][1]]
            if (
                (k, word.start) in shown
                and word.lemma != other
                and max(len(word.lemma), len(other)) < LONGEST
            ):
                yield (k, p), (word.lemma, other)

    def _with_requests(self, parse: Parse, fields: Pairs, whole: Neighbours) -> Neighbours:
        if not (parts := requests_in(parse)):
            return whole
        allowed = [self._model.allowed(None)] * len(parts)
        found = self.kernel.neighbours(
            self.encode(parts, [fields] * len(parts)), allowed, [None] * len(parts)
        )
        return whole._replace(requests=different_requests(whole, found, self.kernel.classes))

    def encode(self, parses: Sequence[Parse], fields: Sequence[Pairs] = ()) -> list[Instance]:
        encoded = self._language.encode(parses, ENCODED) if parses else []
        return list(map(self._projected, encoded, fields or [()] * len(parses)))

    def _projected(self, encoded: Instance, fields: Pairs) -> Instance:
        """With the kernel's vectors. A student has given its words theirs already."""
        instance = encoded if "words" in encoded.vectors else self._word_vectors(encoded)
        instance = with_fields(instance, fields, self._model.sparse.similarity)
        return self._lexicon.profiled(instance, encoded) if self._lexicon else instance
