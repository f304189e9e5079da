"""SetFit (Tunstall et al., 2022) on the random labels of `benchmarks.labelling`, with the same encoder.

It needs `pip install setfit`, in an environment of its own: that wants a later click than Faust allows.
"""

import argparse
import random
import tempfile
from collections.abc import Sequence
from statistics import fmean

import torch

from benchmarks.common import SEEDS, header, percentages, row
from benchmarks.labelling import EACH, TASKS
from likewise.data.example import Example
from likewise.model.config import FineTuningConfig


def accuracy(train: Sequence[Example], test: Sequence[Example], iterations: int, seed: int) -> float:
    """The head's default C = 1 would halve its accuracy on the smallest sample."""
    from datasets import Dataset  # only now, since no extra installs these
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained(FineTuningConfig().encoder, head_params={"C": 100, "max_iter": 500})
    examples = Dataset.from_list([{"text": one.text, "label": one.label} for one in train])
    with tempfile.TemporaryDirectory() as folder:
        settings = TrainingArguments(
            folder, num_iterations=iterations, seed=seed, report_to="none", show_progress_bar=False
        )
        trainer = Trainer(model, settings, examples)
        with torch.autocast("cpu", torch.bfloat16, cache_enabled=False):
            trainer.train_embeddings(*trainer.dataset_to_parameters(examples))
        trainer.train_classifier(*trainer.dataset_to_parameters(examples))
    labels = model.predict([one.text for one in test])
    return fmean(label == one.label for label, one in zip(labels, test, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", choices=TASKS)
    parser.add_argument("--iterations", type=int, default=2, help="pairs of each kind, for each example")
    parser.add_argument("--each", type=int, nargs="+", default=EACH, help="examples for each label")
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    arguments = parser.parse_args()
    for name in arguments.tasks:
        train, test = TASKS[name]()
        header(name, "SetFit")
        for count in (each * len({one.label for one in train}) for each in arguments.each):
            drawn = {seed: random.Random(seed).sample(train, count) for seed in arguments.seeds}
            runs = [accuracy(own, test, arguments.iterations, seed) for seed, own in drawn.items()]
            row(f"{count} at random", percentages(runs))


if __name__ == "__main__":
    main()
