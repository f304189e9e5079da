"""A model's decisions on a labelled sample of traffic."""

import logging
from collections.abc import Sequence

from likewise.calibrating.fit import Review
from likewise.core.errors import LikewiseError
from likewise.core.messages import NONE, Decision
from likewise.core.settings import Settings
from likewise.data.example import Example, as_requests
from likewise.data.parents import true_parents
from likewise.model.folder import Model
from likewise.model.labels import labels_of
from likewise.model.quotes import quotes_of
from likewise.pipeline.intake import Intake
from likewise.pipeline.pipeline import Pipeline

log = logging.getLogger(__name__)

MOST_UNKNOWN = 0.05  # of the sample. A few labels may be new, but many are misspelt or another model's


def reviews_of(model: Model, examples: Sequence[Example], settings: Settings) -> list[Review]:
    """A text that is a landmark is left out, since the model would only recognise it."""
    _check(model, examples)
    quotes = quotes_of(model)
    unseen = [one for one in examples if not quotes.made_from(one.text)]
    if 2 * len(unseen) < len(examples):
        raise LikewiseError(
            "Most of these texts are the model's own examples. Give a random sample of real traffic that it "
            "was neither trained on nor taught."
        )
    if seen := len(examples) - len(unseen):
        log.warning("Texts that are the model's own examples, and are left out: %d", seen)
    results = Pipeline(model, settings, Intake(truncate=True)).explain(as_requests(unseen))
    return [
        _review(result, example, model)
        if isinstance(result, Decision)
        else Review("", 0, is_right=False, is_open=False)
        for result, example in zip(results, unseen, strict=True)
    ]


def _review(decision: Decision, example: Example, model: Model) -> Review:
    truth, manifest = labels_of(example, model.config), model.manifest
    parents = true_parents(truth, example.parents, manifest.parents) or {NONE}
    return Review.of(decision, truth, bool(manifest.calibration), parents)


def _check(model: Model, examples: Sequence[Example]) -> None:
    known = {*model.labels, NONE}
    unknown = [own for one in examples if (own := set(labels_of(one, model.config)) - known)]
    named = ", ".join(sorted(set[str]().union(*unknown))[:10])
    if len(unknown) > MOST_UNKNOWN * len(examples):
        raise LikewiseError(
            f"The model lacks the labels of {len(unknown):,} of these texts: {named}. Mend their spelling "
            "or, where no label fits, write (none) or give --none-label."
        )
    if unknown:
        log.warning("Labels that the model lacks, counted as mistakes: %s", named)
    if 4 * len({one.identity for one in examples}) < len(examples):
        raise LikewiseError("Most of these rows repeat another, so they are no random sample of traffic.")
