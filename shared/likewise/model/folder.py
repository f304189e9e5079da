"""Reading and writing a model folder. Each part is read, and checked, only by the stage that needs it."""

import functools
import itertools
import json
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, Field, ValidationError

from likewise.core.arrays import Arrays, Bools, Floats, Ints
from likewise.core.errors import LikewiseError, describe
from likewise.core.files import atomic_folder, sha256
from likewise.core.messages import Argument, Kind, ModelRef, Pairs
from likewise.data.example import Example
from likewise.data.parents import by_label
from likewise.model import labels
from likewise.model.config import DenseConfig, SparseConfig
from likewise.model.explanation_config import ExplanationConfig
from likewise.model.files import INHERITED, LANDMARKS, LESSONS, VECTORS, WEIGHTS
from likewise.model.manifest import Manifest, damaged
from likewise.privacy.origins import Origin
from likewise.text.instance import Instance
from likewise.text.parse import Parse, Word

log = logging.getLogger(__name__)

STARTERS = Path(__file__).parent.parent / "starters"
STARTER, DENSE_STARTER = STARTERS / "questions", STARTERS / "questions-dense"


class Landmark(BaseModel, frozen=True):
    """A training example that is stored in a model, to be compared with texts and quoted in explanations.

    Attributes:
        text: What its sender wrote, masked unless the model was trained without masking.
        argument: Its labelled phrase, in a model of semantic roles or of commands.
        label: Its label. In a model of several labels, all of them joined by " + ", or "(none)".
        labels: All its labels.
        fine_label: Its finer label, if the data had one.
        id: The id of its row in the training data, if the data had ids.
        kind: Whether it is an "example", or the "name" or "description" of its label.
        fields: The name and the value of each of its fields that counts, and that holds no personal data.
        parents: Each of its labels that has a group, with that.
        origins: Hashes of the texts that it was made from. A landmark of a folder in format 3 or earlier has
            none, and its text is cleaned and masked when it is quoted.
    """

    text: str
    argument: Argument | None
    label: str
    labels: tuple[str, ...] = Field(default_factory=lambda own: (own["label"],))
    fine_label: str | None = None
    id: str | None = None
    kind: Kind = "example"
    fields: Pairs = ()
    parents: Pairs = ()
    origins: tuple[Origin, ...] = ()

    @property
    def ids(self) -> set[str]:
        """The ids of all the rows that it stands for. Several may be masked alike."""
        return set(filter(None, (self.id, *(one.id for one in self.origins))))


class _Parsed(BaseModel):
    words: tuple[Word, ...]


Row = TypeVar("Row", Landmark, _Parsed)


class Model:
    def __init__(
        self, folder: Path, explanation: Mapping[str, Any] | None = None, name: str | None = None
    ) -> None:
        """`explanation` overrides the settings of that name that the model was trained with."""
        self.folder, self.manifest = folder, Manifest.read(folder)
        self.ref = ModelRef(name=name or self.manifest.name, id=self.manifest.id)
        self.labels, self.config = self.manifest.labels, self.manifest.config
        self.task, self.network = self.manifest.task, self.manifest.network
        self.frames = sorted(self.manifest.frames or ())
        try:
            self.explanation = ExplanationConfig(
                **{**self.config.explanation.model_dump(), **(explanation or {})}
            )
        except ValidationError as error:
            raise LikewiseError(f"The explanation's settings are wrong. {describe(error)}.") from None
        known = {*self.labels, *(part for label in self.labels for part in label.split("."))}
        parents = (parent for own in self.manifest.parents.values() for parent in own)
        if unknown := set(self.explanation.names) - known - {*self.frames, *self.config.fields, *parents}:
            log.warning(
                "The model %s ignores these display names, which match none of its labels or frames: %s",
                self.ref.name,
                ", ".join(sorted(unknown)),
            )

    @functools.cached_property
    def landmarks(self) -> list[Landmark]:
        return self._rows(Landmark)

    @functools.cached_property
    def parses(self) -> list[Parse]:
        """The landmarks' parses. They are most of the file, so only those who need them read them."""
        rows = zip(self.landmarks, self._rows(_Parsed), strict=True)
        return [Parse(one.text, parsed.words, one.argument) for one, parsed in rows]

    def _rows(self, kind: type[Row]) -> list[Row]:
        """Each has a line of its own. All the JSON at once would take several times their memory."""
        return [
            kind.model_validate_json(line.rstrip(b",")) for line in self.read(LANDMARKS).split(b"\n")[1:-2]
        ]

    @functools.cached_property
    def label_matrix(self) -> Bools:
        """[landmarks, labels]"""
        return labels.label_matrix([one.labels for one in self.landmarks], self.labels)

    @functools.cached_property
    def landmark_classes(self) -> Ints:
        """[landmarks]: the position of each one's label, where each has exactly one."""
        classes: Ints = self.label_matrix.argmax(axis=1)
        return classes

    @functools.cached_property
    def text_labels(self) -> list[str]:
        """Those that a decision may have: in a model of commands, not the roles."""
        return list(itertools.compress(self.labels, self.allowed(None)))

    @functools.cached_property
    def bare_texts(self) -> list[str]:
        """The landmarks' texts without case, spaces or punctuation, for telling repeats."""
        return ["".join(filter(str.isalnum, one.text.casefold())) or one.text for one in self.landmarks]

    def reference(self, argument: Argument | None) -> Floats:
        """[landmarks]: the usual kernel values, their means over the training examples (of that frame)."""
        row: Floats = self.references[self.frames.index(argument.frame) if argument and self.frames else 0]
        return row

    @functools.cached_property
    def references(self) -> Floats:
        return safetensors.numpy.load(self.read(WEIGHTS))["references"]

    def class_of(self, example: Example) -> str:
        return labels.class_of(example, self.config)

    def allowed(self, argument: Argument | None) -> Bools:
        return labels.allowed(self.labels, self.manifest.frames, self.config, argument)

    def read_vectors(self) -> Arrays:
        """Of each kind, those of all the landmarks."""
        return safetensors.numpy.load(self.read(VECTORS))

    def read_instances(self) -> list[Instance]:
        """The landmarks with their vectors."""
        instances = [Instance(parse, {}) for parse in self.parses]
        word_starts = [0, *itertools.accumulate(len(parse.words) for parse in self.parses)]
        for kind, rows in self.read_vectors().items():
            starts = range(len(instances) + 1) if kind in ("sentence", "profile", "fields") else word_starts
            for instance, (start, end) in zip(instances, itertools.pairwise(starts), strict=True):
                instance.vectors[kind] = rows[start:end]
        return instances

    @property
    def records_lessons(self) -> bool:
        return LESSONS in self.manifest.checksums or (self.folder / INHERITED).is_file()

    @property
    def has_lessons(self) -> bool:
        return self.records_lessons or bool(self.manifest.changes)

    @property
    def sparse(self) -> SparseConfig:
        """Its configuration, for code that works only with the sparse network."""
        if not isinstance(self.config, SparseConfig):
            raise LikewiseError(
                f"{self.ref.name!r} is a dense model, whose network has a weight for each landmark, so only "
                "retraining can change or check it. For this command, train a model with the preset 'sparse'."
            )
        return self.config

    @property
    def dense(self) -> DenseConfig:
        """Its configuration, for code that works only with the dense network."""
        if not isinstance(self.config, DenseConfig):
            raise LikewiseError(f"{self.ref.name!r} is not a dense model.")
        return self.config

    def read(self, name: str) -> bytes:
        try:
            content = (self.folder / name).read_bytes()
        except OSError as error:
            raise damaged(self.folder, f"{name} cannot be read ({error.strerror})") from None
        if sha256(content) != (checksum := self.manifest.checksums.get(name)):
            if sha256(content.replace(b"\r\n", b"\n")) == checksum:
                raise LikewiseError(
                    f"The model in {self.folder} is damaged: {name} does not match its checksum, because its "
                    "line endings were changed to CRLF, as Git's core.autocrlf does on Windows. Commit a "
                    ".gitattributes with the line `* -text` in the model's or the store's folder, and clone "
                    "again."
                )
            raise damaged(self.folder, f"{name} does not match its checksum")
        return content

    def verify(self) -> None:
        for name in self.manifest.checksums:
            self.read(name)


def find_model(given: str | Path | None) -> Path:
    """A folder, or else the starter model of that name. By default, the sparse one."""
    if given is None:
        return STARTER
    starters = {one.name: one for one in (STARTER, DENSE_STARTER)}
    if Path(given).exists() or str(given) not in starters:
        return Path(given)
    log.info("There is no folder %s here, so this is the starter model of that name.", given)
    return starters[str(given)]


def write_model(
    folder: Path,
    manifest: Manifest,
    networks: Mapping[str, bytes],
    weights: Arrays,
    records: Sequence[Landmark],
    instances: Sequence[Instance],
) -> None:
    """`networks` are the files that are ready as they are. `records` and `instances` are the landmarks'."""
    vectors = {
        kind: np.concatenate([one.vectors[kind] for one in instances]) for kind in instances[0].vectors
    }
    pairs = zip(records, instances, strict=True)
    rows = (record.model_dump(exclude_defaults=True) | {"words": one.parse.words} for record, one in pairs)
    lines = ",\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    files = {
        **networks,
        WEIGHTS: safetensors.numpy.save(weights),
        LANDMARKS: f"[\n{lines}\n]\n".encode(),
        VECTORS: safetensors.numpy.save(vectors),
    }
    checksums = {name: sha256(content) for name, content in files.items()}
    with atomic_folder(folder) as draft:
        for name, content in files.items():
            (draft / name).write_bytes(content)
        parents = by_label(one.parents for one in records)
        manifest.model_copy(update={"checksums": checksums, "parents": parents}).write(draft)
