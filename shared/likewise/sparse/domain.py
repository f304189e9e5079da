"""Whether a text is about the model's domain at all, or about something else in everyday life.

"My knee is broken" is as close to "a leg of the table is cracked" as many real returns are. Only texts from
outside the domain show in which direction it lies from them.
"""

import numpy as np

from likewise.core.arrays import Floats

COVERED = 0.6  # an everyday text with this cosine to a landmark is part of the domain
INSIDE = 0.2  # the score from which a text surely belongs
SIDE = 128  # the weight of the landmarks, and that of the everyday texts, against a ridge of 1


def fit_domain(landmarks: Floats, everyday: Floats) -> Floats:
    """float32 [size + 1]: a ridge regression from sentence vectors to 1 for a landmark, and else to −1."""
    outside = everyday[(everyday @ landmarks.T).max(axis=1) < COVERED]
    moments, target = np.diag(np.append(np.ones(landmarks.shape[1]), 1e-6)), np.zeros(landmarks.shape[1] + 1)
    for sign, vectors in ((1, landmarks), (-1, outside)):
        rows, weight = np.pad(vectors, ((0, 0), (0, 1)), constant_values=1), SIDE / max(len(vectors), 1)
        moments += weight * rows.T @ rows
        target += sign * weight * rows.sum(axis=0)
    return np.linalg.solve(moments, target).astype(np.float32)


def belonging(domain: Floats, texts: Floats, landmarks: Floats) -> Floats:
    """For pairs of a text and a landmark, 0 or else how much further outside the domain the text lies."""
    own, theirs = ((side * domain[:-1]).sum(axis=1) + domain[-1] for side in (texts, landmarks))
    found: Floats = np.minimum(0, own - np.minimum(INSIDE, theirs))
    return found
