"""Unlabelled texts in training. They shape the similarity, and nothing of them is stored."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from likewise.core.arrays import Ints
from likewise.core.errors import LikewiseError
from likewise.core.progress import Progress
from likewise.data.example import Example
from likewise.data.reading import Reading
from likewise.data.unlabelled import Unlabelled, for_unlabelled, read_unlabelled
from likewise.labelling.guesses import Guesser, Known, are_near
from likewise.model.config import Config
from likewise.model.store import Store
from likewise.privacy.ledger import Forgotten
from likewise.privacy.origins import text_key
from likewise.sparse.kernel import sentences_of
from likewise.training.corpus import Corpus

MOST_TEXTS, MOST_WORDS = 20_000, 300_000  # of a larger pile, a sample is learned from
FEWEST = 20
DOUBTFUL = 0.2  # the share of each label's guesses that is not learned from


def read_pile(given: Unlabelled, reading: Reading, config: Config, store: Store | None) -> list[str]:
    if config.kind != "sparse" or config.task != "label" or config.student or config.fine_tuning:
        raise LikewiseError(
            "Only the preset `sparse` learns from unlabelled texts, and only for one label a text."
        )
    forgotten = store.forgotten() if store else Forgotten()
    texts = read_unlabelled(given, for_unlabelled(given, reading))
    return [one.text for one in texts if not forgotten.bars(one.text, one.id)]


def with_pile(corpus: Corpus, texts: Sequence[str], config: Config, seed: int, progress: Progress) -> Corpus:
    labelled = set(map(text_key, corpus.texts))
    distinct = [text for key, text in {text_key(one): one for one in texts}.items() if key not in labelled]
    if len(distinct) < FEWEST:
        raise LikewiseError(f"Only {len(distinct)} of the unlabelled texts are new. Give at least {FEWEST}.")
    drawn = [distinct[i] for i in np.random.default_rng(seed).permutation(len(distinct))[:MOST_TEXTS]]
    words = np.cumsum([min(len(text.split()), config.messages.parsed_tokens) for text in drawn])
    drawn = drawn[: words.searchsorted(MOST_WORDS)]
    sampled = f", of which {len(drawn):,} are learned from" * (len(drawn) < len(distinct))
    progress.say(f"{len(distinct):,} different unlabelled texts{sampled}. None is stored or quoted.")
    # As private ones, so that the cache keeps nothing of them either.
    examples = [Example(text, ("",), "an unlabelled text", fine_label="-", quotable=False) for text in drawn]
    return replace(corpus, pile=corpus.parsed(examples, config, progress).encoded(config, progress).instances)


class Guesses:
    def __init__(self, corpus: Corpus, labels: list[str]) -> None:
        is_example = np.array([one.kind == "example" for one in corpus.examples])
        vectors, self._pile = (
            sentences_of(own).astype(np.float32) for own in (corpus.instances, corpus.pile)
        )
        self._known = Known(vectors, corpus.classes(labels), is_example)
        self._guesser = Guesser(self._known, self._pile)

    def __call__(self, without: Sequence[int]) -> tuple[Ints, Ints]:
        """The classes of the pile's texts, and the positions of those that are sure enough to learn from.

        Learning from a text that fits no label would teach the model to route such texts.
        """
        probabilities = self._guesser(without)
        classes, sureness = probabilities.argmax(axis=1), probabilities.max(axis=1)
        is_sure = are_near(self._known.without(without), self._pile, classes)
        for label in np.unique(classes):
            own = np.flatnonzero(classes == label)
            is_sure[own[np.argsort(sureness[own])[: int(DOUBTFUL * len(own))]]] = False
        return classes, np.flatnonzero(is_sure)
