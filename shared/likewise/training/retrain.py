"""Training a sparse model again, with its settings and its lessons."""

from collections.abc import Sequence
from pathlib import Path

from likewise.core.errors import LikewiseError
from likewise.core.progress import Progress
from likewise.core.settings import Settings
from likewise.data.labelled import Labelled, read_labelled
from likewise.data.reading import Reading
from likewise.model.folder import Model
from likewise.model.labels import reading_for
from likewise.privacy.marks import Private
from likewise.training.succession import Destination, Succession
from likewise.training.train import Training, prepared

MOST_LOST = 0.02  # of the examples. Repeats are one landmark


def prepare_again(
    model: Model,
    data: Sequence[Path],
    unlabelled: Path | None,
    reading: Reading,
    destination: Destination,
    settings: Settings,
    progress: Progress,
) -> Training:
    """Without `data`, on its own landmarks."""
    config, record = model.sparse, model.manifest.training
    if record.unlabelled and not unlabelled:
        raise LikewiseError("It learned from unlabelled texts, which it does not keep. Give --unlabelled.")
    succession, reading = Succession.of(destination, settings), reading_for(config, reading)
    if data:
        labelled = read_labelled(data, reading, language=config.language)
    else:
        predecessor = succession.predecessor
        assert predecessor
        own = predecessor.examples(config, succession.marks, taught=False)
        changed = model.manifest.changes.since_training if model.manifest.changes else 0
        sources = sum(len(one.origins) or 1 for one in own) + changed
        if sources < (1 - MOST_LOST) * record.examples:
            raise LikewiseError(
                f"It was trained on {record.examples:,} examples, and keeps only {len(own):,}, since the "
                "others were private, repeated or left out. Give the training data."
            )
        labelled = Labelled(Private(), [], [], set(), own)
    return prepared(labelled, unlabelled, reading, config, succession, settings, record.seed, progress)
