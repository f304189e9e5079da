"""Accuracy, calibration, abstention and explanations, for one preset.

python -m benchmarks.accuracy PRESET TASK... [--config FILE] [--seeds 0 1 2]
"""

import argparse
import random
import statistics
import string
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import tasks
from benchmarks.common import SEEDS, data, header, percentages, rankings_table, row
from likewise import Decision, load
from likewise.core.progress import Progress
from likewise.core.settings import Settings
from likewise.data.example import Example
from likewise.data.labelled import read_examples
from likewise.evaluation.cross_validation import cross_validate
from likewise.evaluation.evaluate import evaluate
from likewise.model.folder import Model
from likewise.model.presets import read_config
from likewise.training.corpus import Corpus
from likewise.training.train import Training

QUIET = Progress(shown=False)


@dataclass(frozen=True)
class Trainer:
    preset: str
    config: Path | None
    seeds: Sequence[int]

    def __call__(self, examples: list[Example], **options: Any) -> Iterator[Path]:
        """A model for each seed. Parsing is shared, and counted in each one's time."""
        config, start = read_config(self.preset, self.config, **options), time.monotonic()
        corpus = Corpus.analyse(examples, config, Settings(), QUIET)
        shared = time.monotonic() - start
        for seed in self.seeds:
            with tempfile.TemporaryDirectory() as out:
                start = time.monotonic()
                Training(corpus, config, Settings(), seed).run(Path(out), "benchmark")
                print(f"seed {seed} trained in {shared + time.monotonic() - start:.0f} s", flush=True)
                yield Path(out)


def decisions(folder: Path, texts: Sequence[str]) -> list[Decision]:
    results = load(folder).explain(texts, style="basic")
    assert all(isinstance(result, Decision) for result in results)
    return results


def accuracy(name: str, split: Callable[[], tasks.Split], models: Trainer, fine: bool = False) -> None:
    """The explanations' agreement is with the fine labels, unless those are the classes."""
    train, test = split()
    runs = [evaluate(Model(folder), test, Settings(), QUIET) for folder in models(train, fine_labels=fine)]
    header("Task", "Accuracy")
    row(name, percentages([run["accuracy"] for run in runs]))
    if not fine:
        rankings_table(runs)


def gibberish() -> list[str]:
    """Four kinds in equal parts. Only the first is like the gibberish that training adds."""
    rng = random.Random(77)
    words = [
        word for e in read_examples(data("trec/TREC_10.label")) for word in e.text.split() if len(word) > 4
    ]
    makers: list[Callable[[], str]] = [
        lambda: "".join(rng.choices(string.ascii_lowercase, k=rng.randint(3, 12))),
        lambda: (
            rng.choice(string.ascii_letters)
            + "".join(rng.choices(string.printable[:94], k=rng.randint(2, 8)))
        ),
        lambda: "".join(rng.sample(word := rng.choice(words), len(word))),
        lambda: rng.choice(string.ascii_lowercase) * rng.randint(2, 6) + str(rng.randint(0, 999)),
    ]
    return [" ".join(makers[i % 4]() for _ in range(rng.randint(1, 12))) for i in range(200)]


def banking77(models: Trainer) -> None:
    train, test = tasks.banking77()
    questions = [example.text for example in read_examples(data("trec/TREC_10.label"))]
    foreign = Path(__file__).with_name("other-languages.txt").read_text(encoding="utf-8").splitlines()
    strange = gibberish(), questions, foreign
    runs, abstentions = [], []
    for folder in models(train):
        runs.append(evaluate(Model(folder), test, Settings(), QUIET))
        abstentions.append(
            [statistics.mean(d.abstained for d in decisions(folder, texts)) for texts in strange]
        )
    header("Task", "Accuracy", "Smoothing error", "Abstains: own", "Gibberish", "UIUC", "Other languages")
    row(
        "Banking77",
        percentages([run["accuracy"] for run in runs]),
        ", ".join(f"{run['calibration_error']:.3f}" for run in runs),
        percentages([run["abstained"] for run in runs]),
        *map(percentages, zip(*abstentions, strict=True)),
    )
    header("Task", "Relevance shown")
    row(
        "Banking77",
        percentages([run["rankings"]["analogy"]["relevance_share"] for run in runs]),
    )


def few_shot(each: int, models: Trainer) -> None:
    """Each seed draws its own examples."""
    train, test = tasks.banking77()
    folders = (
        folder
        for seed in models.seeds
        for folder in replace(models, seeds=[seed])(tasks.few(train, each, seed))
    )
    runs = [evaluate(Model(folder), test, Settings(), QUIET)["accuracy"] for folder in folders]
    header("Task", "Accuracy")
    row(f"Banking77, {each} examples a class", percentages(runs))


def clinc150(models: Trainer) -> None:
    runs = []
    for folder in models(tasks.clinc("train")):
        parts = [
            decisions(folder, [e.text for e in tasks.clinc(part)]) for part in ("test", "oos_val", "oos_test")
        ]
        runs.append(
            tasks.clinc_figures([d.label for d in parts[0]], *([d.support for d in part] for part in parts))
        )
    tasks.clinc_table(runs)


def huric(models: Trainer) -> None:
    config = read_config(models.preset, models.config, task="roles")
    corpus = Corpus.analyse(read_examples(data("huric")), config, Settings(), QUIET)
    runs = (cross_validate(Training(corpus, config, Settings(), seed), 10) for seed in models.seeds)
    shares = [sum(correct for correct, _ in run) / len(corpus.labels) for run in runs]
    header("Task", "Accuracy")
    row("HuRIC, 10 folds", percentages(shares))


TASKS: dict[str, Callable[[Trainer], None]] = {
    "uiuc6": partial(accuracy, "UIUC, 6 classes", tasks.uiuc),
    "uiuc50": partial(accuracy, "UIUC, 50 classes", tasks.uiuc, fine=True),
    "banking77": banking77,
    "banking77-10": partial(few_shot, 10),
    "banking77-5": partial(few_shot, 5),
    "clinc150": clinc150,
    "clinc-domains": partial(accuracy, "CLINC150, 10 domains", tasks.clinc_domains),
    "huric": huric,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset")
    parser.add_argument("tasks", nargs="+", choices=TASKS)
    parser.add_argument("--config", type=Path, help="a TOML file to lay over the preset")
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    arguments = parser.parse_args()
    for task in arguments.tasks:
        TASKS[task](Trainer(arguments.preset, arguments.config, arguments.seeds))
