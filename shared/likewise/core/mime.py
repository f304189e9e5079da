"""The text of a raw e-mail: its subject and its body, decoded."""

import email.policy
import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from email.message import Message

HEAD = 65_536  # characters in which a mail must show what it is
FIELDS = re.compile(r"\ufeff?(?:From \S.*\n)?(?:[!-9;-~]+:.*\n(?:[ \t]+\S.*\n)*+)++")
# A person may well type "From:" and "Subject:", or paste the headers of a web request.
TRANSPORT = re.compile(
    r"^(?:received:\s+(?:from|by) |(?:return-path|message-id):\s*<|delivered-to:"
    r"|mime-version:|content-type:\s*\w+/)",
    re.I | re.M,
)
AUTHOR = re.compile(r"^(?:from|subject):", re.I | re.M)
ATTACHED = re.compile(r"^attachment|\b(?:file)?name[*=]", re.I)
MARKUP = re.compile(r"<style.*?(?:</style>|\Z)|<[^<>]*>", re.I | re.S)
LONGEST_FIELD = 1_000  # characters. The library takes quadratic time over a header's parameters
# What mailers mean by these names.
CHARSETS = {"us-ascii": "utf-8", "iso-8859-1": "cp1252", "iso-8859-8-i": "iso-8859-8", "windows-874": "cp874"}
CHARSETS |= {"gb2312": "gb18030", "ks_c_5601-1987": "cp949", "x-sjis": "cp932", "windows-31j": "cp932"}
STUB = 0.25  # a plain text with less than this share of the HTML's words only refers to it


def is_mail(raw: str | bytes) -> bool:
    head = raw[:HEAD]
    fields = FIELDS.match(head if isinstance(head, str) else head.decode(errors="replace"))
    return bool(fields and TRANSPORT.search(fields[0]) and AUTHOR.search(fields[0]))


class _Bounded(email.policy.Compat32):
    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, value = super().header_source_parse(sourcelines)
        return name, value[:LONGEST_FIELD]


def parsed(raw: str | bytes) -> Message | None:
    """None if it is too deeply nested, or too damaged."""
    text = raw if isinstance(raw, str) else raw.decode(errors="surrogateescape")
    try:
        return email.message_from_string(text.removeprefix("\ufeff"), policy=_Bounded())
    except (RecursionError, TypeError, ValueError):
        return None


def read(raw: str) -> str:
    """The text of a raw mail. Any other text stays as it is."""
    return text_of(mail) if is_mail(raw) and (mail := parsed(raw)) else raw


def text_of(mail: Message) -> str:
    """Attachments are left out, except for other mails, which are read as forwarded ones."""
    return "\n".join(filter(None, (header(mail, "subject"), _body(mail)))).replace("\r\n", "\n")


def header(mail: Message, name: str) -> str:
    raw = _raw(mail, name)
    if re.search("[\udc80-\udcff]", raw):  # in a code page, which only the body names
        raw = _decoded(
            raw.encode(errors="surrogateescape"), next(filter(None, map(_charset, mail.walk())), "")
        )
    with suppress(ValueError):  # of a word that is encoded wrongly
        raw = email.policy.default.header_factory("subject", raw)
    return " ".join(raw.encode(errors="replace").decode().split())


def _raw(part: Message, name: str) -> str:
    return " ".join(next((value for key, value in part.raw_items() if key.lower() == name), "").split())


def _charset(part: Message) -> str:
    named = re.search(r"charset=\W?([\w.:-]+)", _raw(part, "content-type").lower())
    return CHARSETS.get(named[1], named[1]) if named else ""


def _body(part: Message) -> str:
    if part.get_content_type() == "message/rfc822":
        return "".join(f"Forwarded message:\n{text_of(one)}" for one in _parts(part))
    if part.get_content_type() == "multipart/alternative":  # whose plainest form comes first
        forms = [_body(one) for one in _parts(part)]
        shown = [MARKUP.sub(" ", form).split() for form in forms]
        enough, last = STUB * max(map(len, shown), default=0), len(forms) - 1
        is_whole = (len(own) >= enough and (i == last or "HTML" not in own) for i, own in enumerate(shown))
        return next(itertools.compress(forms, is_whole), max(forms, key=len, default=""))
    if part.is_multipart():
        return "\n".join(filter(None, map(_body, _parts(part))))
    is_text = (
        part.get_content_type() in ("text/plain", "text/html") or part.get_content_maintype() == "multipart"
    )
    about = f"{_raw(part, 'content-disposition')}; {_raw(part, 'content-type')}"
    return _content(part).strip() if is_text and not ATTACHED.search(about) else ""


def _parts(part: Message) -> Iterator[Message]:
    return (
        (one for one in part.get_payload() if isinstance(one, Message)) if part.is_multipart() else iter(())
    )


def _content(part: Message) -> str:
    """Unless it is in base64 or quoted-printable, whoever made a string of the mail has decoded it."""
    raw: str = vars(part)["_payload"]  # get_payload() fails on bytes beside characters
    is_encoded = _raw(part, "content-transfer-encoding").lower() in ("base64", "quoted-printable")
    if not (is_encoded or raw.isascii() or re.search("[\udc80-\udcff]", raw)):
        return raw
    part.set_payload(raw.encode(errors="surrogateescape"))
    content = part.get_payload(decode=True)
    assert isinstance(content, bytes)
    return _decoded(content, _charset(part))


def _decoded(content: bytes, charset: str) -> str:
    try:
        return content.decode(charset or "utf-8", "replace")
    except (LookupError, ValueError):
        return content.decode(errors="replace")
