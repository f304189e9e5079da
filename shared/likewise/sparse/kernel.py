"""The sparse network's kernel: a text meets a shortlist of the landmarks, and the nearest become active."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from likewise.core.arrays import Arrays, Bools, Floats, Ints, slices, unit
from likewise.kernels.config import SimilarityConfig
from likewise.kernels.vectors import linear_kernel
from likewise.model.config import SparseConfig
from likewise.sparse.centres import Centres, margins
from likewise.sparse.domain import belonging, fit_domain
from likewise.sparse.fields import features_of, reliance, shared_features
from likewise.sparse.payloads import UNSET, Neighbours
from likewise.sparse.search import shortlist
from likewise.sparse.search.cover import find_cover
from likewise.sparse.search.neighbours import (
    NEVER,
    NOT_ASKED,
    Found,
    Texts,
    find_neighbours,
    kernel_values,
)
from likewise.sparse.search.word_trees import WordTrees, compile_word_trees
from likewise.text.instance import Instance

CHUNK = 64  # texts whose features, or scores against every landmark, are held at once


def as_texts(instances: Sequence[Instance], config: SimilarityConfig, frames: Sequence[str]) -> Texts:
    """The instances have learned "words" vectors, and their topic as "sentence"."""
    parses, words = [one.parse for one in instances], [one.vectors["words"] for one in instances]
    trees = compile_word_trees(parses, words, config.lam, config.mu)
    return _texts(trees, topics(instances, config, frames), features_of(instances), config)


def _texts(trees: WordTrees, topics: Floats, fields: Ints, config: SimilarityConfig) -> Texts:
    return Texts(
        trees, topics, np.float32(config.weights[0]), fields, np.array(config.field_weights, np.float32)
    )


def topics(instances: Sequence[Instance], config: SimilarityConfig, frames: Sequence[str]) -> Floats:
    _, topic, frame, lexical = np.sqrt(config.weights, dtype=np.float32)
    own = [one.parse.argument and one.parse.argument.frame for one in instances]
    same_frame = np.array([[mine == name for name in frames] for mine in own], np.float32)
    profiles = (
        [lexical * unit(np.concatenate([one.vectors["profile"] for one in instances]))] if lexical else []
    )
    return np.hstack([topic * sentences_of(instances), frame * same_frame, *profiles])


def sentences_of(instances: Sequence[Instance]) -> Floats:
    return unit(np.concatenate([one.vectors["sentence"] for one in instances]))


def fit_basis(landmarks: Texts) -> Floats:
    sample = np.random.default_rng(0).permutation(len(landmarks.topics))[: shortlist.BASIS_SAMPLE]
    return shortlist.principal_directions(shortlist.features(landmarks, sample))


class Terms(NamedTuple):
    """Of a text and some landmarks. All are weighted as in the kernel."""

    trees: Floats  # [landmarks, words]: each word's part of the tree kernel
    topics: Floats  # [landmarks, size]
    profiles: Floats  # [landmarks, labels + 1], if there is a lexical term


class SparseKernel:
    """A weighted sum: the normalised SPTK, cosines of topics and profiles, and equal frames and fields."""

    def __init__(self, config: SparseConfig, frames: Sequence[str], arrays: Arrays) -> None:
        self.arrays = arrays  # all that was compiled, for a cache to keep
        self._config, self._frames, self._task = config.similarity, frames, config.task
        self._multilabel, self._nystrom = config.task == "labels", np.array(config.nystrom.both)
        trees = WordTrees(*(arrays[name] for name in WordTrees._fields))
        self._landmarks = _texts(trees, arrays["topics"], arrays["fields"], self._config)
        self.label_matrix, self._basis, self._keys = arrays["labels"], arrays["basis"], arrays["keys"]
        self.classes = self.label_matrix.argmax(axis=1)
        self._centres = Centres(*map(arrays.__getitem__, Centres._fields)) if "centres" in arrays else None

    @classmethod
    def compile(
        cls,
        config: SparseConfig,
        frames: Sequence[str],
        landmarks: Sequence[Instance],
        label_matrix: Bools,
        basis: Floats | None = None,
        earlier: Iterable[Self] = (),
        everyday: Floats | None = None,
    ) -> Self:
        """Without the `basis` of the shortlist's keys, one is fitted to the landmarks.

        The keys are most of the work, so those that an `earlier` version has are taken from it.
        `everyday` holds the sentence vectors of texts about other things.
        """
        texts, count = as_texts(landmarks, config.similarity, frames), len(landmarks)
        basis = (fit_basis(texts) if basis is None else basis).astype(np.float32)
        keys = np.empty((count, len(basis)), np.float32)
        kin = next((one for one in earlier if one.has_keys_for(config.similarity, basis)), None)
        missing = kin.copy_keys(texts, keys) if kin else np.arange(count)
        for part in (missing[chunk] for chunk in _chunks(len(missing))):
            keys[part] = shortlist.keys(shortlist.features(texts, part), basis)
        arrays = {
            "topics": texts.topics,
            "fields": texts.fields,
            "labels": label_matrix,
            "basis": basis,
            "keys": keys,
        }
        sentences = sentences_of(landmarks)
        if config.task in ("label", "roles"):
            arrays |= Centres.of(sentences, label_matrix)._asdict()
        if texts.fields.size:
            arrays["reliance"] = reliance(texts.fields, label_matrix.argmax(axis=1), config.similarity)
            arrays["shared"] = shared_features(texts.fields)
        if everyday is not None:
            arrays["domain"] = fit_domain(sentences, everyday.astype(np.float32))
        return cls(config, frames, texts.trees._asdict() | arrays)

    def has_keys_for(self, config: SimilarityConfig, basis: Floats) -> bool:
        return config == self._config and np.array_equal(basis, self._basis)

    def copy_keys(self, texts: Texts, keys: Floats) -> Ints:
        """Fill in the `keys` of those texts that are landmarks here, and return the others' positions."""
        own = {digest: i for i, digest in enumerate(shortlist.digests(self._landmarks))}
        found = np.array([own.get(digest, -1) for digest in shortlist.digests(texts)])
        keys[found >= 0] = self._keys[found[found >= 0]]
        return np.flatnonzero(found < 0)

    def neighbours(
        self, instances: Sequence[Instance], allowed: Sequence[Bools], about: Sequence[int | None]
    ) -> list[Neighbours]:
        """For each text, `allowed` [classes] are the classes that it may get, and `about` one to look for."""
        return self._compare(instances, allowed, about)[0]

    def neighbours_and_terms(
        self, instances: Sequence[Instance], allowed: Sequence[Bools], about: Sequence[int | None]
    ) -> tuple[list[Neighbours], list[Terms]]:
        """With what dividing each text's similarities among its words needs."""
        found, trees = self._compare(instances, allowed, about)
        _, topic, _, lexical = self._config.weights
        size, listed = instances[0].vectors["sentence"].shape[1], [one.landmarks for one in found]
        theirs = self._landmarks.topics[np.concatenate(listed)]
        topics, profiles = topic**0.5 * theirs[:, :size], lexical**0.5 * theirs[:, size + len(self._frames) :]
        rows = zip(trees, slices(listed), strict=True)
        return found, [Terms(own, topics[part], profiles[part]) for own, part in rows]

    def _compare(
        self, instances: Sequence[Instance], allowed: Sequence[Bools], about: Sequence[int | None]
    ) -> tuple[list[Neighbours], list[Floats]]:
        texts, neighbours, trees = as_texts(instances, self._config, self._frames), [], []
        asked = np.array([NOT_ASKED if one is None else one for one in about])
        sentences, masks = sentences_of(instances), np.stack(allowed)
        for part in _chunks(len(instances)):
            scores = linear_kernel(shortlist.keys(shortlist.features(texts, part), self._basis), self._keys)
            found = self._search(texts, part, scores, masks[part], asked[part])
            active = [landmarks[: len(gram)] for landmarks, _, gram, *_ in found]
            signs = self._signs(sentences[part], masks[part], active)
            for one, rows, fields in zip(found, slices(active), texts.fields[part], strict=True):
                own = {name: values[rows] for name, values in signs.items()}
                neighbours.append(Neighbours(*one[:5], **own, lack=self._lack(one[0], fields)))
                trees.append(one[5])
        return neighbours, trees

    def _signs(self, sentences: Floats, allowed: Bools, active: Sequence[Ints]) -> Arrays:
        """Some fields of Neighbours, for the active landmarks of all these texts, one after another."""
        if self._task == "commands":  # whose topics are learned
            return {}
        landmarks, owners = np.concatenate(active), np.arange(len(active)).repeat([*map(len, active)])
        own, theirs = sentences[owners], unit(self._landmarks.topics[landmarks, : sentences.shape[1]])
        signs: Arrays = {"closeness": (theirs * own).sum(axis=1)}
        if "domain" in self.arrays:
            signs["belonging"] = belonging(self.arrays["domain"], own, theirs)
        if self._centres:
            by_label = margins(self._centres.cosines(sentences), allowed)
            signs["margins"] = by_label[owners, self.classes[landmarks]]
        return signs

    def _lack(self, landmarks: Ints, fields: Ints) -> Floats:
        """A value that is rare or unseen is as good as missing."""
        if not fields.size:
            return UNSET
        is_lacking = np.isin(fields, self.arrays["shared"], invert=True)
        lack: Floats = (self.arrays["reliance"][landmarks] * is_lacking).sum(axis=1)
        return lack

    def peers(self, landmarks: Ints, allowed: Bools) -> list[Neighbours]:
        """The neighbours of these landmarks among the others. `allowed` is [landmarks, classes]."""
        found = []
        for part in _chunks(len(landmarks)):
            own = landmarks[part]
            scores = linear_kernel(self._keys[own], self._keys)
            scores[range(len(own)), own] = NEVER
            found += self._search(self._landmarks, own, scores, allowed[part], np.full(len(own), NOT_ASKED))
        return [Neighbours(*one[:5]) for one in found]

    def _search(self, texts: Texts, which: Ints, scores: Floats, allowed: Bools, asked: Ints) -> list[Found]:
        for n in np.flatnonzero(~allowed.all(axis=1)):
            # In cross-validation all the landmarks of a rare frame may be held out. Then any must do.
            if (eligible := self._having_only(allowed[n]) & (scores[n] > NEVER)).any():
                scores[n, ~eligible] = NEVER
        given = texts, which, scores, asked, self._landmarks
        size = min(self._config.shortlist, scores.shape[1])
        if self._multilabel:
            return find_cover(*given, self.label_matrix, size, self._nystrom)
        return find_neighbours(*given, self.classes, size)

    def _having_only(self, labels: Bools) -> Bools:
        """[landmarks]"""
        return np.asarray(
            ~self.label_matrix[:, ~labels].any(axis=1) if self._multilabel else labels[self.classes]
        )

    def __call__(self, instances: Sequence[Instance]) -> Floats:
        """Against every landmark, which no decision needs: float32 [instances, landmarks]."""
        return kernel_values(as_texts(instances, self._config, self._frames), self._landmarks)


def _chunks(count: int) -> Iterator[Ints]:
    return (np.arange(start, min(start + CHUNK, count)) for start in range(0, count, CHUNK))
