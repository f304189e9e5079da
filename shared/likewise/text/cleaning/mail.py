"""Telling the sender's own lines from quoted replies and signatures.

The phrases of a dozen languages' mailers are mail-parser-reply's. They are matched a line at a time here,
since its own reader loses the offsets, and can take cubic time in the length of a line.
"""

import functools
import itertools
import re
from typing import NamedTuple

from likewise.text.cleaning.excerpt import has_words

QUOTED = re.compile(r"(?:[A-Z]{1,3}|[|:] ?)?>(?![=.]?\d)|: ")
ATTRIBUTION = re.compile(r"(?:writes|wrote|schrieb\b.*|写道|a écrit ?)[:\uff1a]$")
OPENING = re.compile(r"(?:On|Am|In article) .*[\d@]")  # of an attribution on two lines
AT = r"@|\[email]"
ORIGINAL = re.compile(r"-{2,} ?(?:Original Message|Ursprüngliche Nachricht|原始邮件) ?-{2,}", re.I)
FORWARD = re.compile(r"\W*(?:Fwd?:|WG:|转发[:\uff1a]|(?:Begin )?forwarded message|Weitergeleitete N)", re.I)
SUBJECT = re.compile(r"\W*(?:Subject|Betreff|主题)[:\uff1a]", re.I)
COURTESY = re.compile(
    r"(?:hi|hello|hey|dear|good (?:morning|afternoon|evening|day)"
    r"|hallo|guten \w+|liebe[rs]?|sehr geehrte[rs]?)"
    r"(?: (?:(?-i:[A-Z][a-zäöüß.-]+)|there|all|everyone|support|team|und|zusammen)){0,4}\W*"
    r"|(?:thanks|thank you|(?:vielen )?danke?|[你您]好|谢谢)\W*",
    re.I,
)
THANKS = re.compile(r"thank|dank|谢", re.I)
POSTSCRIPT = re.compile(r"P\.? ?S\b")
LONGEST_HEADER, MOST_HEADERS = 160, 12  # characters; and lines that are tried
SIGNATURE_LINES = 12
WORD = re.compile(r"[\u4e00-\u9fff]{3}|(?<![.@])\b[^\W\d_]{2,}\b(?![.@]\w)")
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
    devices = "|".join([*of("sent_from"), r"Von meinem \w+ gesendet", "发自我的"])
    sign_off = rf"(?:{'|'.join(closings)}|Cheers|Sincerely)\W*|(?:{devices})[^,]{{0,30}}"
    patterns = "|".join(of("wrote_header")), "|".join(of("from_header")), sign_off
    return _Phrases(*(re.compile(pattern, re.I) for pattern in patterns))


def own_lines(lines: list[str]) -> list[bool]:
    """Which of these stripped lines the sender wrote, or forwarded."""
    own = [not QUOTED.match(line) for line in lines]
    _drop_earlier_messages(lines, own)
    _drop_signature(lines, own)
    return own


def _drop_earlier_messages(lines: list[str], own: list[bool]) -> None:
    written, forwards, passed, tries = False, False, 0, iter(range(MOST_HEADERS))
    for i, line in enumerate(lines):
        if not (own[i] and line):
            continue
        forwards |= bool(FORWARD.match(line))
        if i < passed:
            continue
        if header := _fields(lines, i):
            block, passed = lines[i : i + header], i + header
            if re.search(AT, "".join(block)) or _is_of_a_reply(block):
                own[i:passed] = (bool(SUBJECT.match(one)) for one in block)
            header = i > 1 and _is_of_a_reply(block)  # right under a subject, it is the message's own
        elif ORIGINAL.fullmatch(line):
            own[i], header = False, 1
        elif line[-1] in ":\uff1a" and len(line) <= LONGEST_HEADER:
            below = next((j for j in range(i + 1, len(lines)) if lines[j]), i)
            wrapped = i > 0 and bool(OPENING.match(lines[i - 1]))
            attributes = ATTRIBUTION.search(lines[i - 1] * wrapped + line)
            if attributes and not own[below]:  # the reply may stand under the quotation
                own[i - wrapped : i + 1] = [False] * (1 + wrapped)
            elif re.search(r"\d\d", line) and (
                (attributes and re.search(AT, line))
                or (next(tries, None) is not None and _phrases().wrote.match(line))
            ):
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
    if len(block) < (2 if re.search(AT, "".join(block)) else 3):
        return 0
    return lines.index(block[-1], first) + 1 - first


def _is_of_a_reply(fields: list[str]) -> bool:
    """A mailer writes more of them above an earlier message than a form or a sender would."""
    return sum(map(bool, fields)) + any(map(SUBJECT.match, fields)) >= 4


def _drop_signature(lines: list[str], own: list[bool]) -> None:
    kept = [i for i, line in enumerate(lines) if own[i] and line]
    first = next((n for n, i in enumerate(kept) if not COURTESY.fullmatch(lines[i])), len(kept))
    for n, i in enumerate(kept[first + 1 :], start=first + 1):
        rest = kept[n + 1 : n + 2 + SIGNATURE_LINES]
        if len(rest) > SIGNATURE_LINES or len(lines[i]) > 60:
            continue
        # A message may go on after "Thanks," and a name, and a rule may stand under its subject.
        looked = (1 if n == 1 else 0) if lines[i] == "--" else 2 if THANKS.match(lines[i]) else 1
        goes_on = any(is_sentence(lines[j]) for j in rest[:looked])
        if (lines[i] == "--" or _phrases().sign_off.fullmatch(lines[i])) and not goes_on:
            end = next((j for j in rest if POSTSCRIPT.match(lines[j])), len(own))
            own[i:end] = [False] * (end - i)
            return


def is_sentence(line: str) -> bool:
    """Rather than a name or an address."""
    words = [word for word in WORD.findall(line) if word == word.lower()]
    return len(words) >= (1 if line.endswith((".", "?", "!")) else SENTENCE_WORDS)
