"""What teaching achieves without training, and how well `likewise check --model` finds mislabels.

python -m benchmarks.teaching [labels] [few] [mislabels]
"""

import argparse
import random
import statistics
import tempfile
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

import likewise
from benchmarks.common import data, header, row
from likewise.core.settings import Settings
from likewise.data.labelled import read_examples
from likewise.model.folder import Model
from likewise.privacy.origins import Origin
from likewise.teaching.mislabels import suspects

Pairs = Sequence[tuple[str, str]]

TRAIN, TEST = (
    [(one.text, one.label) for one in read_examples(data(f"banking77/{part}.csv"))]
    for part in ("train", "test")
)
LABELS = sorted({label for _, label in TRAIN})
DRAWS = [set(random.Random(seed).sample(LABELS, 10)) for seed in range(3)]
FLIPPED = 0.05


def accuracies(folder: Path, *groups: Collection[str]) -> list[float]:
    """On the test texts of each group of labels."""
    results = likewise.load(folder).explain(text for text, _ in TEST)
    right = [(label, result.label == label) for (_, label), result in zip(TEST, results, strict=True)]
    return [100 * statistics.mean(ok for label, ok in right if label in own) for own in groups]


def leave_out_and_teach(train: Pairs, folder: Path) -> None:
    retrained, found = likewise.train(train, folder / "retrained"), defaultdict(list)
    for draw, new in enumerate(DRAWS):
        before = likewise.train([one for one in train if one[1] not in new], folder / f"before-{draw}")
        likewise.teach(
            [one for one in train if one[1] in new], before, out=(taught := folder / f"taught-{draw}")
        )
        models = {
            "Trained without the ten": before,
            "Then taught them": taught,
            "Retrained with them": retrained,
        }
        for name, model in models.items():
            found[name].append(accuracies(model, new, set(LABELS) - new))
    header(f"{len(train):,} examples", "The ten labels", "The others")
    for name, draws in found.items():
        columns = zip(*draws, strict=True)
        row(name, *(f"{statistics.mean(own):.1f} ({', '.join(f'{x:.1f}' for x in own)})" for own in columns))


def labels(folder: Path) -> None:
    leave_out_and_teach(TRAIN, folder)


def few(folder: Path) -> None:
    seen, kept = Counter[str](), []
    for text, label in random.Random(0).sample(TRAIN, len(TRAIN)):
        seen[label] += 1
        if seen[label] <= 10:
            kept.append((text, label))
    leave_out_and_teach(kept, folder)


def mislabels(folder: Path) -> None:
    rng, noisy = random.Random(0), list(TRAIN)
    for i in (flipped := rng.sample(range(len(noisy)), round(FLIPPED * len(noisy)))):
        noisy[i] = noisy[i][0], rng.choice([label for label in LABELS if label != noisy[i][1]])
    model = Model(likewise.train(noisy, folder / "noisy"))
    planted = {Origin.of(noisy[i][0]) for i in flipped}
    hits = [
        not planted.isdisjoint(model.landmarks[one.landmark].origins) for one in suspects(model, Settings())
    ]
    header("Planted", "Listed", "Planted among them", "among as many of the first")
    row(len(planted), len(hits), sum(hits), f"{sum(hits[: len(planted)]) / len(planted):.1%}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (labels, few, mislabels)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}; by default all")
    for name in parser.parse_args().parts or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
