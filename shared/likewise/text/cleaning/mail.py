"""Telling what a sender wrote or handed on from the earlier messages of the thread.

Keeping too much is the smaller fault. So an earlier message is set aside only if the one above it says
something of its own, and does not point to it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from likewise.text.cleaning.headers import MOST_FIELDS, Header, header_of, says_something
from likewise.text.cleaning.markup import Role
from likewise.text.cleaning.sentences import is_message, is_sentence, points_on
from likewise.text.cleaning.signatures import without_signatures

FORWARD = re.compile(r"(?:^|[\]:] ?)(?:fwd?|wg|tr|rv|enc|doorst|vb|vs|pd|转发|転送|전달) ?[:\uff1a]", re.I)
INTERJECTION = re.compile(
    r"\[[A-Z][\w ]{1,20}\]:? \w"
)  # as Outlook marks an answer within an earlier message


class Line(NamedTuple):
    number: int
    text: str  # stripped, and without its marks of quotation
    depth: int  # of quotation
    role: Role | None


@dataclass
class Message:
    depth: int
    is_reply: bool  # the message above it answers it
    lines: list[Line] = field(default_factory=list)
    within: list["Message"] = field(default_factory=list)


def own_lines(lines: Sequence[Line]) -> set[int]:
    """The numbers of those that are to be judged. None of them is blank."""
    kept, wanted = set[int](), [_thread(lines)]
    while wanted:
        message = wanted.pop()
        signed = {i for i, line in enumerate(message.lines) if line.role == "signature"}
        own = [message.lines[i] for i in without_signatures([line.text for line in message.lines], signed)]
        kept.update(line.number for line in own)
        for other, is_wanted in _handed_on(message, own):
            if is_wanted:
                wanted.append(other)
            else:
                kept.update(line.number for line in other.lines if INTERJECTION.match(line.text))
    return kept


def _handed_on(message: Message, own: Sequence[Line]) -> Iterator[tuple[Message, bool]]:
    """Each message within it, and whether that is part of what it says."""
    texts = [line.text for line in own]
    stands_alone, points = is_message(texts), points_on(texts)
    forwards = bool(texts and FORWARD.search(texts[0]))
    for other in message.within:
        is_answered_below = own and other.lines and own[-1].number > message.within[0].lines[0].number
        is_meant = (forwards or points) and not is_answered_below
        yield other, not other.is_reply or not stands_alone or is_meant


def _thread(lines: Sequence[Line]) -> Message:
    """A message ends where its quotation does. One that is not quoted runs to the end."""
    above_quotation = [a.depth < b.depth for a, b in zip(lines, [*lines[1:], *lines[-1:]], strict=True)]
    texts, open_ones, i = [line.text for line in lines], [Message(0, is_reply=False)], 0
    is_reply, subjects = None, list[Line]()  # of the headers above this line
    while i < len(lines):
        line, window = lines[i], slice(i, i + MOST_FIELDS)
        if header := header_of(texts[window], above_quotation[window]) or _marked_header(lines, i):
            is_reply = header.is_reply if is_reply is None else is_reply
            subjects += (one for one in lines[i : i + header.size] if says_something(one.text))
            i += header.size
            continue
        while open_ones[-1].depth > line.depth:
            open_ones.pop()
        if is_reply is None and line.depth > open_ones[-1].depth:
            # What the sender introduces, as in "the page says:", was pasted.
            is_introduced = i and texts[i - 1].endswith(":") and is_sentence(texts[i - 1])
            is_reply = not (is_introduced or line.role == "indent")
        elif is_reply and line.depth == open_ones[-1].depth and line.text[0] in '"\u201c\u201e':
            is_reply = False  # no mailer puts an earlier message between quotation marks
        if is_reply is not None:
            open_ones[-1].within.append(message := Message(line.depth, is_reply, subjects))
            open_ones.append(message)
        open_ones[-1].lines.append(line)
        is_reply, subjects, i = None, [], i + 1
    open_ones[-1].lines += subjects  # of a header with nothing below it
    return open_ones[0]


def _marked_header(lines: Sequence[Line], i: int) -> Header | None:
    """The first line of what HTML calls an earlier message, if it ends as an attribution does."""
    is_first = lines[i].role == "earlier" and not (i and lines[i - 1].role in ("earlier", "quotation"))
    return Header(1, is_reply=True) if is_first and lines[i].text.endswith(":") else None
