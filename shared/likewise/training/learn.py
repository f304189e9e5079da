"""From a corpus to landmarks and a trained network."""

from dataclasses import dataclass

import numpy as np

from likewise.arrays import Floats, Ints, softmax
from likewise.errors import LikewiseError, Refusal
from likewise.kernels.landmarks import LandmarkKernel
from likewise.model.config import Config
from likewise.model.labels import allowed
from likewise.network.nystrom import nystrom_matrix
from likewise.network.support import support, threshold
from likewise.progress import Progress
from likewise.training.calibration import best_temperature
from likewise.training.corpus import Corpus
from likewise.training.fine_tuning import fine_tune
from likewise.training.gibberish import gibberish
from likewise.training.kda import NO_CLASS, Fit, Split, fit, refit
from likewise.training.sampling import draw_landmarks, split_dev
from likewise.vectors.encoder import Encoder


@dataclass(frozen=True)
class Learned:
    labels: list[str]
    frames: dict[str, list[str]] | None
    encoder: Encoder | None  # only if it was fine-tuned
    landmarks: Corpus
    kernel: LandmarkKernel
    config: Config  # with the network's settings that won the grid search
    fit: Fit
    reference: Floats  # [landmarks]: the mean kernel values of the examples
    threshold: float
    dev_accuracy: float | None

    def predict(self, corpus: Corpus) -> list[str]:
        if self.encoder:
            corpus = corpus.encoded(self.config, Progress(shown=False), self.encoder)
        logits = self.fit.kda.weights().logits(self.kernel(corpus.instances))
        mask = [
            allowed(self.labels, self.frames, self.config, one.parse.argument) for one in corpus.instances
        ]
        return [self.labels[i] for i in np.where(mask, logits, -np.inf).argmax(axis=1)]


def learn(corpus: Corpus, config: Config, seed: int, progress: Progress) -> Learned:
    labels, frames = sorted(set(corpus.labels)), corpus.frames()
    if len(labels) < 2:
        raise LikewiseError(f"Training needs examples of at least two labels, but has only {labels}.")
    classes: Ints = np.array([labels.index(label) for label in corpus.labels])
    rng = np.random.default_rng(seed)
    train, dev = split_dev(corpus, config.dev_share, rng)
    chosen = draw_landmarks(corpus, train, config, rng)

    encoder = None
    if config.fine_tuning:  # without the development split, which must stay fit to calibrate on
        encoder = fine_tune(corpus.subset(train).texts, classes[train], config.fine_tuning, seed, progress)
        corpus = corpus.encoded(config, progress, encoder)
    nonsense = Corpus.unlabelled(gibberish(0 if frames else config.gibberish, seed), config, encoder)
    instances = corpus.instances + nonsense.instances
    train += range(len(classes), len(instances))

    landmarks = corpus.subset(chosen)
    try:
        kernel = LandmarkKernel.compile(config.kernels, landmarks.instances)
        c: Floats = np.concatenate(progress.map("Kernels", kernel, instances))
    except Refusal as refusal:
        raise LikewiseError(str(refusal)) from None
    mask = np.stack([allowed(labels, frames, config, one.parse.argument) for one in instances])
    everything = Split(c, np.pad(classes, (0, len(nonsense.instances)), constant_values=NO_CLASS), mask)

    best = _search(
        nystrom_matrix(c[chosen], config.eigenvalue_floor), everything, train, dev, config, seed, progress
    )
    temperature, lowest = _calibrate(best, everything[dev], classes[chosen], config) if dev else (1.0, 0.0)
    if config.refit and dev:
        with progress.step("Epochs, all data", best.epochs) as advance:
            best = refit(best, everything, seed, lambda: advance(1))
    best.kda.divide_logits(temperature)
    return Learned(
        labels=labels,
        frames=frames,
        encoder=encoder,
        landmarks=landmarks,
        kernel=kernel,
        config=config.model_copy(update={"network": best.config}),
        fit=best,
        reference=c[: len(classes)].mean(axis=0, dtype=np.float64).astype(np.float32),
        threshold=lowest,
        dev_accuracy=best.accuracy if dev else None,
    )


def _search(
    nystrom: Floats,
    data: Split,
    train: list[int],
    dev: list[int],
    config: Config,
    seed: int,
    progress: Progress,
) -> Fit:
    """The best network of the grid. With too few examples to spare any, training itself must judge."""
    networks, splits = config.networks(), (data[train], data[dev or train])
    with progress.step("Epochs", sum(network.epochs for network in networks)) as advance:
        fits = (fit(nystrom, *splits, network, seed, lambda: advance(1)) for network in networks)
        return max(fits, key=lambda one: one.merit)


def _calibrate(found: Fit, dev: Split, landmark_classes: Ints, config: Config) -> tuple[float, float]:
    """The softmax's temperature, and the support below which the model abstains."""
    logits = found.kda.weights().logits(dev.c)
    temperature = best_temperature(logits, dev.classes, dev.allowed) if config.calibrate else 1.0
    probabilities = softmax(np.where(dev.allowed, logits / temperature, -np.inf))
    supports = [
        support(float(p.max()), c, landmark_classes == p.argmax())
        for p, c in zip(probabilities, dev.c, strict=True)
    ]
    return temperature, threshold(supports, config.abstain)
