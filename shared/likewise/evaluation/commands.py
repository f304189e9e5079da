"""How well a model finds the frames and arguments of commands."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from likewise.commands.candidates import head_of
from likewise.commands.parts import on_words
from likewise.core.messages import PREDICATE, Decision
from likewise.core.payloads import batched, to_payload
from likewise.core.progress import Progress
from likewise.core.settings import Settings
from likewise.data.example import Example, Part, parts_in, warn_of
from likewise.model.folder import Model
from likewise.pipeline.jobs import Classified
from likewise.pipeline.pipeline import Pipeline
from likewise.text.parse import Parse

KINDS = ("frames", "spans", "heads")


class Tally:
    """A frame is right at its predicate. An argument also needs its frame, role, and span or head."""

    def __init__(self) -> None:
        self._counts = Counter[object]()

    def add(self, truth: Sequence[Part], given: Sequence[Part], parse: Parse | None, abstained: bool) -> None:
        for kind, wanted, found in zip(KINDS, _keys(truth, parse), _keys(given, parse), strict=True):
            self._counts[kind, "right"] += (wanted & found).total()
            self._counts[kind, "all"] += wanted.total() + found.total()
        right, answered = set(truth) == set(given), not abstained
        self._counts.update(
            examples=1, right=int(right), answered=int(answered), both=int(right and answered)
        )

    def add_model(
        self, model: Model, examples: Sequence[Example], settings: Settings, progress: Progress
    ) -> None:
        """An abstention counts by its best guess, and a rejection as finding nothing."""
        pipeline, remaining, refused = Pipeline(model, settings), iter(examples), []
        with progress.step("Explaining", len(examples)) as advance:
            for batch in pipeline.classify(batched(to_payload(one.text) for one in examples)):
                for job, result, example in zip(batch, pipeline.explainer(batch), remaining, strict=False):
                    if isinstance(job, Classified) and isinstance(result, Decision):
                        self.add(on_words(example, job.parse), parts_in(result), job.parse, result.abstained)
                    else:
                        refused.append(example.place)
                        self.add(example.parts or (), [], None, True)
                advance(len(batch))
        warn_of(refused, "Rejected, and counted as mistakes")

    def figures(self) -> dict[str, Any]:
        counts = self._counts
        return {
            "examples": counts["examples"],
            **{f"{kind}_f1": 2 * counts[kind, "right"] / (counts[kind, "all"] or 1) for kind in KINDS},
            "accuracy": counts["right"] / counts["examples"],
            "abstained": 1 - counts["answered"] / counts["examples"],
            "answered_accuracy": counts["both"] / counts["answered"] if counts["answered"] else None,
        }


def _keys(parts: Iterable[Part], parse: Parse | None) -> list[Counter[object]]:
    frames = [one for one in parts if one.argument.frame == PREDICATE]
    spans = [one for one in parts if one.argument.frame != PREDICATE]
    heads = [(label, own.predicate, parse and head_of(parse, own.span)) for own, label in spans]
    return [Counter(frames), Counter(spans), Counter(heads)]
