"""The pairs of words that a citation shows as matching."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from likewise.text.parse import Parse

Matches: TypeAlias = list[dict[str, Any]]  # the fields of each Match, which its Citation validates in one go


def as_matches(
    pairs: Sequence[Sequence[int]], contributions: Sequence[float], parse: Parse, other: Parse
) -> Matches:
    matches = []
    for (i, j), contribution in zip(pairs, contributions, strict=True):
        if contribution:
            word, peer = parse.words[i], other.words[j]
            matches.append(
                {
                    "word": parse.text[word.start : word.end],
                    "span": (word.start, word.end),
                    "landmark_word": other.text[peer.start : peer.end],
                    "landmark_span": (peer.start, peer.end),
                    "contribution": round(contribution * 1e4) / 1e4,  # several times quicker than round(x, 4)
                }
            )
    return matches
