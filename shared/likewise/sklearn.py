"""Likewise as a scikit-learn classifier of texts."""

import logging
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from likewise.core.arrays import Floats
from likewise.core.errors import LikewiseError
from likewise.core.files import atomic_folder
from likewise.core.messages import Rejection, Result
from likewise.core.payloads import batched, to_payload
from likewise.core.settings import read_settings
from likewise.data.reading import Reading
from likewise.data.table import as_label, as_text
from likewise.model.destination import check_destination
from likewise.model.folder import Model
from likewise.model.manifest import Manifest
from likewise.pipeline.pipeline import Pipeline
from likewise.training.train import train

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import type_of_target
    from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d
except ImportError:
    raise LikewiseError("likewise.sklearn needs scikit-learn: pip install scikit-learn") from None

__all__ = ["LikewiseClassifier"]

log = logging.getLogger(__name__)


class LikewiseClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn classifier of texts, for use in pipelines, cross-validation and grid searches.

    In every method, `X` is a sequence of texts or a table with one column of them. With `field_column`, it
    is a data frame or a sequence of mappings that has those columns, and one more with the texts.

    Args:
        preset: The name of a training preset, such as "fast". The default is "sparse".
        landmarks: Upper limit on the number of landmarks. The default is the preset's.
        config: A TOML file, or the same content as a mapping, whose values override the preset's.
        seed: The seed for all random choices in training.
        language: The texts' language as an ISO 639-1 code, or "multi" for a mix. The default is "en".
        field_column: The names of the columns of `X` that are fields, such as ["Company"].

    Attributes:
        classes_: The distinct labels that `fit` saw, in sorted order. With several labels a text, these are
            the numbers of the columns of `y`.
    """

    def __init__(
        self,
        preset: str | None = None,
        *,
        landmarks: int | None = None,
        config: str | Path | Mapping[str, Any] | None = None,
        seed: int = 0,
        language: str | None = None,
        field_column: Sequence[str] | None = None,
    ) -> None:
        self.preset, self.landmarks, self.config, self.seed = preset, landmarks, config, seed
        self.language, self.field_column = language, field_column

    def fit(self, X: Any, y: Any) -> Self:
        """Train a model, which replaces any that was fitted before.

        Args:
            X: The texts.
            y: The label of each text. For several labels a text, a matrix [texts, labels] of zeros and ones,
                as `MultiLabelBinarizer` makes it.

        Returns:
            This estimator.

        Raises:
            ValueError: If `X` is not one column of texts, `X` and `y` differ in length, a label is blank, or
                two different labels are the same when written as text.
            LikewiseError: If the configuration is invalid, or there are fewer than two labels.
        """
        texts, several = self._requests(X), np.ndim(y) == 2 and type_of_target(y) == "multilabel-indicator"
        y = (y.toarray() if hasattr(y, "toarray") else np.asarray(y)) if several else column_or_1d(y)
        check_consistent_length(texts, y)
        self.classes_ = np.arange(y.shape[1]) if several else np.unique(y)
        if len({as_label(label) for label in self.classes_.tolist()} - {""}) < len(self.classes_):
            raise ValueError("The labels must be distinct as text, and none may be blank.")
        with tempfile.TemporaryDirectory() as scratch:
            labels = [np.flatnonzero(row == 1).tolist() for row in y] if several else y.tolist()
            examples = (one | {"label": label} for one, label in zip(texts, labels, strict=True))
            options = {
                "progress": False,
                "several_labels": "keep" if several else "whole",
                **self.get_params(),
            }
            folder = train(examples, Path(scratch, "model"), **options)
            # As bytes, so that the estimator can be pickled and sent between processes.
            self.files_ = {file.name: file.read_bytes() for file in folder.iterdir()}
        self.__dict__.pop("_loaded", None)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Compute the probability of each class for each text.

        A text that Likewise rejects, such as an empty one, is logged and gets equal probabilities. With
        several labels a text, each has a score of its own instead, and a rejected text's are all 0.

        Args:
            X: The texts.

        Returns:
            An array [texts, classes], with its columns in the order of `classes_`.

        Raises:
            NotFittedError: If `fit` has not been called.
            ValueError: If `X` is not one column of texts.
        """
        pipeline, model, _ = self._load()
        names = [as_label(label) for label in self.classes_.tolist()]
        columns, texts = [names.index(label) for label in model.labels], self._requests(X)
        probabilities = np.zeros((len(texts), len(names)))
        jobs = (job for batch in pipeline.classify(batched(map(to_payload, texts))) for job in batch)
        for row, job in zip(probabilities, jobs, strict=True):
            if isinstance(job, Rejection):
                log.warning("Text %s is rejected: %s", job.id, job.message)
                row[:] = 0 if model.task == "labels" else 1 / len(names)
            else:
                row[columns] = job.scored.scores.probabilities
        return probabilities

    def predict(self, X: Any) -> Any:
        """Predict the most probable label of each text, even where the model would abstain.

        Args:
            X: The texts.

        Returns:
            An array with one of `classes_` for each text or, with several labels a text, a matrix like `y`.

        Raises:
            NotFittedError: If `fit` has not been called.
            ValueError: If `X` is not one column of texts.
        """
        scores, needed = self.predict_proba(X), self._load()[1].manifest.label_threshold
        return (scores.round(6) >= needed).astype(int) if needed else self.classes_[scores.argmax(axis=1)]

    def explain(self, X: Any) -> list[Result]:
        """Classify texts, and explain each decision.

        Args:
            X: The texts.

        Returns:
            A `Decision` or a `Rejection` for each text, in order. Its labels are strings, whatever the type
            of `classes_`.

        Raises:
            NotFittedError: If `fit` has not been called.
            ValueError: If `X` is not one column of texts.
        """
        return list(self._load()[0].explain(batched(map(to_payload, self._requests(X)))))

    def save(self, folder: str | Path, *, force: bool = False) -> None:
        """Write the fitted model to a folder that `likewise.load` and the services can read.

        Args:
            folder: Where to write it. The model is named after this folder.
            force: Whether to replace a model that is already there.

        Raises:
            NotFittedError: If `fit` has not been called.
            LikewiseError: If the folder is not writable, holds other files, or holds a model and `force` is
                false.
        """
        check_is_fitted(self)
        check_destination(Path(folder), force)
        with atomic_folder(Path(folder)) as draft:
            for name, content in self.files_.items():
                (draft / name).write_bytes(content)
            Manifest.read(draft).model_copy(update={"name": Path(folder).resolve().name}).write(draft)

    def _requests(self, X: Any) -> list[dict[str, Any]]:
        if not (names := Reading.of(field_column=self.field_column).fields):
            return [{"text": text} for text in _texts(X)]
        rows, requests = X.to_dict("records") if hasattr(X, "columns") else X, []
        for row in rows:
            others = row.keys() - set(names) if isinstance(row, Mapping) else ()
            if len(others) != 1:
                raise ValueError(f"X must have the columns {', '.join(names)}, and one more with the texts.")
            fields = {name: as_text(row.get(name)) or None for name in names}
            requests.append({"text": as_text(row[next(iter(others))]), "fields": fields})
        return requests

    def _load(self) -> tuple[Pipeline, Model, tempfile.TemporaryDirectory[str]]:
        if "_loaded" not in vars(self):
            scratch = tempfile.TemporaryDirectory()  # removed with the estimator
            self.save(scratch.name)
            model = Model(Path(scratch.name))
            self._loaded = Pipeline(model, read_settings()), model, scratch
        return self._loaded

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_loaded"}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, True, False
        tags.classifier_tags.multi_label = True
        return tags


def _texts(X: Any) -> list[str]:
    cells = np.asarray(X, dtype=object)
    if cells.ndim == 0 or cells.size != len(cells):
        raise ValueError("X must be a sequence of texts, or one column of them.")
    return [as_text(cell) for cell in cells.ravel()]
