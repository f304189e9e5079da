"""Strings without meaning. Trained to prefer no class on them, a network stops being sure of nonsense."""

import random
import string

ALPHABETS = (
    string.ascii_lowercase,
    string.ascii_letters + string.digits,
    "asdfghjkl",
    "qwertyuiop",
)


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
