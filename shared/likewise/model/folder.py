"""Reading and writing a model folder. Each part is read, and checked, only by the stage that needs it."""

import functools
import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, TypeAdapter, ValidationError

from likewise.errors import LikewiseError, describe
from likewise.explanation.config import ExplanationConfig
from likewise.files import atomic_folder
from likewise.messages import Argument, ModelRef
from likewise.model.manifest import Manifest, damaged
from likewise.network.weights import Weights
from likewise.syntax.parse import Parse, Word
from likewise.vectors.instance import Instance

STARTER = Path(__file__).parent.parent / "starter"
NETWORK, WEIGHTS = "network.onnx", "weights.safetensors"
LANDMARKS, VECTORS = "landmarks.json", "vectors.safetensors"
PARTS = (NETWORK, WEIGHTS, LANDMARKS, VECTORS)


class Landmark(BaseModel, frozen=True):
    text: str
    argument: Argument | None
    label: str
    words: tuple[Word, ...]


class Model:
    def __init__(self, folder: Path, explanation: Mapping[str, Any] | None = None) -> None:
        """`explanation` overrides the settings of that name that the model was trained with."""
        self.folder, self.manifest = folder, Manifest.read(folder)
        self.ref = ModelRef(name=self.manifest.name, id=self.manifest.id)
        self.labels, self.config = self.manifest.labels, self.manifest.config
        try:
            self.explanation = ExplanationConfig(
                **{**self.config.explanation.model_dump(), **(explanation or {})}
            )
        except ValidationError as error:
            raise LikewiseError(f"The explanation's settings are wrong. {describe(error)}.") from None

    @functools.cached_property
    def landmarks(self) -> list[Landmark]:
        return TypeAdapter(list[Landmark]).validate_json(self.read(LANDMARKS))

    def read_instances(self) -> list[Instance]:
        """The landmarks with their vectors."""
        instances = [Instance(Parse(one.text, one.words, one.argument), {}) for one in self.landmarks]
        word_ends = np.cumsum([len(landmark.words) for landmark in self.landmarks])
        for kind, rows in safetensors.numpy.load(self.read(VECTORS)).items():
            parts = np.split(rows, len(instances) if kind == "sentence" else word_ends[:-1])
            for instance, part in zip(instances, parts, strict=True):
                instance.vectors[kind] = part
        return instances

    def read_weights(self) -> Weights:
        return Weights.from_arrays(safetensors.numpy.load(self.read(WEIGHTS)))

    def read(self, name: str) -> bytes:
        try:
            content = (self.folder / name).read_bytes()
        except OSError as error:
            raise damaged(self.folder, f"{name} cannot be read ({error.strerror})") from None
        if hashlib.sha256(content).hexdigest() != self.manifest.checksums.get(name):
            raise damaged(self.folder, f"{name} does not match its checksum")
        return content

    def verify(self) -> None:
        for name in self.manifest.checksums:
            self.read(name)


def write_model(
    folder: Path, manifest: Manifest, onnx: bytes, weights: Weights, landmarks: Sequence[tuple[Instance, str]]
) -> None:
    """`landmarks` are instances with their labels."""
    records = [Landmark(label=label, **vars(instance.parse)) for instance, label in landmarks]
    kinds = landmarks[0][0].vectors
    vectors = {kind: np.concatenate([instance.vectors[kind] for instance, _ in landmarks]) for kind in kinds}
    lines = ",\n".join(json.dumps(record.model_dump(), ensure_ascii=False) for record in records)
    files = {
        NETWORK: onnx,
        WEIGHTS: safetensors.numpy.save(weights.to_arrays()),
        LANDMARKS: f"[\n{lines}\n]\n".encode(),
        VECTORS: safetensors.numpy.save(vectors),
    }
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    with atomic_folder(folder) as draft:
        for name, content in files.items():
            (draft / name).write_bytes(content)
        manifest.model_copy(update={"checksums": checksums}).write(draft)
