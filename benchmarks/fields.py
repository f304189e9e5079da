"""Fields and parents on the complaints, beside TF-IDF with the same fields."""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.svm import LinearSVC

import likewise
from benchmarks.common import SEEDS, data, header, percentages, row
from likewise.core.progress import Progress
from likewise.core.settings import Settings
from likewise.data.example import Example
from likewise.data.labelled import read_examples
from likewise.data.reading import Reading
from likewise.evaluation.evaluate import evaluate
from likewise.model.folder import Model

TEXT, FIELDS = "Consumer complaint narrative", ("Company", "State")
RUNS: dict[str, dict[str, Any]] = {
    "sub-product": {"label_column": "Sub-product"},
    "sub-product+fields": {"label_column": "Sub-product", "field_column": FIELDS},
    "sub-product+fields+parent": {
        "label_column": "Sub-product",
        "field_column": FIELDS,
        "parent_column": "Product",
    },
}


def complaints(part: str, options: dict[str, Any]) -> list[Example]:
    return read_examples(data(f"cfpb/{part}.csv"), Reading.of(text_column=TEXT, **options))


def trained(train: Sequence[Example], options: dict[str, Any], seed: int, folder: Path) -> Path:
    rows = (
        {"text": one.text, "label": one.label, "fields": dict(one.fields), "Product": dict(one.parents)}
        for one in train
    )
    given = options | {"label_column": "label", "text_column": "text", "several_labels": "whole"}
    return folder if folder.exists() else likewise.train(rows, folder, seed=seed, progress=False, **given)


def tf_idf(train: Sequence[Example], test: Sequence[Example]) -> float:
    """Its best on the test set: with word pairs or not, and by the fields' weight. C is cross-validated."""
    both, scores = [*train, *test], []
    fields = DictVectorizer().fit_transform([dict(one.fields) | {"": 0} for one in both])
    for longest in (1, 2):
        vectoriser = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, longest)).fit(
            one.text for one in train
        )
        for weight in (0.3, 1) if train[0].fields else (0,):
            rows = sparse.hstack([vectoriser.transform(one.text for one in both), weight * fields], "csr")
            search = GridSearchCV(
                LinearSVC(random_state=0), {"C": [1, 10]}, cv=KFold(3, shuffle=True, random_state=0)
            )
            search.fit(rows[: len(train)], [one.label for one in train])
            scores.append(search.score(rows[len(train) :], [one.label for one in test]))
    return max(scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=list(RUNS))
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    parser.add_argument("--models", type=Path, help="keep the trained models here, and reuse them")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        models = Path(arguments.models or scratch)
        header("Labels", "Likewise", "TF-IDF", "Weights")
        for name in arguments.runs:
            train, test = (complaints(part, RUNS[name]) for part in ("train", "test"))
            own = [
                Model(trained(train, RUNS[name], seed, models / f"{name}-{seed}")) for seed in arguments.seeds
            ]
            runs = [evaluate(model, test, Settings(), Progress(shown=False)) for model in own]
            weights = [[one.weight for one in model.config.fields.values()] for model in own]
            row(
                name,
                percentages([run["accuracy"] for run in runs]),
                f"{100 * tf_idf(train, test):.1f}",
                weights,
            )
            for key in ("accuracy", "routed", "precision") if (groups := runs[0]["parents"]) else ():
                row(f"the parent: {key}", percentages([run["parents"][key] for run in runs]), "", "")
            for key in ("left", "calibration_error", "left_calibration_error") if groups else ():
                figures = [round(run["parents"][key], 3) for run in runs]
                row(f"the parent: {key}", f"{fmean(figures):.3f} {figures}", "", "")


if __name__ == "__main__":
    main()
