"""Kernel evaluations a CPU-second: unseen UIUC test questions against 500 training questions.

Timed: building each question's tree, its word similarities, the recursion and the normalisation.
Not timed: parsing and encoding.
"""

import os
import statistics
import time

import numpy as np

from common import data, header, row
from likewise.data.labelled import read_examples
from likewise.kernels import forest
from likewise.kernels.landmarks import LandmarkKernel
from likewise.model.config import read_config
from likewise.progress import Progress
from likewise.training.corpus import Corpus

LANDMARKS, RUNS = 500, 7


def main() -> None:
    os.environ["LIKEWISE_THREADS"] = "1"
    train, test = read_examples(data("trec/train_5500.label")), read_examples(data("trec/TREC_10.label"))
    drawn = [train[i] for i in np.random.default_rng(0).permutation(len(train))[:LANDMARKS]]
    header("Preset", "Kernel", f"Evaluations a CPU-second, median of {RUNS}")
    for preset in ("paper", "accurate"):
        config = read_config(preset)
        landmarks, unseen = (
            Corpus.analyse(part, config, Progress(False)).instances for part in (drawn, test)
        )
        kernel = LandmarkKernel.compile(config.kernels, landmarks)
        rates = []
        for _ in range(RUNS):
            forest._hash.cache_clear()  # or the questions would not be unseen
            start = time.process_time()
            rates.append(kernel(unseen).size / (time.process_time() - start))
        row(preset, " + ".join(k.kind for k in config.kernels), f"{statistics.median(rates):,.0f}")


if __name__ == "__main__":
    main()
