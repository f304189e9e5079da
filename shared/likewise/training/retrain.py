"""Training a sparse model again, with its settings and its lessons."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from likewise.core.errors import LikewiseError
from likewise.core.progress import Progress
from likewise.core.settings import Settings
from likewise.data.example import Example
from likewise.data.fields import agree, coarse
from likewise.data.labelled import Labelled, read_labelled
from likewise.data.reading import Reading
from likewise.data.unlabelled import for_unlabelled
from likewise.kernels.config import FieldConfig
from likewise.model.config import Config
from likewise.model.folder import Model
from likewise.model.labels import reading_for
from likewise.model.quotes import Quotes, quotes_of
from likewise.privacy.marks import Private
from likewise.training.succession import Destination, Succession
from likewise.training.train import Training, prepared

log = logging.getLogger(__name__)

MOST_LOST = 0.02  # of the examples


def prepare_again(
    model: Model,
    data: Sequence[Path],
    unlabelled: Path | None,
    reading: Reading,
    destination: Destination,
    settings: Settings,
    progress: Progress,
) -> Training:
    """On its own examples, to which `data` adds."""
    config, record = model.sparse, model.manifest.training
    if record.unlabelled and not unlabelled:
        raise LikewiseError("It learned from unlabelled texts, which it does not keep. Give --unlabelled.")
    succession, reading = Succession.of(destination, settings), reading_for(config, reading)
    assert succession.predecessor
    # Learned weights are learned anew, so even a field that had none is read.
    reading = reading.model_copy(update={"known_fields": tuple(config.fields)})
    fields = {
        name: FieldConfig(edges=one.edges) if one.learned else one for name, one in config.fields.items()
    }
    config = config.with_similarity(fields=fields)
    labelled = Labelled(Private(), [], [], set())
    if data:
        elsewhere = for_unlabelled(unlabelled, reading).named_columns
        labelled = read_labelled(data, reading, language=config.language, elsewhere=elsewhere)
    own = succession.predecessor.examples(config, succession.marks | labelled.private, taught=False)
    quotes = quotes_of(model)
    labelled.examples, others = _merged(labelled.examples, own, quotes, config)
    lost = [name for name, one in model.config.fields.items() if not one.weight and others and data]
    if lost:
        log.warning(
            "The model did not keep %s. To learn from that, give its training data too.", " or ".join(lost)
        )
    is_whole = record.unkept is not None and record.unkept <= MOST_LOST * record.examples
    if not is_whole and 2 * len(others) > len(own):  # the data is not what it was trained on
        raise LikewiseError(
            "The model may not hold all of its examples, as when some were private. "
            f"Give the training data{' too' * bool(data)}."
        )
    labelled.examples[:0] = others
    return prepared(labelled, unlabelled, reading, config, succession, settings, record.seed, progress)


def _merged(
    rows: list[Example], own: list[Example], quotes: Quotes, config: Config
) -> tuple[list[Example], list[Example]]:
    """The rows, with the fields and parents of the `own` examples that they stand for, and the others."""
    by_text, merged, replaced = defaultdict[str, list[Example]](list), [], set[int]()
    for one in own:
        by_text[one.text].append(one)
    for row in rows:
        texts = dict.fromkeys((row.text, *(quotes.records[i].text for i in quotes.made_from(row.text))))
        fields = coarse(row.fields, config.fields)
        alike = [one for text in texts for one in by_text.get(text, ()) if agree(one.fields, fields)]
        replaced.update(map(id, alike))
        merged += [_filled(row, one) for one in {one.fields: one for one in alike}.values()] or [row]
    return merged, [one for one in own if id(one) not in replaced]


def _filled(row: Example, old: Example) -> Example:
    fields, parents = dict(old.fields) | dict(row.fields), dict(old.parents) | dict(row.parents)
    return replace(row, fields=tuple(fields.items()), parents=tuple(parents.items()), id=row.id or old.id)
