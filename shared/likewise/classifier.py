"""A model, loaded to explain in this process."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, overload

import numpy as np

from likewise.core.arrays import Floats
from likewise.core.errors import LikewiseError
from likewise.core.messages import Decision, Rejection, Result, Style
from likewise.core.payloads import RequestLike, as_many, batched, is_single, to_payload
from likewise.core.settings import read_settings
from likewise.model.folder import Landmark, Model, find_model
from likewise.pipeline.jobs import Classified
from likewise.pipeline.pipeline import Pipeline


@dataclass(frozen=True)
class Inspection:
    """A decision with the arrays behind it, as `Classifier.inspect` returns it.

    Attributes:
        decision: The decision, as `Classifier.explain` gives it.
        kernel: The text's similarity to each landmark, in the order of `Classifier.landmarks`.
        reference: Each landmark's usual similarity: its mean over the training examples or, in a role model,
            over those with the request's frame.
        relevance: Each landmark's relevance, as in a citation. A sparse model's is 0 outside the evidence.
        probabilities: Each label's probability or score, in the order of `Classifier.labels`.
    """

    decision: Decision
    kernel: Floats  # [landmarks]
    reference: Floats  # [landmarks]: the usual kernel values
    relevance: Floats  # [landmarks]
    probabilities: Floats  # [labels]


class Classifier:
    """A model that classifies and explains texts in this process. Get one from `likewise.load`.

    It runs the same four stages as the services, and so gives the same results without Kafka or Redis.
    """

    def __init__(self, model: Model) -> None:
        self._model, self._pipeline = model, Pipeline(model, read_settings())

    @property
    def labels(self) -> list[str]:
        """The labels that the model can predict."""
        return list(self._model.text_labels)

    @property
    def landmarks(self) -> list[Landmark]:
        """The training examples that the model compares texts with, and can quote.

        Each has an `id`, a `text`, an `argument`, a `label` and its `labels`. A citation's `landmark` is a
        position in this list.
        """
        return list(self._model.landmarks)

    @overload
    def explain(  # type: ignore[overload-overlap]
        self, texts: RequestLike, *, style: Style | None = None, about: str | None = None
    ) -> Result: ...
    @overload
    def explain(
        self, texts: Iterable[RequestLike | bytes], *, style: Style | None = None, about: str | None = None
    ) -> list[Result]: ...
    def explain(self, texts: Any, *, style: Style | None = None, about: str | None = None) -> Any:
        """Classify texts, and explain each decision.

        Args:
            texts: One request, or an iterable of them. A string is always the text itself. A mapping or a
                `Request` can set other fields too, and bytes are read like a Kafka record's value.
            style: "basic", "multiplicative" or "contrastive", for requests that name no style. The default is
                the model's own.
            about: The label to explain, for requests that name none. The default is the predicted label.

        Returns:
            A list with a `Decision` or a `Rejection` for each request, in order, or just the result if
            `texts` is a single request. An invalid request gives a `Rejection`, and does not raise.
        """
        results = list(self.stream(texts, style=style, about=about))
        return results[0] if is_single(texts) else results

    def stream(
        self, texts: Iterable[RequestLike | bytes], *, style: Style | None = None, about: str | None = None
    ) -> Iterator[Result]:
        """Classify and explain texts lazily, in constant memory.

        Args:
            texts: An iterable of requests, as for `explain`. It is read up to 256 requests ahead.
            style: The style for requests that name none, as for `explain`.
            about: The label to explain for requests that name none, as for `explain`.

        Returns:
            An iterator that yields a `Decision` or a `Rejection` for each request, in order.
        """
        payloads = (to_payload(text, style=style, about=about) for text in as_many(texts))
        return self._pipeline.explain(batched(payloads))

    def inspect(self, text: RequestLike) -> Inspection:
        """Classify one text, and return the values for all landmarks and labels, not only those cited.

        Args:
            text: A text, or a request as a mapping or a `Request`.

        Returns:
            The decision, with its similarities, relevances and probabilities as arrays.

        Raises:
            LikewiseError: If the request is rejected, or the model is one of commands.
        """
        if self._model.task == "commands":
            raise LikewiseError("A command is many decisions. `explain` gives the evidence for each.")
        ((job,),) = self._pipeline.classify([[to_payload(text)]])
        (decision,) = self._pipeline.explainer([job])
        if isinstance(decision, Rejection):
            raise LikewiseError(decision.message)
        assert isinstance(job, Classified)
        explainer: Any = self._pipeline.explainer.loaded(job.model)[1]
        comparer: Any = self._pipeline.kernel.loaded(job.model)[1]
        scores, (relevance,) = job.scored.scores, explainer.relevance([job.scored])
        if self._model.network == "sparse":
            encoded = comparer.encode([job.parse], [tuple(decision.fields.items())])
            near, kernel = scores.neighbours, comparer.kernel(encoded)[0]
            kernel[near.landmarks] = near.similarities  # to the last bit
            relevance = np.bincount(near.landmarks, relevance, len(kernel))
        else:
            kernel = scores.values.similarities
        reference = self._model.reference(job.request.argument).copy()
        return Inspection(decision, kernel, reference, relevance, scores.probabilities)


def load(folder: str | Path | None = None, *, explanation: Mapping[str, Any] | None = None) -> Classifier:
    """Load a model, to classify and explain texts in this process.

    The parser and the encoder are downloaded if the model needs them and they are not in the cache yet.

    Args:
        folder: A model folder, as `likewise.train` writes it. The default is the sparse starter model,
            which classifies questions. "questions-dense" names the dense one, unless there is such a folder.
        explanation: Overrides for the model's explanation settings, such as `{"wording": "paper"}`. The keys
            are those of a configuration's `[explanation]` table.

    Returns:
        The classifier.

    Raises:
        LikewiseError: If the folder holds no model, or a damaged or newer one; if a setting is invalid; or if
            the model's parser or encoder is not available.
    """
    return Classifier(Model(find_model(folder), explanation))
