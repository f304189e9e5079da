"""From a corpus to landmarks and a trained network."""

from dataclasses import dataclass

import numpy as np

from likewise.arrays import Floats, Ints
from likewise.errors import LikewiseError, Refusal
from likewise.kernels.landmarks import LandmarkKernel
from likewise.model.config import Config
from likewise.model.labels import allowed
from likewise.network.nystrom import nystrom_matrix
from likewise.progress import Progress
from likewise.training.corpus import Corpus
from likewise.training.kda import Fit, Split, fit, refit
from likewise.training.sampling import draw_landmarks, split_dev


@dataclass(frozen=True)
class Learned:
    labels: list[str]
    frames: dict[str, list[str]] | None
    landmarks: Corpus
    kernel: LandmarkKernel
    config: Config  # with the network's settings that won the grid search
    fit: Fit
    dev_accuracy: float | None

    def predict(self, corpus: Corpus) -> list[str]:
        logits = self.fit.kda.weights().logits(self.kernel(corpus.instances))
        mask = [
            allowed(self.labels, self.frames, self.config, one.parse.argument) for one in corpus.instances
        ]
        return [self.labels[i] for i in np.where(mask, logits, -np.inf).argmax(axis=1)]


def learn(corpus: Corpus, config: Config, seed: int, progress: Progress) -> Learned:
    labels, frames = sorted(set(corpus.labels)), corpus.frames()
    if len(labels) < 2:
        raise LikewiseError(f"Training needs examples of at least two labels, but has only {labels}.")
    rng = np.random.default_rng(seed)
    train, dev = split_dev(corpus, config.dev_share, rng)
    chosen = draw_landmarks(corpus, train, config, rng)
    landmarks = corpus.subset(chosen)
    try:
        kernel = LandmarkKernel.compile(config.kernels, landmarks.instances)
        c: Floats = np.concatenate(progress.map("Kernels", kernel, corpus.instances))
    except Refusal as refusal:
        raise LikewiseError(str(refusal)) from None
    nystrom = nystrom_matrix(c[chosen], config.eigenvalue_floor)

    classes: Ints = np.searchsorted(labels, corpus.labels)
    mask = np.stack([allowed(labels, frames, config, one.parse.argument) for one in corpus.instances])
    splits = [Split(c[part], classes[part], mask[part]) for part in (train, dev or train)]  # dev may be empty
    networks = config.networks()
    with progress.step("Epochs", sum(network.epochs for network in networks)) as advance:
        fits = (fit(nystrom, splits[0], splits[1], network, seed, lambda: advance(1)) for network in networks)
        best = max(fits, key=lambda one: one.merit)
    if config.refit and dev:
        with progress.step("Epochs, all data", best.epochs) as advance:
            best = refit(best, Split(c, classes, mask), seed, lambda: advance(1))
    config = config.model_copy(update={"network": best.config})
    return Learned(labels, frames, landmarks, kernel, config, best, best.accuracy if dev else None)
