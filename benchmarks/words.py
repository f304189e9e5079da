"""How much of a similarity its shown words hold, and whether the decision rests on them, beside LIME.

LIME is that of Ribeiro et al. (2016) for texts: it deletes random sets of words, and fits a weighted ridge
regression to the label's share of the vote.
"""

import argparse
import random
import re
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path
from statistics import fmean, median

import numpy as np
from sklearn.linear_model import Ridge
from spacy.lang.en.stop_words import STOP_WORDS

import likewise
from benchmarks.common import data, header, row
from benchmarks.masked_accuracy import TASKS as OTHERS
from likewise import Decision
from likewise.classifier import Classifier
from likewise.data.labelled import read_examples
from likewise.data.reading import Reading

COMPLAINTS = Reading(text_column=("Consumer complaint narrative",), label_column="Sub-product")
TASKS = {"cfpb": ("cfpb/train.csv", "cfpb/test.csv", COMPLAINTS)} | OTHERS
WORD = re.compile(r"\w+")
TOP, KERNEL_WIDTH = 5, 0.25


def without(text: str, words: Collection[str]) -> str:
    return WORD.sub(lambda word: "" if word[0].lower() in words else word[0], text)


def shares(model: Classifier, texts: Sequence[str], label: str) -> list[float]:
    """A text with no word left is rejected, and gives the label nothing."""
    evidence = (one.explanation.evidence if isinstance(one, Decision) else [] for one in model.explain(texts))
    return [sum(cited.share for cited in own if cited.label == label) for own in evidence]


def shown(decision: Decision) -> list[str]:
    """In the order of the first citation's phrases, without the little words that join a phrase."""
    phrases = [WORD.findall(one.text.lower()) for one in decision.explanation.evidence[0].words]
    words = (w for own in phrases for i, w in enumerate(own) if i in (0, len(own) - 1) or w not in STOP_WORDS)
    return [*dict.fromkeys(words)][:TOP]


def by_lime(model: Classifier, decision: Decision, samples: int) -> list[str]:
    words, rng = np.array(sorted(set(WORD.findall(decision.text.lower())))), np.random.default_rng(0)
    kept = np.ones((samples, len(words)), bool)
    for own in kept[1:]:
        own[rng.choice(len(words), rng.integers(1, len(words) + 1), replace=False)] = False
    values = shares(model, [without(decision.text, set(words[~own])) for own in kept], decision.label)
    distances = 1 - np.sqrt(kept.mean(axis=1))  # by the cosine
    fitted = Ridge().fit(kept, values, np.exp(-((distances / KERNEL_WIDTH) ** 2) / 2))
    return words[np.argsort(-fitted.coef_)[:TOP]].tolist()


def fall(model: Classifier, decision: Decision, words: Collection[str]) -> float:
    before, after = shares(model, [decision.text, without(decision.text, words)], decision.label)
    return before - after


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", choices=TASKS)
    parser.add_argument("--texts", type=int, default=30, help="that LIME explains")
    parser.add_argument("--samples", type=int, default=300, help="that LIME draws for each")
    parser.add_argument("--models", type=Path, help="keep the trained models here, and reuse them")
    arguments, rng = parser.parse_args(), random.Random(0)
    header("Task", "Accuracy", "Median share held", "Fall: shown words", "LIME's", "Random ones")
    for name in arguments.tasks:
        *files, reading = TASKS[name]
        train, test = (read_examples(data(file), reading) for file in files)
        with tempfile.TemporaryDirectory() as scratch:
            if not (folder := Path(arguments.models or scratch) / f"{name}-0").exists():
                likewise.train([(one.text, one.label) for one in train], folder, progress=False)
            model = likewise.load(folder)
            decisions = model.explain(one.text[:20_000] for one in test)
            firsts = [one.explanation.evidence[0] for one in decisions]
            held = median(sum(own.contribution for own in one.words) / one.similarity for one in firsts)
            accuracy = fmean(one.label == own.label for one, own in zip(decisions, test, strict=True))
            falls = []
            for one in random.Random(0).sample(decisions, arguments.texts):
                every = sorted(set(WORD.findall(one.text.lower())))
                tops = (
                    shown(one),
                    by_lime(model, one, arguments.samples),
                    rng.sample(every, min(TOP, len(every))),
                )
                falls.append([fall(model, one, words) for words in tops])
        errors = np.std(falls, axis=0) / len(falls) ** 0.5
        figures = (
            f"{mean:.2f} ± {error:.2f}" for mean, error in zip(np.mean(falls, axis=0), errors, strict=True)
        )
        row(name, f"{100 * accuracy:.1f}", f"{held:.0%}", *figures)


if __name__ == "__main__":
    main()
