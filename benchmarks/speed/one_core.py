"""Texts a CPU-second on the UIUC test questions: Likewise by preset and stage, and its peers."""

import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from benchmarks import linear
from benchmarks.common import header, row
from benchmarks.speed import peers
from benchmarks.speed.questions import TEST, TRAINING, Models, forget_words, one_thread, questions, texts
from likewise.core.payloads import BATCH
from likewise.core.settings import Settings
from likewise.dense.kernel import vectors_needed
from likewise.model.folder import Model
from likewise.pipeline.jobs import Received
from likewise.pipeline.pipeline import Pipeline
from likewise.text.encoder import load_encoder

PRESETS = ("sparse-fast", "sparse", "fast", "paper", "accurate")
ROUNDS = 3
TORCH, GRADIENTS = "BERT-base, torch", "BERT-base, integrated gradients"
PUBLISHED_BERT = "97.4, as published"

Timing = tuple[list[str], list[float]]  # the labels, and each stage's CPU-seconds a text
Timer = Callable[[Sequence[str], int], Timing]  # from texts and a batch size


def by_stage(pipeline: Pipeline, sentences: Sequence[str], size: int = BATCH) -> Timing:
    """The explainer's time includes writing the JSON."""
    labels, seconds = [], [0.0] * len(pipeline.stages)
    for first in range(0, len(sentences), size):
        jobs = [Received("1", text.encode(), None) for text in sentences[first : first + size]]
        for i, stage in enumerate(pipeline.stages):
            start = time.process_time()
            jobs = stage(jobs)
            if stage is pipeline.explainer:
                _ = [decision.model_dump_json() for decision in jobs]
            seconds[i] += (time.process_time() - start) / len(sentences)
        labels += [decision.label for decision in jobs]
    return labels, seconds


def likewise(folder: Path) -> Timer:
    """Its caches hold what the training questions left."""
    model = Model(folder)
    pipeline = Pipeline(model, Settings())
    static = model.network != "sparse" and "static" in vectors_needed(model.config.kernels)
    by_stage(pipeline, texts(TRAINING)[: None if static else 1000])
    caches = [load_encoder(None, 1)._lemmas]
    if model.network != "sparse":
        caches.append(pipeline.explainer.loaded(model.ref)[1]._matcher._cited)
    warm, parser = [dict(cache) for cache in caches], pipeline.stages[0].loaded(model.ref)[1].parser

    def timer(sentences: Sequence[str], size: int) -> Timing:
        forget_words()
        parser._load()
        parser.parse([(text, None) for text in texts(TRAINING)[:300]])
        for cache, content in zip(caches, warm, strict=True):
            cache.clear()
            cache.update(content)
        return by_stage(pipeline, sentences, size)

    return timer


def sample(count: int) -> list[str]:
    """Test questions at even steps from the short to the long."""
    ordered = sorted(texts(TEST), key=lambda text: (len(text.split()), len(text)))
    return [ordered[int((i + 0.5) * len(ordered) / count)] for i in range(count)]


def peer(classify: peers.Classify) -> Timer:
    classify(texts(TRAINING)[:1])

    def timer(sentences: Sequence[str], size: int) -> Timing:
        start = time.process_time()
        labels = [one for i in range(0, len(sentences), size) for one in classify(sentences[i : i + size])]
        return labels, [(time.process_time() - start) / len(sentences)]

    return timer


def accuracy(labels: Sequence[str]) -> str:
    right = [label == example.label for label, example in zip(labels, questions(TEST), strict=True)]
    return f"{100 * statistics.mean(right):.1f}"


def rate(timings: list[Timing]) -> str:
    """The median, the slowest and the quickest."""
    rates = sorted(float(f"{1 / sum(seconds):.3g}") for _, seconds in timings)
    return f"{rates[len(rates) // 2]:,g} ({rates[0]:,g} to {rates[-1]:,g})" if rates else ""


def main(models: Models) -> None:
    folders, test = {f"`{preset}`": models(preset) for preset in PRESETS}, texts(TEST)
    with one_thread():
        network = (bert := peers.Bert()).to_onnx()
        timers = {name: likewise(folder) for name, folder in folders.items()} | {
            TORCH: peer(bert.in_torch),
            "BERT-base, ONNX": peer(bert.in_onnx(network)),
            "BERT-base, ONNX in int8": peer(bert.in_onnx(bert.to_int8(network, texts(TRAINING)[:50]))),
            GRADIENTS: peer(bert.with_integrated_gradients),
            "MiniLM, logistic regression": peer(peers.fitted(linear.minilm(), questions(TRAINING))),
            "TF-IDF, linear SVM": peer(peers.fitted(linear.tf_idf(), questions(TRAINING))),
            "fastText": peer(peers.fast_text(questions(TRAINING))),
        }
        batched, alone = defaultdict(list), defaultdict(list)
        for _ in range(ROUNDS):  # in turns, since a shared machine's speed drifts
            for name, timer in timers.items():
                alone[name].append(timer(sample(8 if name == GRADIENTS else 50), 1))
                if name != GRADIENTS:  # its steps fill a batch
                    batched[name].append(timer(test, BATCH if name in folders else len(test)))
    header("Texts a CPU-second", "Accuracy", "In batches", "Times BERT in torch", "One at a time")
    for name in timers:
        published = "" if "int8" in name else PUBLISHED_BERT  # quantising may cost some
        right = published if "BERT" in name else accuracy(batched[name][0][0])
        ratios = [
            sum(bert) / sum(own) for (_, bert), (_, own) in zip(batched[TORCH], batched[name], strict=False)
        ]
        times = f"{statistics.median(ratios):.1f}" if ratios else ""
        row(name, right, rate(batched[name]), times, rate(alone[name]))
    header("CPU ms a text", "Parser", "Kernel, with the encoder", "Inference", "Explainer")
    for name in folders:
        row(name, *(f"{ms:.2f}" for ms in 1e3 * np.median([seconds for _, seconds in batched[name]], axis=0)))
