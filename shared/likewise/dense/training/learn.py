"""From a corpus to a dense model."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from likewise.core.arrays import Arrays, Floats
from likewise.core.progress import Progress
from likewise.dense.kernel import LandmarkKernel
from likewise.dense.nystrom import nystrom_matrix
from likewise.dense.training.calibration import calibrate, lowest_support
from likewise.dense.training.kda import KDA, NO_CLASS, Split, fit_for
from likewise.dense.training.kernel_values import kernel_values
from likewise.dense.training.trials import Trials
from likewise.model.config import DenseConfig
from likewise.model.files import NETWORK
from likewise.training.corpus import Corpus
from likewise.training.gibberish import nonsense
from likewise.training.learned import Learned
from likewise.training.sampling import draw_landmarks, split_dev, split_folds

FEWEST_DEV = 100  # with fewer development examples, folds take their place
FOLDS = 5


@dataclass(frozen=True)
class LearnedDense(Learned):
    kda: KDA

    def networks(self) -> dict[str, bytes]:
        return {NETWORK: self.kda.to_onnx()}

    def weights(self) -> Arrays:
        return self.kda.weights().to_arrays()


def learn_dense(
    corpus: Corpus, config: DenseConfig, seed: int, progress: Progress, threads: int
) -> LearnedDense:
    labels, frames = sorted(set(corpus.labels)), corpus.frames()
    classes = corpus.classes(labels)
    rng = np.random.default_rng(seed)
    train, dev = split_dev(corpus, config.dev_share, rng)
    folds = None
    if len(dev) < FEWEST_DEV and config.fine_tuning:  # the encoder will have seen all the other examples
        folds = [dev] if dev else []
    elif len(dev) < FEWEST_DEV:
        train = list(range(len(classes)))
        folds = [fold for fold in split_folds(corpus.texts, FOLDS, rng) if fold]
    chosen = draw_landmarks(corpus, train, config, rng, seed)

    if config.fine_tuning:  # without the development split, which must stay fit to calibrate on
        corpus = corpus.fine_tuned(train, config, seed, progress, threads)
    gibberish = nonsense(0 if frames else config.gibberish, seed, config, corpus)
    everything = corpus + gibberish
    train += range(len(classes), len(everything.labels))

    landmarks = corpus.subset(chosen).as_stored(config)
    kernel = LandmarkKernel.compile(config.kernels, landmarks.instances, threads)
    c = kernel_values(everything, landmarks, kernel, config, progress)
    gram = c[chosen]
    masked = [n for n, i in enumerate(chosen) if landmarks.examples[n].text != corpus.examples[i].text]
    if masked:  # their rows in c are those of the original texts
        gram[masked] = kernel(landmarks.subset(masked).instances)
    padded = np.pad(classes, (0, len(gibberish.labels)), constant_values=NO_CLASS)
    data = Split(c, np.arange(len(c)), padded, everything.allowed(labels, frames, config))

    nystrom = nystrom_matrix(gram, config.eigenvalue_floor)
    trials = Trials(data, chosen, gram, config.eigenvalue_floor, seed)
    with progress.step("Epochs", None) as advance:
        tick = partial(advance, 1)
        tried = (
            trials.early_stopping(nystrom, network, dev, train, tick)
            if folds is None
            else trials.fixed_length(network, folds, tick)
            for network in config.networks()
        )
        best = max(tried, key=lambda trial: trial.merit)
    if (kda := best.kda) is None or config.refit:
        with progress.step("Epochs, all data", best.epochs) as advance:
            kda = fit_for(best.epochs, nystrom, data, best.network, seed, partial(advance, 1))
    temperature, calibration = calibrate(best.held_out, config, classes) if config.calibrate else (1.0, None)
    kda.divide_logits(temperature)
    return LearnedDense(
        labels=labels,
        frames=frames,
        landmarks=landmarks,
        config=config.model_copy(update={"network": best.network}),
        kda=kda,
        epochs=best.epochs,
        references=_references(corpus, c[: len(classes)], chosen),
        threshold=lowest_support(best.held_out, config, temperature),
        calibration=calibration,
        dev_accuracy=best.held_out.accuracy if best.held_out else None,
    )


def _references(corpus: Corpus, c: Floats, landmarks: list[int]) -> Floats:
    """The usual kernel values: a row for each frame in order, or one for all examples."""
    rows = []
    for members in corpus.by_frame():
        # A landmark's likeness to itself is no part of what is usual.
        own = members[landmarks] & (members.sum() > 1)
        total = c.sum(axis=0, dtype=np.float64, where=members[:, None]) - own * c[landmarks].diagonal()
        rows.append(total / (members.sum() - own))
    return np.array(rows, np.float32)
