"""Strings without meaning. Trained on them too, a network stops being sure of nonsense."""

import random
import string

from likewise.data.example import Example
from likewise.model.config import Config
from likewise.training.corpus import Corpus

ALPHABETS = (
    string.ascii_lowercase,
    string.ascii_letters + string.digits,
    "asdfghjkl",
    "qwertyuiop",
)


def nonsense(count: int, seed: int, config: Config, like: Corpus) -> Corpus:
    return like.alike([Example(text, ("",), "", fine_label="-") for text in gibberish(count, seed)], config)


def gibberish(count: int, seed: int) -> list[str]:
    rng = random.Random(seed)

    def letters() -> str:
        alphabet = rng.choice(ALPHABETS)
        return " ".join(
            "".join(rng.choices(alphabet, k=rng.randint(2, 10))) for _ in range(rng.randint(1, 10))
        )

    def syllable() -> str:
        return rng.choice("bcdfghjklmnprstvwz") + rng.choice("aeiou") + rng.choice(["", "", "n", "r", "s"])

    def syllables() -> str:
        return " ".join(
            "".join(syllable() for _ in range(rng.randint(1, 4))) for _ in range(rng.randint(2, 10))
        )

    return [rng.choice([letters, syllables])() + rng.choice(["", "", "?", "."]) for _ in range(count)]
