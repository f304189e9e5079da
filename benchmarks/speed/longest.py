"""CPU-seconds for the costliest texts within the limits, from the text to its explanation."""

import random
import statistics

from benchmarks.common import header, longest_text, row
from benchmarks.speed.broker import BANKING
from benchmarks.speed.one_core import by_stage
from benchmarks.speed.questions import TEST, Models, one_thread, texts
from likewise.core.messages import MAX_CHARACTERS
from likewise.core.settings import Settings
from likewise.model.folder import STARTER, Model
from likewise.pipeline.pipeline import Pipeline

RUNS = 3


def costly(seed: int, characters: int = MAX_CHARACTERS) -> dict[str, str]:
    """Other words for each seed, so that no run finds the lemmas of the one before in a cache."""
    rng, questions = random.Random(seed), texts(TEST) * 2
    prose = " ".join(question.strip(" ?") for question in rng.sample(questions, len(questions)))

    def syllables(count: int) -> str:
        return "".join(chr(0xAC01 + 28 * rng.randrange(399)) for _ in range(count))

    return {
        "English prose": prose[:characters],
        "Codes such as w017": longest_text(characters).replace("w", "abc"[seed]),
        "Long Korean words": " ".join(["한국말" * 11] * (characters // 34)),
        "Random Korean words": " ".join(syllables(4) for _ in range(characters // 5)),
    }


def main(models: Models) -> None:
    folders = {"starter": STARTER} | {
        preset: models(preset, BANKING) for preset in ("sparse-fast", "sparse", "accurate")
    }
    header("CPU-seconds", "Characters", *costly(0))
    with one_thread():
        for name, folder in folders.items():
            model = Model(folder)
            by_stage(pipeline := Pipeline(model, Settings()), ["Is it warm?"])
            limit = model.config.scope.characters
            sets = (costly(seed, limit).values() for seed in range(RUNS))
            runs = [[sum(by_stage(pipeline, [text])[1]) for text in own] for own in sets]
            row(
                name,
                f"{limit:,}",
                *(f"{statistics.median(seconds):.2f}" for seconds in zip(*runs, strict=True)),
            )
