"""manifest.json, which says what a model folder holds."""

import hashlib
import json
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError, computed_field

from likewise.core.errors import LikewiseError, describe
from likewise.core.messages import Task
from likewise.model.calibration import Calibration
from likewise.model.config import CONFIGS, Config, NetworkName
from likewise.model.upgrade import upgrade

FORMAT = 8
FILE = "manifest.json"
STALE_COUNT, STALE_SHARE = 20, 0.05  # of changed landmarks. Both must be reached


class EncoderIdentity(BaseModel):
    name: str
    checksums: dict[str, str]


class TrainingRecord(BaseModel):
    seed: int
    examples: int
    unkept: int | None = None  # the different examples that are no landmarks. Older folders do not say
    unlabelled: int = 0
    epochs: int
    dev_accuracy: float | None


class Changes(BaseModel):
    """How a version differs from the one that it was made from. It holds no text, and no row's id."""

    parent: str
    added: dict[str, int]  # landmarks, by label
    relabelled: dict[str, dict[str, int]]  # by old label, then by new
    withdrawn: dict[str, int]
    since_training: int  # changed landmarks, over this version and all that led to it

    def __str__(self) -> str:
        relabelled = sum(count for new in self.relabelled.values() for count in new.values())
        counts = sum(self.added.values()), relabelled, sum(self.withdrawn.values())
        parts = zip(counts, ("added", "relabelled", "withdrawn"), strict=True)
        listed = ", ".join(f"{count:,} {what}" for count, what in parts if count)
        return f"from {self.parent}: {listed or 'calibrated'}"


class Manifest(BaseModel):
    format: int = FORMAT
    id: str = ""
    name: str
    labels: list[str]
    frames: dict[str, list[str]] | None  # for a role model, the labels seen with each frame
    parents: dict[str, list[str]] = {}  # of each label that has any
    config: Config
    threshold: float  # the support below which it abstains, or 0 where the calibration decides that alone
    calibration: Calibration | None = None
    label_threshold: float = 0  # with several labels, the score that one needs
    parser: str
    encoder: EncoderIdentity | None
    training: TrainingRecord
    changes: Changes | None = None  # if it was made by teaching, withdrawing or calibrating
    checksums: dict[str, str] = {}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def task(self) -> Task:
        return self.config.task

    @computed_field  # type: ignore[prop-decorator]
    @property
    def network(self) -> NetworkName:
        return self.config.kind

    @property
    def is_calibration_stale(self) -> bool:
        """Whether the model has changed much since it was calibrated on real traffic."""
        if not (self.calibration and self.calibration.reviews and self.changes):
            return False
        changed = self.changes.since_training - self.calibration.changes
        is_much = changed >= max(STALE_COUNT, STALE_SHARE * self.training.examples)
        return is_much or len(self.labels) != self.calibration.labels

    def write(self, folder: Path) -> None:
        fields = self.model_dump(mode="json", exclude={"config": {"task"}}) | {"format": FORMAT}
        _write(folder, fields | {"id": _content_hash(fields)})

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / FILE
        if not path.is_file():
            raise LikewiseError(f"{folder} is not a model: it has no {FILE}. `likewise train` makes one.")
        try:
            fields = json.loads(path.read_bytes())
            if fields["format"] > FORMAT:
                raise LikewiseError(
                    f"The model in {folder} has format {fields['format']}, and this Likewise reads up to "
                    f"{FORMAT}. Upgrade Likewise."
                )
            if fields["id"] != _content_hash(fields):
                raise damaged(folder, f"{FILE} was changed after training")
            fields = upgrade(fields)
            config = CONFIGS[fields["network"]].model_validate(fields["config"] | {"task": fields["task"]})
            return cls.model_validate(fields | {"config": config})
        except ValidationError as error:
            raise damaged(folder, f"{FILE}: {describe(error)}") from None
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise damaged(folder, f"{FILE} cannot be read ({error!r})") from None


def copy_manifest(source: Path, folder: Path, name: str) -> None:
    """Under another name, and with the same id."""
    _write(folder, json.loads((source / FILE).read_bytes()) | {"name": name})


def _write(folder: Path, fields: dict[str, Any]) -> None:
    (folder / FILE).write_text(json.dumps(fields, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def damaged(folder: Path, cause: str) -> LikewiseError:
    return LikewiseError(f"The model in {folder} is damaged: {cause}. Copy it again, or retrain it.")


def _content_hash(fields: dict[str, Any]) -> str:
    """Covers the other files through their checksums. A model keeps its id under another name."""
    content = {key: value for key, value in fields.items() if key not in ("id", "name")}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]
