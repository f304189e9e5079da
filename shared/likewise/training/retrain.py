"""Training a sparse model again, with its settings and its lessons."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from likewise.core.errors import LikewiseError
from likewise.core.progress import Progress
from likewise.core.settings import Settings
from likewise.data.fields import agree, coarse
from likewise.data.labelled import Labelled, read_labelled
from likewise.data.reading import Reading
from likewise.data.unlabelled import for_unlabelled
from likewise.kernels.config import FieldConfig
from likewise.model.folder import Model
from likewise.model.labels import reading_for
from likewise.model.quotes import quotes_of
from likewise.privacy.marks import Private
from likewise.training.succession import Destination, Succession
from likewise.training.train import Training, prepared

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
    # The weights are learned anew, so even a field that had none is read.
    reading = reading.model_copy(update={"known_fields": tuple(config.fields)})
    config = config.with_similarity(
        fields={name: FieldConfig(edges=one.edges) for name, one in config.fields.items()}
    )
    labelled = Labelled(Private(), [], [], set())
    if data:
        elsewhere = for_unlabelled(unlabelled, reading).named_columns
        labelled = read_labelled(data, reading, language=config.language, elsewhere=elsewhere)
    own = succession.predecessor.examples(config, succession.marks | labelled.private, taught=False)
    quotes = quotes_of(model)
    given = defaultdict(list)  # by a landmark's text, the fields of the rows that have it
    for one in labelled.examples:
        for text in {one.text, *(quotes.records[i].text for i in quotes.made_from(one.text))}:
            given[text].append(coarse(one.fields, config.fields))
    others = [one for one in own if not any(agree(one.fields, fields) for fields in given.get(one.text, ()))]
    is_whole = record.unkept is not None and record.unkept <= MOST_LOST * record.examples
    if not is_whole and 2 * len(others) > len(own):  # the data is not what it was trained on
        raise LikewiseError(
            "The model may not hold all of its examples, as when some were private. "
            f"Give the training data{' too' * bool(data)}."
        )
    labelled.examples[:0] = others
    return prepared(labelled, unlabelled, reading, config, succession, settings, record.seed, progress)
