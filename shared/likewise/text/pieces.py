"""A text's word pieces, and which of them each of its words overlaps."""

from typing import NamedTuple

import numpy as np

from likewise.core.arrays import Floats, Ints
from likewise.text.masks import with_stand_ins
from likewise.text.parse import Parse
from likewise.text.tokenizer import Tokenizer

# Of one text, which bounds its cost. English at the limits has up to 1,400; Korean can have ten times more.
MOST_PIECES = 2_000
FIRST_PIECES = 4


class Pieces(NamedTuple):
    ids: Ints  # [pieces]
    first: Ints  # [words]: the position of each word's first piece
    counts: Ints  # [words]: which may be 0
    cut: bool  # the text had more

    def sum_by_word(self, states: Floats) -> Floats:
        """From [pieces, d] to [words, d]."""
        sums = np.zeros((len(self.first), states.shape[1]), np.float32)
        for row, first, count in zip(sums, self.first.tolist(), self.counts.tolist(), strict=True):
            for k in range(first, first + count):
                row += states[k]
        return sums

    def first_by_word(self) -> Ints:
        """int32 [words, FIRST_PIECES]: the ids, then −1."""
        ids, none = self.ids.tolist(), [-1] * FIRST_PIECES
        spans = zip(self.first.tolist(), self.counts.tolist(), strict=True)
        return np.array(
            [(ids[first : first + count] + none)[:FIRST_PIECES] for first, count in spans], np.int32
        )


def pieces_of(parse: Parse, tokenizer: Tokenizer) -> Pieces:
    parse = parse.squeezed()
    encoding = tokenizer(with_stand_ins(parse.text))
    ids, offsets = np.array(encoding.ids, int), np.array(encoding.offsets, int).reshape(-1, 2)
    starts, ends = [word.start for word in parse.words], [word.end for word in parse.words]
    if cut := len(ids) > MOST_PIECES:
        kept = first_of_each(np.searchsorted(starts, offsets[:, 0], "right"))
        ids, offsets = ids[kept], offsets[kept]
    first = offsets[:, 1].searchsorted(starts, "right")
    return Pieces(ids, first, offsets[:, 0].searchsorted(ends) - first, cut)


def first_of_each(owners: Ints) -> Ints:
    """Which pieces to keep, given each one's word, in order. The longest words lose their ends."""
    ranks = np.arange(len(owners)) - np.searchsorted(owners, owners)
    return np.sort(np.argsort(ranks, kind="stable")[:MOST_PIECES])
