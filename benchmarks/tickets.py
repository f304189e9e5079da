"""Long messages, several labels and other languages, beside the simple classifiers."""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from benchmarks.common import LIKEWISE, SEEDS, cost, data, header, percentages, row
from likewise.core.messages import MAX_MESSAGE_CHARACTERS
from likewise.core.settings import Settings
from likewise.data.example import Example
from likewise.data.labelled import read_examples
from likewise.data.reading import Reading
from likewise.model.presets import read_config
from likewise.text.cleaning.excerpt import plain
from likewise.text.language import Language


class Task(NamedTuple):
    train: Sequence[str]
    test: Sequence[str]
    language: str = "en"
    reading: Reading = Reading()

    def examples(self, files: Sequence[str]) -> list[Example]:
        return [example for file in files for example in read_examples(data(file), self.reading)]

    @property
    def options(self) -> list[str]:
        given = self.reading.model_dump(exclude_defaults=True).items()
        each = ((name, one) for name, own in given for one in (own if isinstance(own, tuple) else [own]))
        return [f"--{name.replace('_', '-')}={value}" for name, value in each]


MAIL = Reading(text_column=("subject", "body"), label_column="group")
TASKS = {
    "newsgroups": Task(["newsgroups/train.csv"], ["newsgroups/test.csv"], reading=MAIL),
    "nlupp": Task(["nlupp/train.jsonl"], ["nlupp/test.jsonl"], reading=Reading(several_labels="keep")),
    "de": Task(["xsid/de-train.csv"], ["xsid/de-test.csv"], "de"),
    "zh": Task(["xsid/zh-train.csv"], ["xsid/zh-test.csv"], "zh"),
    "multi": Task(
        ["xsid/de-train.csv", "xsid/zh-train.csv"], ["xsid/de-test.csv", "xsid/zh-test.csv"], "multi"
    ),
}


def baselines(task: Task) -> dict[str, float]:
    """Micro-F1, which with one label a text is accuracy. Each C is cross-validated on the training set."""
    train, test = task.examples(task.train), task.examples(task.test)
    if several := task.reading.several_labels == "keep":
        truth = MultiLabelBinarizer().fit_transform([example.labels for example in train + test])
    else:
        truth = np.array([example.label for example in train + test])

    def score(classifier: Any, features: Any) -> float:
        name, chosen = ("estimator__C", OneVsRestClassifier(classifier)) if several else ("C", classifier)
        folds = KFold(3, shuffle=True, random_state=0)
        search = GridSearchCV(chosen, {name: [1, 10, 100]}, scoring="f1_micro", cv=folds)
        predicted = search.fit(features[: len(train)], truth[: len(train)]).predict(features[len(train) :])
        return f1_score(truth[len(train) :], predicted, average="micro")

    def tf_idf(texts: list[str], **options: Any) -> float:
        vectoriser = TfidfVectorizer(sublinear_tf=True, **options).fit(texts[: len(train)])
        return score(LinearSVC(random_state=0), vectoriser.transform(texts))

    texts, language = (
        [example.text for example in train + test],
        Language.default(None, Settings().cores, code=task.language),
    )
    parses = language.parser.parse([(t[:MAX_MESSAGE_CHARACTERS], None) for t in texts], read_config().scope)
    own = [plain(parse.excerpt.own) if parse.excerpt else parse.text for parse in parses]
    topics = np.concatenate([one.vectors["sentence"] for one in language.encode(parses, {"sentence"})])
    versions = [texts] if own == texts else [texts, own]
    characters = (1, 3) if task.language in ("zh", "multi") else (2, 5)
    return {
        "words": max(tf_idf(one, ngram_range=(1, n)) for one in versions for n in (1, 2)),
        "characters": max(tf_idf(one, analyzer="char_wb", ngram_range=characters) for one in versions),
        "encoder": score(LogisticRegression(max_iter=500), topics.astype(np.float32)),
    }


def measure(name: str, task: Task, folder: Path) -> None:
    scores = []
    for seed in SEEDS:
        options = [
            *task.options,
            f"--language={task.language}",
            f"--seed={seed}",
            f"--out={folder}",
            "--force",
        ]
        cost("train", *map(data, task.train), *options)
        command = [*LIKEWISE, "evaluate", *map(data, task.test), *task.options, f"--model={folder}", "--json"]
        scores.append(json.loads(subprocess.check_output(command))["micro_f1"])
    simple = (f"{100 * one:.1f}" for one in baselines(task).values())
    row(name, percentages(scores), *simple)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=f"Some of {', '.join(TASKS)}. Default: all.")
    wanted = parser.parse_args().tasks or TASKS
    header("Data", "Likewise", "TF-IDF, words", "TF-IDF, characters", "Encoder")
    with tempfile.TemporaryDirectory() as scratch:
        for name in wanted:
            measure(name, TASKS[name], Path(scratch, name))
