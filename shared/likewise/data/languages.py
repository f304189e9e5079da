"""Whether a data set is in the language that its model is for."""

import random
import re
from collections import Counter
from collections.abc import Sequence

from likewise.core.errors import LikewiseError
from likewise.text.cleaning.excerpt import plain
from likewise.text.cleaning.message import excerpt_of

SAMPLE = 300  # texts
FEWEST_BYTES = 18  # a shorter text's language cannot be told, unless by its script
OTHER_SCRIPT = re.compile(rb"(?:[\xe3-\xed]..){2}", re.DOTALL)  # two Chinese, Japanese or Korean characters
NOTABLE, FEWEST_TEXTS = 0.15, 3  # the share and the number of texts that a language must have


def language_code(given: str) -> str:
    """Of a code that a user gave, which may have a region, as de-CH does."""
    if not (found := re.fullmatch(r"([a-z]{2}|multi)(?:[-_]\w+)*", given.lower())):
        raise LikewiseError(f"The language {given!r} is neither a two-letter code, such as de, nor multi.")
    return found[1]


def languages_of(texts: Sequence[str]) -> dict[str, float]:
    """The share of each notable language, by its ISO 639-1 code, the greatest first."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    sample = (text[:2_000] for text in random.Random(0).sample(texts, min(SAMPLE, len(texts))))
    prose = (" ".join(plain(own.prose if (own := excerpt_of(text)) else text).split()) for text in sample)
    encoded = (text.lower().encode(errors="ignore") for text in prose)
    if not (telling := [one for one in encoded if len(one) >= FEWEST_BYTES or OTHER_SCRIPT.search(one)]):
        return {}
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    identifier.set_languages([code for code in identifier.labels if len(code) == 2])
    counts = Counter(identifier.classify(text)[0] for text in telling).most_common()
    return {code: n / len(telling) for code, n in counts if n >= max(FEWEST_TEXTS, NOTABLE * len(telling))}
