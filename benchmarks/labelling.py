"""Starting without labels, and finding the labels that are missing. A training set is the unlabelled pile."""

import argparse
import random
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from statistics import fmean

import numpy as np

import likewise
from benchmarks import linear, tasks
from benchmarks.common import SEEDS, data, header, percentages, row
from likewise.core.progress import Progress
from likewise.core.settings import Settings
from likewise.data.example import Example
from likewise.data.label_lists import name_of
from likewise.data.labelled import read_examples
from likewise.labelling.clusters import new_clusters
from likewise.labelling.guesses import Known
from likewise.labelling.suggest import most_telling
from likewise.labelling.vectors import sentence_vectors
from likewise.model.presets import read_config
from likewise.model.redaction import for_training
from likewise.sparse.kernel import sentences_of
from likewise.training.corpus import Corpus
from likewise.training.train import Training

QUIET = Progress(shown=False)
TASKS = {"banking77": tasks.banking77, "clinc150": lambda: (tasks.clinc("train"), tasks.clinc("test"))}
EACH = (2, 5, 10)  # labelled texts, for each label


class Bench:
    """The texts are parsed once, for all the runs."""

    def __init__(self, train: list[Example], test: list[Example]) -> None:
        self.labels, self.test, self.config = sorted({one.label for one in train}), test, read_config()
        names = [Example(name_of(label), (label,), "", kind="name") for label in self.labels]
        self.names = Corpus.analyse(names, self.config, Settings(), QUIET)
        self.pile = self.names.alike(train, self.config)
        self.vectors, self.classes = (
            sentences_of(self.pile.instances).astype(np.float32),
            self.pile.classes(self.labels),
        )

    def suggested(self, counts: Sequence[int]) -> list[int]:
        """In a round for each count. A later round knows the answers so far."""
        chosen = list[int]()
        for count in counts:
            known = Known(self.vectors[chosen], self.classes[chosen], np.ones(len(chosen), bool))
            rest = np.setdiff1d(np.arange(len(self.vectors)), chosen)
            chosen += rest[
                most_telling(self.vectors[rest], count - len(chosen), known if chosen else None)
            ].tolist()
        return chosen

    def accuracy(self, labelled: Sequence[int], seed: int) -> float:
        rest = self.pile.subset(np.setdiff1d(np.arange(len(self.vectors)), labelled))
        corpus = self.names + self.pile.subset(labelled)
        corpus = replace(corpus, examples=for_training(corpus.examples, self.config), pile=rest.instances)
        with tempfile.TemporaryDirectory() as folder:
            model = likewise.load(Training(corpus, self.config, Settings(), seed).run(Path(folder)))
            results = model.explain(one.text for one in self.test)
        return fmean(result.label == one.label for result, one in zip(results, self.test, strict=True))

    def baseline(self, examples: Sequence[Example]) -> float:
        model = linear.minilm(remember=True).fit([e.text for e in examples], [e.label for e in examples])
        return model.score([one.text for one in self.test], [one.label for one in self.test])

    def rows(self, seeds: Sequence[int]) -> Iterator[tuple[str, list[float], list[float]]]:
        examples, counts = self.pile.examples, [each * len(self.labels) for each in EACH]
        yield (
            "names alone",
            [self.accuracy([], seed) for seed in seeds],
            [self.baseline(self.names.examples * 3)],
        )
        order = self.suggested(counts[-1:])
        for count in counts:
            drawn = [self.baseline(random.Random(seed).sample(examples, count)) for seed in seeds]
            yield f"{count} suggested", [self.accuracy(order[:count], seed) for seed in seeds], drawn
        rounds = self.suggested(counts)
        yield "the same in three rounds", [self.accuracy(rounds, seed) for seed in seeds], drawn
        places = {id(one): i for i, one in enumerate(examples)}
        shots = {seed: tasks.few(examples, 10, seed) for seed in seeds}
        own = [self.accuracy([places[id(one)] for one in few], seed) for seed, few in shots.items()]
        yield "10 of each label", own, [*map(self.baseline, shots.values())]

    def published(self, seeds: Sequence[int]) -> tuple[str, list[float], list[float]]:
        few = read_examples(data("banking77/train-10.csv"))
        places = {one.key: i for i, one in enumerate(self.pile.examples)}
        own = [self.accuracy([places[one.key] for one in few], seed) for seed in seeds]
        return "the published 10 of each", own, [self.baseline(few)]

    def discovery(self, seed: int, traffic: np.ndarray) -> tuple[float, float, int]:
        """A label is found if it has half of one of the first groups, which are as many as the new labels."""
        new = random.Random(seed).sample(self.labels, len(self.labels) // 4)
        old = np.isin(self.pile.labels, new, invert=True)
        clusters = new_clusters(traffic, Known(self.vectors[old], self.classes[old], old[old]))
        first = [Counter(self.test[i].label for i in one.members) for one in clusters[: len(new)]]
        purities = [(*own.most_common(1)[0], own.total()) for own in first]
        found = {label for label, count, size in purities if 2 * count >= size}.intersection(new)
        return len(found) / len(new), fmean(count / size for _, count, size in purities), len(clusters)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", choices=TASKS)
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    arguments = parser.parse_args()
    for name in arguments.tasks:
        bench = Bench(*TASKS[name]())
        traffic = sentence_vectors([one.text for one in bench.test], bench.names.language, QUIET)
        found, purity, groups = zip(
            *(bench.discovery(seed, traffic) for seed in arguments.seeds), strict=True
        )
        header(name, "New labels found", "Purity", "Groups")
        row("a quarter unknown", percentages(found), percentages(purity), groups)
        header(name, "Likewise, with the names and the pile", "MiniLM, with random labels")
        published = [bench.published(arguments.seeds)] if name == "banking77" else []
        for title, *runs in chain(bench.rows(arguments.seeds), published):
            row(title, *map(percentages, runs))


if __name__ == "__main__":
    main()
