"""From a corpus of commands to a sparse model, whose landmarks are predicates and phrases."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import torch

from likewise.commands.parts import UNREACHABLE, labelled_candidates, unreachable
from likewise.commands.training.topics import Group, TopicNetwork, fit_topics, joined, steps_for
from likewise.commands.vectors import as_instances, inputs
from likewise.core.arrays import Arrays, Bools, Floats
from likewise.core.errors import LikewiseError
from likewise.core.messages import NONE
from likewise.core.progress import Progress
from likewise.data.example import Example, warn_of
from likewise.explanation.abstention import threshold
from likewise.model.config import SparseConfig
from likewise.model.files import NETWORK, WORD_VECTORS
from likewise.model.labels import is_none
from likewise.privacy.origins import text_key
from likewise.sparse.kernel import SparseKernel
from likewise.sparse.network import USUAL
from likewise.sparse.training.calibration import Votes, fit_smoothing, votes_of
from likewise.sparse.training.neighbourhoods import SAMPLE, principal_directions
from likewise.sparse.training.vote import Smoothing, Voting
from likewise.text.instance import Instance
from likewise.training.corpus import Corpus
from likewise.training.learned import Learned
from likewise.training.sampling import split_folds

FOLDS, HELD_OUT = 5, 100  # as many folds are held out as make up so many commands


class Asked(NamedTuple):
    """A command's words as predicates, or the phrases for one of its frames."""

    command: int
    sentence: Instance
    examples: list[Example]
    group: Group


@dataclass(frozen=True)
class LearnedCommands(Learned):
    network: TopicNetwork
    voting: Voting
    basis: Floats
    example: Group

    def networks(self) -> dict[str, bytes]:
        return {WORD_VECTORS: self.network.to_onnx(self.example), NETWORK: self.voting.to_onnx()}

    def weights(self) -> Arrays:
        return {"basis": self.basis.astype(np.float16)}


def learn_commands(
    corpus: Corpus, config: SparseConfig, seed: int, progress: Progress, threads: int
) -> LearnedCommands:
    """Trained once without each held-out fold, to calibrate, and then on all the commands."""
    own = config.commands
    corpus, rng = corpus.as_stored(config), np.random.default_rng(seed)
    asked, classes = _asked(corpus)
    directions = principal_directions(corpus.instances[:SAMPLE], own.dimensions)
    if not (quotable := _quotable(corpus)):
        raise LikewiseError("No command may be quoted, but a model needs examples to quote, its landmarks.")
    seen = {example.label for one in asked if one.command in quotable for example in one.examples}
    if NONE not in seen or all(map(is_none, seen)):
        raise LikewiseError("The examples that may be quoted need a predicate, and a word that is none.")
    pairs = zip(corpus.examples, corpus.instances, strict=True)
    warn_of([example.place for example, one in pairs if unreachable(example, one.parse)], UNREACHABLE)
    folds = split_folds(corpus.texts, FOLDS, rng)[: -(-HELD_OUT * FOLDS // len(corpus.labels))]
    held = [set(fold) for fold in folds if fold and quotable - set(fold)]

    def fit(fold: set[int], on_step: Callable[[], None]) -> tuple[TopicNetwork, Corpus, SparseKernel]:
        train = [one for one in asked if one.command not in fold]
        network = fit_topics([one.group for one in train], directions, classes, own, seed, on_step)
        landmarks = _embedded(corpus, network, [one for one in train if one.command in quotable], own.rivals)
        matrix = landmarks.label_matrix(sorted(set(landmarks.labels)), config)
        return network, landmarks, SparseKernel.compile(config, (), landmarks.instances, matrix)

    steps = sum(steps_for(sum(one.command not in fold for one in asked), own) for fold in (*held, set()))
    with progress.step("Frames and roles", steps) as advance:
        tick, trials = partial(advance, 1), []
        for fold in held:
            network, landmarks, kernel = fit(fold, tick)
            unseen = _embedded(corpus, network, [one for one in asked if one.command in fold])
            trials.append(_trial(unseen, sorted(set(landmarks.labels)), kernel, config))
        network, landmarks, kernel = fit(set(), tick)
    smoothing, lowest = _confidence(trials, config)
    usual = landmarks.subset(rng.permutation(len(landmarks.labels))[:USUAL])
    return LearnedCommands(
        labels=sorted(set(landmarks.labels)),
        frames=None,
        landmarks=landmarks,
        config=config,
        epochs=own.epochs,
        references=kernel(usual.instances).mean(axis=0, keepdims=True),
        threshold=lowest,
        dev_accuracy=None,
        network=network,
        voting=Voting(config, smoothing),
        basis=kernel.arrays["basis"],
        example=asked[0].group,
    )


def _asked(corpus: Corpus) -> tuple[list[Asked], list[str]]:
    """Also the network's classes. A role is one class whatever its frame, so that frames share examples."""
    asked, classes = [], dict[str, int]()
    for i, (command, sentence) in enumerate(zip(corpus.examples, corpus.instances, strict=True)):
        for examples in labelled_candidates(command, sentence.parse):
            names = ("".join(one.label.rpartition(".")[1:]) for one in examples)
            numbers = np.array([classes.setdefault(name, len(classes)) for name in names])
            given = inputs(sentence, [one.argument for one in examples if one.argument])
            asked.append(Asked(i, sentence, examples, Group(given, numbers)))
    return asked, list(classes)


def _quotable(corpus: Corpus) -> set[int]:
    """Of commands with one text, only the last."""
    return set({text_key(one.text): i for i, one in enumerate(corpus.examples) if one.quotable}.values())


@torch.no_grad()
def _embedded(
    corpus: Corpus, network: TopicNetwork, asked: Sequence[Asked], rivals: int | None = None
) -> Corpus:
    """With `rivals`, only so many of each group's nones are kept: those that are least clearly none."""
    found = corpus.subset([])
    for _, sentence, examples, group in asked:
        words, topics = network(**joined([group]))
        candidates = [one.argument for one in examples if one.argument]
        instances = as_instances(sentence, candidates, words.numpy(), topics.numpy())
        clearness = network.logits(topics).log_softmax(dim=1)[range(len(examples)), group.classes].tolist()
        nones = sorted((i for i, one in enumerate(examples) if is_none(one.label)), key=clearness.__getitem__)
        for i in sorted(set(range(len(examples))).difference(nones[rivals:] if rivals else ())):
            found.examples.append(examples[i])
            found.instances.append(instances[i])
            found.labels.append(examples[i].label)
    return found


class Trial(NamedTuple):
    """The held-out candidates, but for those that are none and were unanimously taken for none."""

    votes: Votes
    correct: Bools
    texts: list[str | None]  # None where the vote shows no doubt


def _trial(unseen: Corpus, labels: list[str], kernel: SparseKernel, config: SparseConfig) -> Trial:
    allowed = unseen.allowed(labels, None, config)
    unseen = unseen.subset(np.flatnonzero(known := allowed.any(axis=1)))  # a frame may be held out whole
    votes, _ = votes_of(unseen.instances, allowed[known], kernel, config)
    decided = [labels[i] for i in votes.classes]
    correct = np.equal(decided, unseen.labels)
    contends = ~np.array([*map(is_none, decided)], bool) | (votes.shares[:, 1] > 0).numpy()
    kept, texts = np.flatnonzero(contends | ~correct), unseen.texts
    own = Votes(*(part[kept] for part in votes._replace(scores=votes.shares)))  # folds differ in their labels
    return Trial(own, correct[kept], [texts[i] if contends[i] else None for i in kept])


def _confidence(trials: Sequence[Trial], config: SparseConfig) -> tuple[Smoothing, float]:
    """The smoothing, and the confidence below which a candidate makes its command abstain."""
    if not (texts := [text for trial in trials for text in trial.texts]):
        return Smoothing(), 0
    votes = Votes(*map(torch.cat, zip(*(trial.votes for trial in trials), strict=True)))
    smoothing = fit_smoothing(votes, torch.from_numpy(np.concatenate([trial.correct for trial in trials])))
    least = dict[str, float]()
    for text, confidence in zip(texts, votes.confidences(smoothing).tolist(), strict=True):
        if text:
            least[text] = min(confidence, least.get(text, 1))
    return smoothing, threshold(list(least.values()), config.abstain or 0)
