"""Below the kernel in a model of commands: the words' vectors, and a topic for each candidate.

A candidate's topic says where it stands: among which words, and how to its predicate.
"""

import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from likewise.commands.candidates import roots
from likewise.core.arrays import Arrays, Floats
from likewise.core.messages import PREDICATE, Argument
from likewise.text.instance import Instance

GAP = 2  # empty rows on each side of a sentence, which no convolution reaches across
MARKS = 2_048  # a mark is hashed into one of these, so a frame that is taught later needs no new row
DISTANCES = (-4, -2, -1, 0, 1, 2, 3, 5, 8)  # from the predicate, in words: where each band begins
PLACES = 6


class CandidateVectors:
    def __init__(self, network: bytes) -> None:
        from likewise.core.onnx_runtime import open_session

        self._session = open_session(network, 1)

    def __call__(self, sentence: Instance, candidates: Sequence[Argument]) -> list[Instance]:
        """The candidates are all predicates, or all of one frame and predicate."""
        return as_instances(sentence, candidates, *self._session.run(None, inputs(sentence, candidates)))


def as_instances(
    sentence: Instance, candidates: Sequence[Argument], words: Floats, topics: Floats
) -> list[Instance]:
    """From the network's outputs."""
    words, topics = words[GAP:-GAP].astype(np.float16), topics.astype(np.float16)
    return [
        Instance(replace(sentence.parse, argument=one), {"words": words, "sentence": topic[None]})
        for one, topic in zip(candidates, topics, strict=True)
    ]


def inputs(sentence: Instance, candidates: Sequence[Argument]) -> Arrays:
    """All but `places` [candidates, PLACES] have a row for each word, and a gap on each side."""
    parse, frame = sentence.parse, candidates[0].frame
    at = None if frame == PREDICATE else parse.within(candidates[0].predicate)[0]
    marks = []
    for i, word in enumerate(parse.words):
        band = None if at is None else np.searchsorted(DISTANCES, i - at, "right")
        own = f"tag {word.tag}", f"relation {word.relation}", f"frame {frame}", f"band {band}"
        marks.append([zlib.crc32(mark.encode()) % MARKS for mark in (*own, f"child {word.head == at}")])
    places = []
    for one in candidates:
        focus = replace(parse, argument=one).focus()
        first, last = focus[0], focus[-1]
        root = roots(parse, range(first, last + 1))[0]
        places.append((first - 1, first, root, last, last + 1, first if at is None else at))
    gaps = (GAP, GAP), (0, 0)
    return {
        "contextual": np.pad(sentence.vectors["contextual"].astype(np.float32), gaps),
        "marks": np.pad(np.array(marks, np.int64), gaps),
        "heads": np.pad(np.array([word.head for word in parse.words], np.int64), GAP) + GAP,
        "places": np.array(places, np.int64) + GAP,
    }
