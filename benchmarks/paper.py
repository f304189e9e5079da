"""The paper's experiments: UIUC over ten seeds, by landmarks and by kernel, and HuRIC over ten folds.

Name any of `seeds`, `landmarks`, `kernels` and `huric` to run just those.
"""

import functools
import statistics
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from benchmarks.common import SEEDS, data, header, percentages, row
from likewise.core.progress import Progress
from likewise.core.settings import Settings
from likewise.data.labelled import read_examples
from likewise.evaluation.cross_validation import are_right, cross_validate
from likewise.model.folder import Model
from likewise.model.presets import read_config
from likewise.training.corpus import Corpus
from likewise.training.train import Training

QUIET = Progress(shown=False)
PLOT = Path(__file__).parent.parent / "docs" / "paper" / "landmarks.png"
LANDMARKS = (100, 200, 300, 500, 750, 1000)
# The terminal factors of the PTK and the SPTK are those of KeLP's question-classification demo.
KERNELS: dict[str, dict[str, Any]] = {
    "STK, GRCT": {"kind": "stk", "tree": "grct"},
    "SSTK, GRCT": {"kind": "sstk", "tree": "grct"},
    "PTK, GRCT": {"kind": "ptk", "tree": "grct", "terminal_factor": 5},
    "SPTK, LCT": {"kind": "sptk", "tree": "lct", "terminal_factor": 0.2},
    "CSPTK, CLCT, product": {"kind": "csptk", "tree": "clct", "composition": "product"},
    "CSPTK, CLCT, dilation": {"kind": "csptk", "tree": "clct", "composition": "dilation"},
}


@functools.cache
def uiuc() -> list[Corpus]:
    files = (data("trec/train_5500.label"), data("trec/TREC_10.label"))
    return [Corpus.analyse(read_examples(file), read_config("paper"), Settings(), QUIET) for file in files]


def accuracies(seeds: Sequence[int] = SEEDS, **overlay: Any) -> list[float]:
    train, test = uiuc()
    with tempfile.TemporaryDirectory() as folder:
        runs = (Training(train, read_config("paper", overlay), Settings(), seed) for seed in seeds)
        return [
            statistics.mean(are_right(Model(one.run(Path(folder, "m"))), test.examples, Settings()))
            for one in runs
        ]


def seeds() -> None:
    header("Preset", "Accuracy (seeds)", "Standard deviation")
    runs = accuracies(range(10))
    row("paper", percentages(runs), f"{100 * statistics.stdev(runs):.1f}")


def landmarks() -> None:
    header("Landmarks", "Accuracy (seeds)")
    axes = (figure := Figure(figsize=(6, 3.4), layout="constrained")).subplots()
    means = []
    for count in LANDMARKS:
        runs = accuracies(landmarks=count, grid={})
        row(count, percentages(runs))
        means.append(100 * statistics.mean(runs))
        seeds = axes.scatter([count] * len(runs), [100 * run for run in runs], s=14, color="C0", alpha=0.4)
    (line,) = axes.plot(LANDMARKS, means, color="C0")
    published = axes.scatter([500], [92.6], marker="*", s=130, color="C3", zorder=3)
    axes.set(xlabel="Landmarks", ylabel="Accuracy on UIUC, 6 classes (%)", xticks=LANDMARKS)
    axes.legend([line, seeds, published], ["Likewise, mean", "each seed", "the paper"], loc="lower right")
    axes.grid(alpha=0.2)
    figure.savefig(PLOT, dpi=120)


def kernels() -> None:
    header("Kernel", "Accuracy (seeds)")
    for name, kernel in KERNELS.items():
        row(name, percentages(accuracies(kernels=[kernel | {"threshold": 0}], grid={})))


def huric() -> None:
    header("Preset", "Accuracy over 10 folds (seeds)")
    config = read_config("paper-roles")
    corpus = Corpus.analyse(read_examples(data("huric")), config, Settings(), QUIET)
    runs = (cross_validate(Training(corpus, config, Settings(), seed), 10) for seed in SEEDS)
    row("paper-roles", percentages([sum(correct for correct, _ in run) / len(corpus.labels) for run in runs]))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (seeds, landmarks, kernels, huric)}
    for name in sys.argv[1:] or parts:
        parts[name]()
