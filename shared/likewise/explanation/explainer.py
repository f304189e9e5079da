"""From a network's decisions back to landmarks, and on to words."""

import numpy as np

from likewise.arrays import Floats, Ints
from likewise.explanation.analogies import active_and_consistent, explanatory_model
from likewise.explanation.wording import WORDINGS, Wording
from likewise.messages import Citation, Explanation, Request
from likewise.model.folder import Model
from likewise.network.lrp import epsilon_lrp


class Explainer:
    def __init__(self, model: Model) -> None:
        self._config, self._labels, self._landmarks = model.explanation, model.labels, model.landmarks
        self._weights = model.read_weights().in_float64()
        self._landmark_labels = np.array([landmark.label for landmark in model.landmarks])
        self._wording = Wording(WORDINGS[self._config.wording] | self._config.templates, self._config.names)

    def relevance(self, c: Floats, predicted: Ints) -> Floats:
        """Each landmark's share of the predicted class's logit: [batch, landmarks]."""
        return epsilon_lrp(self._weights, c, np.eye(len(self._labels))[predicted])

    def explain(self, request: Request, label: str, c: Floats, relevance: Floats) -> Explanation:
        """Why one text, with kernel values `c`, got `label`, or why not the label that it asks about."""
        about, style = request.about or label, request.style or self._config.style
        tau = 1 if about == label else -1
        candidates = active_and_consistent(relevance, self._landmark_labels == about, tau, self._config.k)
        cited = explanatory_model(candidates, style, self._config.k1)
        supporting, opposing = ([self._cite(i, c, relevance) for i in side] for side in cited)
        return Explanation(
            text=self._wording.sentence(request, about, tau > 0, supporting, opposing),
            style=style,
            ranking=self._config.ranking,
            about=about,
            accepted=tau > 0,
            contrast=opposing[0].label if opposing else None,
            supporting=supporting,
            opposing=opposing,
        )

    def _cite(self, i: int, c: Floats, relevance: Floats) -> Citation:
        landmark = self._landmarks[i]
        return Citation(
            landmark=i,
            text=landmark.text,
            argument=landmark.argument,
            label=landmark.label,
            relevance=float(f"{relevance[i]:.6g}"),
            similarity=round(float(c[i]), 6),
        )
