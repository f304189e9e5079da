"""Reading the private messages of versions 1 to 3, which held a payload's arrays side by side.

Version 2 added a sparse model's arrays and excerpts, and 3 a command's parts. Versions 4 to 6 need no
upgrade: they only lack later fields of `Neighbours`, which have defaults.
"""

from typing import Any, TypeAlias

Message: TypeAlias = dict[str, Any]

WHOLE_NUMBERS = {"vectors": "i1", "landmarks": "<i4", "pairs": "<i4"}  # all other arrays are "<f4"


def upgrade(message: Message) -> Message:
    if message["version"] >= 4:
        return message
    new: Message = {}
    if "encoded" in message:
        new["encoded"] = {name: ["array", "<f2", *pair] for name, pair in message["encoded"].items()}
    for key, field, command, payload in (
        ("c", "values", "Candidates", _values),
        ("probabilities", "scores", "CandidateVotes", _scores),
    ):
        if key in message and (parts := message.get("parts")):
            arguments = (["argument", one["argument"]] for one in parts)
            new[field] = [command, ["tuple", *arguments], ["tuple", *map(payload, parts)]]
        elif key in message:
            new[field] = payload(message)
    return message | new


def _values(message: Message) -> list[Any]:
    if "landmarks" in message:
        return ["Neighbours", *_arrays(message, "landmarks", "c", "gram", "pairs", "contributions")]
    return ["KernelValues", *_arrays(message, "c", "vectors")]


def _scores(message: Message) -> list[Any]:
    if "landmarks" in message:
        return ["Vote", _values(message), *_arrays(message, "probabilities", "alpha", "coverage")]
    return ["Scores", _values(message), *_arrays(message, "probabilities")]


def _arrays(message: Message, *names: str) -> list[list[Any]]:
    return [["array", WHOLE_NUMBERS.get(name, "<f4"), *message[name]] for name in names]
