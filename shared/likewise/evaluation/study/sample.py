"""Drawing the explanations to be rated."""

import hashlib
import itertools
import logging
import random
from collections.abc import Sequence
from typing import get_args

from likewise.core.errors import LikewiseError
from likewise.core.messages import Decision, Request, Result, Style
from likewise.core.payloads import batched, to_payload
from likewise.core.progress import Progress
from likewise.core.settings import Settings
from likewise.data.example import Example, joined
from likewise.evaluation.study.sheets import Item
from likewise.model.folder import Model
from likewise.pipeline.pipeline import Pipeline

log = logging.getLogger(__name__)

STYLES: tuple[Style, ...] = get_args(Style)


def sample(
    model: Model, examples: Sequence[Example], size: int, seed: int, settings: Settings, progress: Progress
) -> list[Item]:
    """Up to `size` items, shuffled: as many right decisions as wrong ones, each under all three models.

    Wrong decisions are scarce and have to be used three times. So are the right ones, or a rater could tell
    them apart by their repeats.
    """
    pipeline, rng = Pipeline(model, settings), random.Random(seed)

    def explain(requests: Sequence[Request], style: Style | None = None) -> list[Result]:
        return list(pipeline.explain(batched(to_payload(request, style=style) for request in requests)))

    distinct = {one.identity: one for one in examples if one.quotable}.values()
    requests = [one.as_request for one in distinct]
    results = itertools.chain.from_iterable(progress.map("Classifying", explain, requests))
    by_outcome: dict[bool, list[Example]] = {True: [], False: []}
    for example, result in zip(distinct, results, strict=True):
        if isinstance(result, Decision) and not result.abstained:
            by_outcome[joined(result.labels) == model.class_of(example)].append(example)
    right, wrong = len(by_outcome[True]), len(by_outcome[False])
    each = min(size // (2 * len(STYLES)), right, wrong)
    if not each:
        raise LikewiseError(
            f"A study needs right and wrong decisions, and there are {right} and {wrong}, respectively. "
            "Give more examples that the model was not trained on."
        )
    chosen = [example for own in by_outcome.values() for example in rng.sample(own, each)]
    items, requests = [], [one.as_request for one in chosen]
    for style in STYLES:
        for example, request, decision in zip(chosen, requests, explain(requests, style), strict=True):
            assert isinstance(decision, Decision)
            # Not a row number, so that a sheet cannot be scored with another study's key.
            name = hashlib.sha256(f"{seed} {model.ref.id} {style} {request!r}".encode()).hexdigest()[:10]
            label, truth = joined(decision.labels), model.class_of(example)
            items.append(Item(f"i{name}", style, label == truth, label, truth, decision.explanation.text))
    if len(items) < size:
        log.warning(
            "%d right and %d wrong decisions give %d balanced items, not %d. "
            "For a longer sheet, give more examples.",
            right,
            wrong,
            len(items),
            size,
        )
    rng.shuffle(items)
    return items
