"""Frames and arguments from HuRIC's raw commands, over ten folds, beside a plain tagger.

python -m benchmarks.commands
"""

import itertools
import statistics
import time
import warnings
from collections.abc import Iterator
from xml.etree import ElementTree

import numpy as np
import torch
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from benchmarks.common import data, header, row
from likewise.commands import candidates
from likewise.commands.parts import on_words
from likewise.core.messages import NONE, PREDICATE, Argument
from likewise.core.payloads import to_payload
from likewise.core.progress import Progress
from likewise.core.settings import Settings
from likewise.data.example import Part, pair, parts_in
from likewise.data.reading import Reading
from likewise.evaluation.commands import Tally
from likewise.evaluation.cross_validation import fold_models
from likewise.pipeline.pipeline import Pipeline
from likewise.text.instance import Instance
from likewise.text.parse import Parse
from likewise.training.corpus import Corpus
from likewise.training.succession import Destination
from likewise.training.train import prepare

FOLDS, DEVELOPMENT = 10, 3  # the first three folds served to choose the settings
QUIET = Progress(shown=False)


class Tagger:
    """Each word is tagged from its vector and its neighbours': with a frame, then B, I or O for each."""

    def __init__(self, corpus: Corpus) -> None:
        self._frames, words, phrases = sorted(set(corpus.labels)), [], []
        for example, sentence in zip(corpus.examples, corpus.instances, strict=True):
            parse, parts = sentence.parse, on_words(example, sentence.parse)
            frames = {parse.within(own.span)[0]: label for own, label in parts if own.frame == PREDICATE}
            words += ((x, frames.get(i, NONE)) for i, x in enumerate(_windows(sentence)))
            for at, frame in frames.items():
                tags = ["O"] * len(parse.words)
                for own, label in parts:
                    if own.frame == frame and parse.within(own.predicate) == [at]:
                        for n, i in enumerate(parse.within(own.span)):
                            tags[i] = ("I" if n else "B") + label.rpartition(".")[2]
                phrases += zip(self._beside(sentence, at, frame), tags, strict=True)
        self._words, self._phrases = (
            MLPClassifier((256,), max_iter=30, random_state=0).fit(*zip(*rows, strict=True))
            for rows in (words, phrases)
        )

    def _beside(self, sentence: Instance, at: int, frame: str) -> np.ndarray:
        windows = _windows(sentence)
        distance = np.eye(17)[np.clip(np.arange(len(windows)) - at, -4, 12) + 4]
        same = np.concatenate([sentence.vectors["contextual"][at], np.equal(self._frames, frame)])
        return np.hstack([windows, distance, np.tile(same, (len(windows), 1))], dtype=np.float32)

    def __call__(self, sentence: Instance) -> Iterator[Part]:
        words = sentence.parse.words
        for at, frame in enumerate(self._words.predict(_windows(sentence)).tolist()):
            if frame != NONE:
                predicate = words[at].start, words[at].end
                yield Part(Argument(frame=PREDICATE, predicate=predicate, span=predicate), frame)
                tags = self._phrases.predict(self._beside(sentence, at, frame)).tolist()
                for first, tag in enumerate(tags):
                    if tag != "O" and (tag[0] == "B" or not first or tags[first - 1][1:] != tag[1:]):
                        more = len([*itertools.takewhile(f"I{tag[1:]}".__eq__, tags[first + 1 :])])
                        span = words[first].start, words[first + more].end
                        yield Part(
                            Argument(frame=frame, predicate=predicate, span=span), pair(frame, tag[1:])
                        )


def _windows(sentence: Instance) -> np.ndarray:
    vectors = np.pad(sentence.vectors["contextual"].astype(np.float32), ((1, 1), (0, 0)))
    return np.hstack([vectors[:-2], vectors[1:-1], vectors[2:]])


def annotated_heads() -> dict[str, list[tuple[str, int, int]]]:
    """By text, each argument's label and where its span and HuRIC's own head word start."""
    heads = {}
    for file in sorted(data("huric").rglob("*.hrc")):
        for command in ElementTree.parse(file).iter("command"):
            tokens = {one.get("id"): one.get("surface") for one in command.iterfind("tokens/token")}
            lengths = (len(surface) + 1 for surface in tokens.values())
            starts = dict(zip(tokens, itertools.accumulate(lengths, initial=0), strict=False))
            heads[" ".join(tokens.values())] = [
                (pair(frame.get("name"), one.get("type")), starts[one[0].get("id")], starts[head])
                for frame in command.iterfind("semantics/frames/frame")
                for one in frame.iterfind("frameElements/frameElement")
                if (head := one.get("semanticHead")) in starts
            ]
    return heads


def limits(corpus: Corpus) -> None:
    found, agreed, heads = [], [], annotated_heads()
    for example, sentence in zip(corpus.examples, corpus.instances, strict=True):
        parse: Parse = sentence.parse
        for own, label in on_words(example, parse):
            if own.frame != PREDICATE:
                found.append(own in candidates.arguments(parse, own.frame, own.predicate))
                start = parse.words[candidates.head_of(parse, own.span)].start
                agreed += (at == start for *key, at in heads[example.text] if key == [label, own.span[0]])
    print(f"Arguments that are among the candidates: {statistics.fmean(found):.1%}")
    print(f"Head words that are those of the corpus's annotation: {statistics.fmean(agreed):.1%}")


def main() -> None:
    training = prepare(data("huric"), Reading(task="commands"), Destination(), Settings(), QUIET)
    limits(training.corpus)
    tallies = {(name, part): Tally() for name in ("Likewise", "Tagger") for part in ("all", "unseen")}
    seconds = 0.0
    for number, (test, rest, model) in enumerate(fold_models(training, FOLDS)):
        pipeline, tagger = Pipeline(model, Settings()), Tagger(rest)
        list(pipeline.explain([map(to_payload, rest.texts[:20])]))
        start = time.process_time()
        decisions = [one for one in pipeline.explain([map(to_payload, test.texts)]) if one.model_dump_json()]
        seconds += time.process_time() - start
        for example, sentence, decision in zip(test.examples, test.instances, decisions, strict=True):
            truth, parse = on_words(example, sentence.parse), sentence.parse
            for part in ("all", "unseen")[: 1 + (number >= DEVELOPMENT)]:
                tallies["Likewise", part].add(truth, parts_in(decision), parse, decision.abstained)
                tallies["Tagger", part].add(truth, list(tagger(sentence)), parse, False)
    header(
        "", "Folds", "Commands", "Frames", "Spans", "Heads", "Wholly right", "Abstains", "Right of the rest"
    )
    for key, tally in tallies.items():
        count, *shares = tally.figures().values()
        row(*key, count, *(f"{100 * share:.1f}" for share in shares))
    print(f"Commands a CPU-second, explained: {len(training.corpus.labels) / seconds:.0f}")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Stochastic Optimizer")
    torch.set_num_threads(1)
    with threadpool_limits(1):
        main()
