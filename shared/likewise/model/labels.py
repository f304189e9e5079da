"""Which class an example is, and which classes an argument may get."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import numpy as np

from likewise.core.arrays import Bools
from likewise.core.errors import BadExample, LikewiseError
from likewise.core.messages import NONE, PREDICATE, Argument, Decision
from likewise.data.example import Example, pair, unpair
from likewise.model.config import Config

if TYPE_CHECKING:  # every service imports this module, and none needs the readers of files
    from likewise.data.reading import Reading


def class_of(example: Example, config: Config) -> str:
    label = example.label
    if config.fine_labels:
        if not example.fine_label:
            raise BadExample(
                example.place,
                "the model uses fine labels as its classes, but this example has no `fine_label`.",
            )
        label = example.fine_label
    return pair(example.argument.frame, label) if example.argument and config.roles == "pairs" else label


def labels_of(example: Example, config: Config) -> tuple[str, ...]:
    return example.labels if config.task == "labels" else (class_of(example, config),)


def given_for(decision: Decision, truth: Collection[str]) -> set[str]:
    """The labels that count: to abstain is right where no label fits, and elsewhere the best guess counts."""
    return set(truth) if decision.abstained and set(truth) <= {NONE} else set(decision.labels)


def without_frame(label: str, argument: Argument | None) -> str:
    """An argument's role, as a file gives it."""
    return label.removeprefix(pair(argument.frame, "")) if argument else label


def reading_for(config: Config, reading: "Reading") -> "Reading":
    """A model of several labels takes all of a row's, and one of commands its frames."""
    if reading.parent_column and not config.parent_column:
        raise LikewiseError("This model's labels have no parents. For --parent-column, train it anew.")
    reading = with_fields_of(reading, config).model_copy(update={"known_parent": config.parent_column})
    if config.task == "commands":
        return reading.model_copy(update={"task": "commands"})
    if reading.task == "commands":
        raise LikewiseError("This model was not trained with --task commands.")
    if config.task == "labels":
        return reading.model_copy(update={"several_labels": "keep"})
    if reading.several_labels == "keep":
        raise LikewiseError("This model gives one label a text. For --several-labels keep, retrain it.")
    return reading


def with_fields_of(reading: "Reading", *configs: Config) -> "Reading":
    """A table's columns are found by the names that they had in training."""
    fields = {name: one for config in configs for name, one in config.fields.items()}
    if unknown := [name for name in reading.field_column if name not in fields]:
        raise LikewiseError(
            f"The model has no field {unknown[0]!r}. Its fields are: {', '.join(fields) or 'none'}."
        )
    counted = (name for config in configs for name, one in config.fields.items() if one.weight)
    return reading.model_copy(update={"known_fields": (*reading.known_fields, *counted)})


def label_matrix(own: Sequence[Collection[str]], labels: list[str]) -> Bools:
    """[texts, labels], from each text's own labels."""
    table, positions = np.zeros((len(own), len(labels)), bool), {label: i for i, label in enumerate(labels)}
    for row, some in zip(table, own, strict=True):
        row[[positions[label] for label in some]] = True
    return table


def allowed(
    labels: list[str], frames: dict[str, list[str]] | None, config: Config, argument: Argument | None
) -> Bools:
    """Which labels an argument may get: any pair, or else the roles seen with its frame."""
    if config.task == "commands":
        frame = argument.frame if argument and argument.frame != PREDICATE else ""
        return np.array([unpair(label)[0] == frame for label in labels])
    if config.roles == "pairs" or not (frames and argument and argument.frame in frames):
        return np.ones(len(labels), bool)
    return np.isin(labels, frames[argument.frame])


def none_of(frame: str) -> str:
    """In a model of commands, the label of a word that evokes no frame, or a phrase that has no role."""
    return NONE if frame == PREDICATE else pair(frame, NONE)


def is_none(label: str) -> bool:
    return unpair(label)[1] == NONE


def asked_of(candidate: Argument, about: str | None) -> str | None:
    """The label that a word or phrase of a command is asked about. Of a role, a word is asked its frame."""
    frame, _ = unpair(about or "")
    if candidate.frame == PREDICATE:
        return frame or about
    return about if candidate.frame == frame else None
