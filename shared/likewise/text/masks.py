"""The masks that stand for personal data in a text."""

import re

MASK = re.compile(r"\[(?:email|number|url|code|name|address|card|password|masked)\]")
STAND_INS = {"[name]": "Maria", "[address]": "London", "[email]": "a@b.org", "[url]": "b.org"}
NUMBER = "481257"  # stands in for every other mask


def with_stand_ins(text: str) -> str:
    """What the parser and the encoder read, so that a masked text resembles texts like its original.

    Each stand-in is padded to its mask's length, so offsets stay as they are.
    """
    return MASK.sub(lambda mask: STAND_INS.get(mask[0], NUMBER).ljust(len(mask[0])), text)
