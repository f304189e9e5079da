"""Telling the sender's own lines from quoted replies and signatures.

The phrases of a dozen languages' mailers are mail-parser-reply's. They are matched a line at a time here,
since its own reader loses the offsets, and can take cubic time in the length of a line.
"""

import functools
import itertools
import re
from typing import NamedTuple

from likewise.language.cleaning.excerpt import has_words

QUOTED = re.compile(r"(?:[A-Z]{1,3}|[|:] ?)?>(?![=.]?\d)|: ")
ATTRIBUTION = re.compile(r"(?:writes|wrote|schrieb\b.*|写道|a écrit ?)[:\uff1a]$")
ORIGINAL = re.compile(r"-{2,} ?(?:Original Message|Ursprüngliche Nachricht|原始邮件) ?-{2,}", re.I)
FORWARD = re.compile(r"\W*(?:Fwd?:|WG:|转发[:\uff1a]|(?:Begin )?forwarded message|Weitergeleitete N)", re.I)
SUBJECT = re.compile(r"\W*(?:Subject|Betreff|主题)[:\uff1a]", re.I)
LONGEST_HEADER, MOST_HEADERS = 160, 12  # characters; and lines that are tried
SIGNATURE_LINES = 12
SENTENCE_WORDS = 3  # in lower case, as names and addresses have few


class _Phrases(NamedTuple):
    wrote: re.Pattern[str]
    fields: re.Pattern[str]
    sign_off: re.Pattern[str]


@functools.cache
def _phrases() -> _Phrases:
    from mailparser_reply.constants import MAIL_LANGUAGES

    def of(kind: str) -> list[str]:
        found = [own[kind] for code, own in MAIL_LANGUAGES.items() if len(code) == 2 and own.get(kind)]
        return [one for entry in found for one in (entry if isinstance(entry, list) else [entry])]

    closings = (one.rstrip(",\uff0c") for one in of("signatures") if not one.startswith("/"))
    sign_off = rf"(?:{'|'.join(closings)}|Cheers|Sincerely)\W*|(?:{'|'.join(of('sent_from'))}).{{0,30}}"
    patterns = "|".join(of("wrote_header")), "|".join(of("from_header")), sign_off
    return _Phrases(*(re.compile(pattern, re.I) for pattern in patterns))


def own_lines(lines: list[str]) -> list[bool]:
    """Which of these stripped lines the sender wrote, or forwarded."""
    own = [not QUOTED.match(line) for line in lines]
    _drop_earlier_messages(lines, own)
    _drop_signature(lines, own)
    return own


def _drop_earlier_messages(lines: list[str], own: list[bool]) -> None:
    written, forwards, tries = False, False, iter(range(MOST_HEADERS))
    for i, line in enumerate(lines):
        if not (own[i] and line):
            continue
        forwards |= bool(FORWARD.match(line))
        if header := _fields(lines, i):
            own[i : i + header] = (bool(SUBJECT.match(one)) for one in lines[i : i + header])
        elif ORIGINAL.fullmatch(line):
            own[i], header = False, 1
        elif line[-1] in ":\uff1a" and len(line) <= LONGEST_HEADER:
            below = next((j for j in range(i + 1, len(lines)) if lines[j]), i)
            if not own[below] and ATTRIBUTION.search(line):  # the reply may stand under the quotation
                own[i] = False
                if (
                    i
                    and re.match(r"(?:On|Am|In article) ", lines[i - 1])
                    and re.search(r"\d|@", lines[i - 1])
                ):
                    own[i - 1] = False  # it was wrapped
            elif re.search(r"\d\d", line) and next(tries, None) is not None and _phrases().wrote.match(line):
                own[i], header = False, own[below]
        if header and written and not forwards:
            own[i:] = [False] * (len(own) - i)
        written |= own[i] and not header and has_words(line)


def _fields(lines: list[str], first: int) -> int:
    """How many lines such as "From: ..." begin here, if they are an e-mail's header."""

    def is_field(line: str) -> bool:
        name = line[:20].replace("\uff1a", ":")
        return ":" in name and bool(_phrases().fields.fullmatch(f"{name}\n{name}"))  # it wants two

    block = list(itertools.takewhile(is_field, filter(None, lines[first : first + 16])))
    if len(block) < (2 if re.search(r"@|\[email]", "".join(block)) else 3):
        return 0
    return lines.index(block[-1], first) + 1 - first


def _drop_signature(lines: list[str], own: list[bool]) -> None:
    kept = [i for i, line in enumerate(lines) if own[i] and line]
    for n, i in enumerate(kept[1:], start=1):
        rest = kept[n + 1 : n + 2 + SIGNATURE_LINES]
        if len(rest) > SIGNATURE_LINES or len(lines[i]) > 60:
            continue
        goes_on = any(is_sentence(lines[j]) for j in rest[:2])  # as a message may, after "Thanks,"
        if lines[i] == "--" or (_phrases().sign_off.fullmatch(lines[i]) and not goes_on):
            own[i:] = [False] * (len(own) - i)
            return


def is_sentence(line: str) -> bool:
    """Rather than a name or an address."""
    return len(re.findall(r"\b[a-z]{2,}\b(?![.@]\w)|[\u4e00-\u9fff]{3}", line)) >= SENTENCE_WORDS
