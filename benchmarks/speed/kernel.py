"""Kernel evaluations a CPU-second, for unseen UIUC test questions.

Timed: building each question's tree, its word similarities, the recursion and the normalisation.
Not timed: parsing and encoding.
"""

import itertools
import re
import statistics
import time
from collections.abc import Sequence

import numba
import numpy as np

from benchmarks.common import data, header, row
from benchmarks.speed import textbook
from benchmarks.speed.questions import TEST, TRAINING, Models, forget_words, one_thread, questions
from likewise.core.progress import Progress
from likewise.core.settings import Settings
from likewise.data.example import Example
from likewise.data.labelled import read_examples
from likewise.dense.kernel import LandmarkKernel, mean_vector, vectored_tree
from likewise.kernels import delta, nodes
from likewise.kernels.forest import Forest, compile_forest
from likewise.model.presets import read_config
from likewise.text.instance import Instance
from likewise.training.corpus import Corpus

RUNS = 5
PAPER = read_config("paper")
(CSPTK,) = PAPER.kernels


def analysed(examples: Sequence[Example], preset: str = "paper") -> list[Instance]:
    return Corpus.analyse(examples, read_config(preset), Settings(), Progress(shown=False)).instances


def rate(landmarks: Sequence[Instance], unseen: Sequence[Instance], preset: str = "paper") -> float:
    kernel, rates = LandmarkKernel.compile(read_config(preset).kernels, landmarks), []
    for _ in range(RUNS):
        forget_words()  # or the questions would not be unseen
        start = time.process_time()
        rates.append(kernel(unseen).size / (time.process_time() - start))
    return statistics.median(rates)


@numba.njit
def _row(a: Forest, landmarks: list[Forest], lam: float, mu: float) -> np.ndarray:
    return np.array([textbook.kernel(a, b, lam, mu) for b in landmarks])


def textbook_rate(landmarks: Sequence[Instance], unseen: Sequence[Instance]) -> float:
    """Its trees are built and its landmarks' norms known beforehand. It must give the same values."""
    centre, decay = mean_vector(CSPTK, landmarks), (CSPTK.lam, CSPTK.mu)

    def flat(one: Instance) -> Forest:
        tree, vectors = vectored_tree(one, CSPTK, centre)
        return compile_forest(nodes.of_parses([tree], CSPTK.tree), vectors, CSPTK)

    trees, against = list(map(flat, unseen)), numba.typed.List(map(flat, landmarks))
    own, theirs = ([textbook.kernel(a, a, *decay) for a in part] for part in (trees, against))
    _row(trees[0], against, *decay)
    start = time.process_time()
    values = np.array([_row(a, against, *decay) for a in trees]) / np.sqrt(np.outer(own, theirs))
    seconds = time.process_time() - start
    np.testing.assert_allclose(values, LandmarkKernel.compile([CSPTK], landmarks)(unseen), atol=1e-5)
    return values.size / seconds


def packed_arithmetic(function: numba.core.dispatcher.Dispatcher, *arguments: object) -> int:
    """The x86 instructions on 8 or 16 floats in a function's machine code. Cached code cannot be read."""
    options = {name: value for name, value in function.targetoptions.items() if name != "nopython"}
    fresh = numba.njit([tuple(map(numba.typeof, arguments))], **options)(function.__wrapped__.py_func)
    return len(re.findall(r"v(?:fmadd\d+|mul|add)ps.*%[yz]mm", fresh.inspect_asm(fresh.signatures[0])))


def main(_: Models) -> None:
    training, test = questions(TRAINING), questions(TEST)
    drawn = [training[i] for i in np.random.default_rng(0).permutation(len(training))]
    drawn += read_examples(data("banking77/train.csv"))
    drawn += [Example(f"Tell me, {example.text}", ("-",), "") for example in training]
    with one_thread():
        landmarks, unseen = analysed(drawn[:20_000]), analysed(test)
        contextual = analysed(drawn[:500], "accurate"), analysed(test, "accurate")
        header("Against 500 landmarks", "Evaluations a CPU-second")
        row("CSPTK, static vectors (`paper`)", f"{rate(landmarks[:500], unseen):,.0f}")
        row("the same by the textbook algorithm", f"{textbook_rate(landmarks[:500], unseen):,.0f}")
        row("contextual SPTK and sentence kernel (`accurate`)", f"{rate(*contextual, 'accurate'):,.0f}")

        header("Landmarks", "Their words, on average", "CSPTK evaluations a CPU-second")
        for count in (2_000, 5_000, 20_000):
            words = statistics.mean(len(one.parse.words) for one in landmarks[:count])
            row(f"{count:,}", f"{words:.1f}", f"{rate(landmarks[:count], unseen):,.0f}")

        header("Words in the text", "CSPTK evaluations a CPU-second")
        for joined in (4, 16, 64):
            stream = itertools.cycle(example.text for example in test)
            long = analysed(
                [Example(" ".join(itertools.islice(stream, joined)), ("-",), "") for _ in range(32)]
            )
            words = statistics.mean(len(one.parse.words) for one in long)
            row(f"{words:.0f}", f"{rate(landmarks[:500], long):,.0f}")
    header("Inner loops of", "Packed instructions")
    vectors, nodes = np.ones((1, 1), np.float32), np.zeros(0, np.uint32)
    table = delta.Table(vectors[0], nodes.astype(np.int64), nodes, nodes.astype(np.int32))
    row("word similarities", packed_arithmetic(delta.dot_products, vectors, vectors, vectors))
    arguments = table, nodes, nodes, table.row_start, delta.ONE, vectors
    row("the recursion", packed_arithmetic(delta._subsequences, *arguments))
