"""The lines that a mailer puts above an earlier or a forwarded message, in whatever language."""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from likewise.core.mime import TRANSPORT
from likewise.text.cleaning.sentences import is_sentence, lower_words

LONGEST, LONGEST_DATE = 250, 60  # characters of a line
MOST_FIELDS = 16
TIME = re.compile(r"\b\d\d?[:.h]\d\d\b(?!\.\d)|\d[:时時]\d\d")
YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)|\d[./]\d\d?[./]\d\d\b")
ADDRESS = re.compile(r"\w@\w|\[email]")
WROTE = re.compile(
    r"\b(?:wrote|writes|schrieb|a écrit|escribió|ha scritto|schreef|escreveu|skrev|napisał|pisze|napsal"
    r"|kirjoitti|yazd\u0131|írta|написал|пишет)|写道|寫道|書きました|のメール|작성",
    re.I,
)
OPENING = re.compile(r"(?:On|Am|In article|Le|El|Il|Op|Em|Den) ")
ADDRESSING = re.compile(r"\b(?:I|[Mm]y|[Yy]our?|[Ww]e|[Ii]ch|Sie|Ihre?)(?= )")  # no mailer says these
FIELD = re.compile(r"\**([^\W\d]+(?:[ -][^\W\d]+){0,2}) ?\**[:\uff1a]")
FROM = re.compile(
    r"from|von|de|da|van|från|fra|od|от|кого|от кого|lähettäjä|kimden|feladó|发件人|寄件者|差出人|보낸 ?사람",
    re.I,
)
SUBJECT = re.compile(
    r"subject|betreff|objet|asunto|oggetto|onderwerp|assunto|ämne|emne|temat"
    r"|předmět|aihe|konu|tárgy|тема|主题|主旨|件名|제목",
    re.I,
)
FORWARDED = (
    r"forward|weitergeleitet|transféré|réexpédié|reenviado|inoltrato|doorgestuurd|encaminhada|vidarebefordrat"
    r"|videresend|przekazan|přeposlan|välitetty|edelleenlähetetty|iletilen|перес[лы]|переадрес|转发|轉寄|転送|전달"
)
FORWARD = re.compile(
    rf"[-=_]{{2,}}[^-=_]*(?:{FORWARDED}).*[-=_]{{2}}|(?:\w+ ){{0,3}}(?:{FORWARDED})\w*(?: \w+){{0,2}} ?:",
    re.I,
)
ORIGINAL = re.compile(
    r"[-=_#]{2,}[^-=_#]*(?:origin|ursprüng|oorspronk|ursprung|oprindel|opprinnel|oryginal|původ|alkuperä"
    r"|orijinal|исходн|原始|元の|원본).*[-=_#]{2}|.*\b(?:reply|write|respond) above this line.*",
    re.I,
)


class Header(NamedTuple):
    size: int  # in lines
    is_reply: bool  # what follows was answered, rather than handed on


def header_of(lines: Sequence[str], above_quotation: Sequence[bool]) -> Header | None:
    """The one that these lines begin with. `above_quotation` says of each whether quoted lines follow it."""
    first = lines[0]
    if len(first) > LONGEST:
        return None
    if (forwards := FORWARD.fullmatch(first)) or ORIGINAL.fullmatch(first):
        return Header(1, not forwards)
    if fields := _fields(lines):
        block = "\n".join(fields)
        is_dated = (TIME.search(block) and YEAR.search(block)) or any(
            one.startswith("Sent") for one in fields
        )
        has_subject = any((name := FIELD.match(one)) and SUBJECT.fullmatch(name[1]) for one in fields)
        is_reply = len(fields) >= 4 and is_dated and has_subject  # which the details of a payment have not
        if is_reply or ADDRESS.search(block):  # no mailer quotes the fields of a raw mail
            return Header(len(fields), bool(is_reply and not TRANSPORT.search(block)))
    if _attributes(first, above_quotation[0]):
        return Header(1, True)
    is_wrapped = len(lines) > 1 and (OPENING.match(first) or ADDRESS.search(first)) and first[-1] not in "?!"
    if is_wrapped and (YEAR.search(first) or WROTE.search(first)) and not OPENING.match(lines[1]):
        is_ended = (
            first.endswith(".") and not WROTE.search(first) and _attributes(lines[1], above_quotation[1])
        )
        if not is_ended and _attributes(f"{first} {lines[1][:LONGEST]}", above_quotation[1]):
            return Header(2, True)
    return None


def says_something(line: str) -> bool:
    """Of a header's lines its subject does, and whatever else a form has put among them."""
    if not (name := FIELD.match(line)) or FROM.fullmatch(name[1]):
        return False
    value = line[name.end() :]
    return bool(SUBJECT.fullmatch(name[1]) or (lower_words(value) and not _is_detail(value)))


def _is_detail(line: str) -> bool:
    is_date = TIME.search(line) and YEAR.search(line) and len(line) < LONGEST_DATE
    return bool(is_date or (ADDRESS.search(line) and not is_sentence(line)))


def _fields(lines: Sequence[str]) -> list[str]:
    """Lines such as "From: ...", of which one names the sender."""
    names = [name[1] for name in itertools.takewhile(bool, map(FIELD.match, lines)) if name]
    if len(names) < 2 or not any(map(FROM.fullmatch, names)):
        return []
    begins = FROM.fullmatch(names[0]) or SUBJECT.fullmatch(names[0]) or _is_detail(lines[0])
    return [*lines[: len(names)]] if begins else []


def _attributes(line: str, is_above_quotation: bool) -> bool:
    """As "On 3 May 2026 at 09:12, Ann wrote:" does. "On 28 May your shop wrote:" is the sender's own."""
    is_ruled = line.startswith("--") and line.endswith("--")
    if not (is_ruled or line.endswith((":", "\uff1a")) or (line.endswith(">") and is_above_quotation)):
        return False
    wrote, time, year, address = (bool(one.search(line)) for one in (WROTE, TIME, YEAR, ADDRESS))
    if ADDRESSING.search(line):
        return False
    if is_above_quotation:
        return wrote or time + year + address >= 2
    return (wrote and (address or (time and year))) or (time and year and address)
