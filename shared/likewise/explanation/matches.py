"""What a citation shows of how a text is like its landmark."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from likewise.core.messages import Span
from likewise.text.parse import Parse

Matches: TypeAlias = list[dict[str, Any]]  # the fields of each Match, which its Citation validates in one go


class Likeness(NamedTuple):
    """These fields of a citation."""

    matches: Matches
    words: Sequence[dict[str, Any]] = ()
    passage: Span | None = None
    landmark_passage: Span | None = None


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
