"""From a corpus to a sparse model."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import safetensors.numpy

from likewise.core.arrays import Arrays, Bools, Floats, Ints, unit
from likewise.core.progress import Progress
from likewise.data.parents import by_label
from likewise.model.calibration import Signs
from likewise.model.config import SparseConfig
from likewise.model.files import LEXICON, NETWORK, WORD_VECTORS
from likewise.model.selection import quotable_as_labelled
from likewise.privacy.origins import text_key
from likewise.sparse.fields import with_fields
from likewise.sparse.kernel import SparseKernel
from likewise.sparse.lexicon import Lexicon
from likewise.sparse.network import USUAL
from likewise.sparse.parents import Parents
from likewise.sparse.payloads import Vote
from likewise.sparse.training.calibration import Held, fit_confidence, hold_out, prior_for
from likewise.sparse.training.fields import weighed
from likewise.sparse.training.folds import held_out, left_out_labels
from likewise.sparse.training.lexicons import lexicon_fitter
from likewise.sparse.training.neighbourhoods import BATCH, Examples, fit_word_vectors, settled, steps_for
from likewise.sparse.training.vote import Smoothing, Voting
from likewise.sparse.training.word_vectors import WordVectorNetwork
from likewise.text.instance import Instance
from likewise.training.corpus import Corpus
from likewise.training.everyday import everyday_vectors
from likewise.training.gibberish import nonsense
from likewise.training.learned import Learned
from likewise.training.pile import Guesses
from likewise.training.sampling import draw_landmarks

LABELLED = 0.25  # how much the labelled examples are learned from, beside a pile


@dataclass(frozen=True)
class Voters:
    """Landmarks under one set of word vectors."""

    config: SparseConfig
    word_vectors: WordVectorNetwork
    lexicon: Lexicon | None
    kernel: SparseKernel
    labels: list[str]
    parents: Parents

    def project(self, instances: Sequence[Instance]) -> list[Instance]:
        return _project(instances, self.config, self.word_vectors, self.lexicon)

    def hold_out(self, fold: Corpus, truth: Bools, allowed: Bools, masked: bool) -> Held:
        def judge_parent(position: int, vote: Vote, label: int) -> tuple[Signs, bool] | None:
            if not ((group := self.parents.of(vote, self.labels[label])) and group.signs):
                return None
            return group.signs, group.name in dict(fold.examples[position].parents).values()

        given = truth, allowed, self.kernel, self.config, masked, judge_parent
        held = hold_out(self.project(fold.instances), *given)
        if (similarity := self.config.similarity).field_weights:  # a request may lack them
            bare = hold_out(
                self.project([with_fields(one, (), similarity) for one in fold.instances]), *given
            )
            held = held._replace(
                trials=held.trials + bare.trials, parent_trials=held.parent_trials + bare.parent_trials
            )
        return held


@dataclass(frozen=True)
class LearnedSparse(Learned):
    voters: Voters
    smoothing: Smoothing
    example: Instance  # as the encoder gives it
    everyday: Floats | None

    def networks(self) -> dict[str, bytes]:
        voting = Voting(self.voters.config, self.smoothing)
        files = {WORD_VECTORS: self.voters.word_vectors.to_onnx(self.example), NETWORK: voting.to_onnx()}
        lexicon = self.voters.lexicon
        return files | ({LEXICON: safetensors.numpy.save(lexicon._asdict())} if lexicon else {})

    def weights(self) -> Arrays:
        basis = {"basis": self.voters.kernel.arrays["basis"].astype(np.float16)}
        return basis if self.everyday is None else basis | {"everyday": self.everyday}


def learn_sparse(
    corpus: Corpus, config: SparseConfig, seed: int, progress: Progress, threads: int
) -> LearnedSparse:
    """Trained once without each held-out fold, to calibrate, and then on all the examples."""
    corpus, config = weighed(corpus, config, seed)
    labels, frames, count = corpus.all_labels(config), corpus.frames(), len(corpus.labels)
    size = count + len(corpus.pile)
    config = config.model_copy(update={"word_vectors": settled(config.word_vectors, size)})
    rng, everyone = np.random.default_rng(seed), np.arange(count)
    chosen = np.sort(draw_landmarks(corpus, quotable_as_labelled(corpus.examples, config), config, rng, seed))
    tuning = bool(config.fine_tuning or config.student)
    folds = [fold for fold in held_out(corpus, tuning, rng) if not np.isin(chosen, fold).all()]
    if tuning:  # without the held-out examples, which must stay fit to calibrate on
        seen = np.setdiff1d(everyone, folds[0] if folds else []).tolist()
        corpus = corpus.fine_tuned(seen, config, seed, progress, threads)
    landmarks = _with_fields(corpus.subset(chosen).as_stored(config), config)
    corpus = _with_fields(corpus, config)
    label_matrix, allowed = corpus.label_matrix(labels, config), corpus.allowed(labels, frames, config)
    # With one text a label there is nothing to draw together, and gibberish alone would shape the vectors.
    lonely = len(set(map(text_key, corpus.texts))) <= len(set(corpus.labels)) and not corpus.pile
    guesses = Guesses(corpus, labels) if corpus.pile else None
    gibberish = nonsense(0 if frames or lonely else config.gibberish, seed, config, corpus)
    examples = _examples(corpus, gibberish, labels, config)
    lexicon_of, everyday = (
        lexicon_fitter(corpus, landmarks, label_matrix, config),
        everyday_vectors(config, corpus),
    )

    def fit(fold: list[int], on_step: Callable[[], None]) -> tuple[Voters, Corpus]:
        own = landmarks.subset(voting := np.flatnonzero(np.isin(chosen, fold, invert=True)))
        # Only the landmarks' pieces, so that the stored table betrays nothing that may not be quoted.
        pieces = np.unique(np.concatenate([one.vectors["pieces"] for one in own.instances]))
        learned, train = _to_learn(examples, fold, count, guesses)
        network = fit_word_vectors(learned, train, pieces[pieces >= 0], config.word_vectors, seed, on_step)
        lexicon = lexicon_of(np.setdiff1d(everyone, fold), voting)
        own = replace(own, instances=_project(own.instances, config, network, lexicon))
        matrix = own.label_matrix(labels, config)
        kernel = SparseKernel.compile(config, sorted(frames or ()), own.instances, matrix, everyday=everyday)
        parents = Parents([one.parents for one in own.examples])
        return Voters(config, network, lexicon, kernel, labels, parents), own

    groups = (
        left_out_labels(corpus, np.random.default_rng(seed))
        if config.task == "label" and not (lonely or guesses)
        else []
    )
    steps = [
        steps_for(len(examples.instances) - len(fold), config.word_vectors) for fold in (*folds, *groups, [])
    ]
    with progress.step("Word vectors", sum(steps)) as advance:
        tick = partial(advance, 1)
        parts = [
            fit(fold, tick)[0].hold_out(corpus.subset(fold), label_matrix[fold], allowed[fold], not groups)
            for fold in (*folds, *groups)
        ]
        voters, stored = fit([], tick)
    prior = prior_for(corpus, config, has_domain=everyday is not None)
    fitted = fit_confidence(parts[: len(folds)], parts[len(folds) :], config, size, prior)
    return LearnedSparse(
        labels=labels,
        frames=frames,
        landmarks=stored,
        config=config,
        epochs=math.ceil(steps[-1] / math.ceil(len(examples.instances) / BATCH)),
        references=_references(corpus, voters, chosen, rng),
        threshold=fitted.lowest_support,
        calibration=fitted.calibration,
        label_threshold=fitted.label_threshold,
        dev_accuracy=fitted.accuracy,
        voters=voters,
        smoothing=fitted.smoothing,
        example=corpus.instances[0],
        everyday=everyday,
    )


def _with_fields(corpus: Corpus, config: SparseConfig) -> Corpus:
    pairs = zip(corpus.instances, corpus.examples, strict=True)
    return replace(
        corpus, instances=[with_fields(one, own.as_stored.fields, config.similarity) for one, own in pairs]
    )


def _project(
    instances: Sequence[Instance], config: SparseConfig, network: WordVectorNetwork, lexicon: Lexicon | None
) -> list[Instance]:
    """From the encoder's vectors to the kernel's."""
    projected = network.apply_to(instances, config.similarity.function_words)
    return list(map(lexicon.profiled, projected, instances)) if lexicon else projected


def _to_learn(
    examples: Examples, fold: list[int], count: int, guesses: Guesses | None
) -> tuple[Examples, Ints]:
    """The examples with the pile's classes, and those to learn from. The first `count` have labels."""
    if not guesses:
        return examples, np.setdiff1d(np.arange(len(examples.instances)), fold)
    classes, sure = guesses(fold)
    first, labelled = len(examples.instances) - len(classes), np.setdiff1d(np.arange(count), fold)
    # The landmarks must end up amid their guesses, so they are seen far more often than a guess.
    repeats = max(1, round(LABELLED * len(sure) / len(labelled)))
    train = np.concatenate([labelled.repeat(repeats), np.arange(count, first), first + sure])
    return examples.with_last(classes), train


def _examples(corpus: Corpus, gibberish: Corpus, labels: list[str], config: SparseConfig) -> Examples:
    """Gibberish is taught as a class of its own. It has no landmarks, so such texts end up far from all."""
    both = corpus + gibberish
    classes: Ints | Floats
    if config.task == "labels":  # a column for having no label, and one for gibberish
        marks = np.pad(corpus.label_matrix(labels, config), ((0, len(gibberish.labels)), (0, 2)))
        marks[len(corpus.labels) :, -1] = True
        marks[:, -2] = ~marks.any(axis=1)
        classes = unit(marks.astype(np.float32))
    else:
        classes = np.pad(corpus.classes(labels), (0, len(gibberish.labels)), constant_values=len(labels))
        # A name that stands under several parents is a class under each.
        parents = by_label(one.parents for one in corpus.examples)
        for i, one in enumerate(corpus.examples):
            classes[i] += sum((len(labels) + 1) * parents[label].index(own) for label, own in one.parents)
    texts = np.unique(np.array([*map(text_key, both.texts)], object), return_inverse=True)[1]
    instances = [*map(_in_focus, both.instances), *corpus.pile]
    if corpus.pile:  # whose classes are guessed anew for each fold
        classes = np.pad(classes.astype(int), (0, len(corpus.pile)))
        texts = np.append(texts, len(texts) + np.arange(len(corpus.pile)))
    # Without the lexical term, which fits its own examples so well that nothing would be left to learn.
    similarity = config.similarity.model_copy(update={"lexical": 0, "fields": {}})
    return Examples.of(instances, classes, texts, similarity, sorted(corpus.frames() or ()))


def _in_focus(instance: Instance) -> Instance:
    """With only the words that the tree kernel sees."""
    if not (parse := instance.parse).argument:
        return instance
    focus = parse.focus()
    vectors = instance.vectors | {kind: instance.vectors[kind][focus] for kind in ("contextual", "pieces")}
    return Instance(replace(parse, words=tuple(parse.words[i] for i in focus)), vectors)


def _references(corpus: Corpus, voters: Voters, landmarks: Ints, rng: np.random.Generator) -> Floats:
    """The usual kernel values, over a sample: a row for each frame in order, or one for all examples."""
    rows = []
    for members in corpus.by_frame():
        sample = rng.permutation(np.flatnonzero(members))[:USUAL]
        values = voters.kernel(voters.project(corpus.subset(sample).instances))
        # A landmark's likeness to itself is no part of what is usual.
        rows.append(values.mean(axis=0, where=(sample[:, None] != landmarks) | (len(sample) == 1)))
    return np.array(rows, np.float32)
