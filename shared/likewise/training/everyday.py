"""Model-written English sentences about many things, from which a model learns where its domain ends."""

from importlib.resources import files

import numpy as np

from likewise.core.arrays import Floats
from likewise.data.example import Example
from likewise.model.config import Config
from likewise.training.corpus import Corpus


def everyday_vectors(config: Config, like: Corpus) -> Floats | None:
    """Their sentence vectors. A model of another language would only learn to tell the languages apart."""
    if config.language != "en" or config.task not in ("label", "labels"):
        return None
    if sum(one.kind == "example" for one in like.examples) < len(set(like.labels)):
        return None  # beside labels' names, any sentence would look like an everyday one
    texts = (files("likewise.training") / "everyday.txt").read_text(encoding="utf-8").splitlines()
    corpus = like.alike([Example(text, ("",), "", fine_label="-") for text in texts], config)
    return np.concatenate([one.vectors["sentence"] for one in corpus.instances])
