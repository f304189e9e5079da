"""Writing what has been learned to a model folder."""

from pathlib import Path

from likewise.model.files import ENCODER, LESSONS, PARSING_HEAD, TOKENIZER
from likewise.model.folder import write_model
from likewise.model.lessons import Lessons
from likewise.model.manifest import EncoderIdentity, Manifest, TrainingRecord
from likewise.model.selection import as_landmark
from likewise.text.encoder import int8_checksums
from likewise.training.corpus import Corpus
from likewise.training.learned import Learned


def save(
    learned: Learned, out: Path, name: str | None, seed: int, corpus: Corpus, lessons: Lessons | None = None
) -> None:
    landmarks = learned.landmarks
    encoder = landmarks.language.encoder if landmarks.instances[0].vectors else None
    generation = len(lessons.ancestors) if lessons is not None else 0
    kept = {one.as_stored.text for one in landmarks.examples}
    manifest = Manifest(
        name=name or out.resolve().name,
        labels=learned.labels,
        frames=learned.frames,
        config=learned.config,
        threshold=learned.threshold,
        calibration=learned.calibration and learned.calibration.model_copy(update={"generation": generation}),
        label_threshold=learned.label_threshold,
        parser=landmarks.language.parser_name,
        encoder=EncoderIdentity(name=encoder.name, checksums=encoder.checksums) if encoder else None,
        training=TrainingRecord(
            seed=seed,
            examples=len(corpus.labels),
            unkept=len({one.as_stored.text for one in corpus.examples} - kept),
            unlabelled=len(corpus.pile),
            epochs=learned.epochs,
            dev_accuracy=learned.dev_accuracy,
        ),
    )
    networks = learned.networks()
    # One that is not a file exists nowhere else, and cannot be made again unless it is the default in int8.
    if encoder and isinstance(encoder.network, bytes) and encoder.checksums != int8_checksums():
        networks |= {ENCODER: encoder.network, TOKENIZER: encoder.tokenizer}
    if head := landmarks.language.head:
        networks[PARSING_HEAD] = head
    taught = tuple(i for i, example in enumerate(landmarks.examples) if example.taught)
    if lessons is not None and (lessons := lessons.model_copy(update={"taught": taught})):
        networks[LESSONS] = lessons.as_file()
    weights = learned.weights() | {"references": learned.references}
    pairs = zip(landmarks.examples, landmarks.instances, strict=True)
    records = [as_landmark(example, instance.parse, learned.config) for example, instance in pairs]
    write_model(out, manifest, networks, weights, records, landmarks.instances)
