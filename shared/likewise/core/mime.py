"""The text of a raw e-mail: its subject and its body, decoded."""

import email.policy
import re
from collections.abc import Iterator
from email.message import Message

from likewise.core.errors import Refusal

HEAD = 65_536  # characters in which a mail must show what it is
FIELDS = re.compile(r"\ufeff?(?:From \S.*\n)?(?:[!-9;-~]+:.*\n(?:[ \t]+\S.*\n)*+)++")
# A person may well type "From:" and "Subject:", or paste the headers of a web request.
TRANSPORT = re.compile(
    r"^(?:received|return-path|delivered-to|message-id|mime-version|content-type):", re.I | re.M
)
AUTHOR = re.compile(r"^(?:from|subject):", re.I | re.M)
MARKUP = re.compile(r"<style.*?(?:</style>|\Z)|<[^<>]*>", re.I | re.S)
LONGEST_SUBJECT = 2_000  # characters, before decoding
STUB = 0.25  # a plain text with less than this share of the HTML's words only refers to it


def is_mail(raw: str | bytes) -> bool:
    head = raw[:HEAD]
    fields = FIELDS.match(head if isinstance(head, str) else head.decode(errors="replace"))
    return bool(fields and TRANSPORT.search(fields[0]) and AUTHOR.search(fields[0]))


def parsed(raw: str | bytes) -> Message:
    text = raw if isinstance(raw, str) else raw.decode(errors="surrogateescape")
    try:
        return email.message_from_string(text.removeprefix("\ufeff"))
    except RecursionError:
        raise Refusal("invalid_request", "The mail's parts are nested too deeply.") from None


def text_of(mail: Message) -> str:
    """Attachments are left out, except for other mails, which are read as forwarded ones."""
    return "\n".join(filter(None, (header(mail, "subject"), _body(mail)))).replace("\r\n", "\n")


def header(mail: Message, name: str) -> str:
    raw = next((value for key, value in mail.raw_items() if key.lower() == name), "")
    if re.search("[\udc80-\udcff]", raw):  # in a code page, which only the body names
        raw = _decoded(raw.encode(errors="surrogateescape"), next(filter(None, mail.get_charsets()), None))
    return " ".join(
        email.policy.default.header_factory("subject", " ".join(raw[:LONGEST_SUBJECT].split())).split()
    )


def _body(part: Message) -> str:
    if part.get_content_type() == "message/rfc822":
        return "".join(f"Forwarded message:\n{text_of(one)}" for one in _parts(part))
    if part.get_content_type() == "multipart/alternative":  # whose plainest form comes first
        forms = [_body(one) for one in _parts(part)]
        sizes = [len(MARKUP.sub(" ", form).split()) for form in forms]
        enough = STUB * max(sizes, default=0)
        return next((form for form, size in zip(forms, sizes, strict=True) if size >= enough), "")
    if part.is_multipart():
        return "\n".join(filter(None, map(_body, _parts(part))))
    is_text = (
        part.get_content_type() in ("text/plain", "text/html") or part.get_content_maintype() == "multipart"
    )
    return _content(part).strip() if is_text and part.get_content_disposition() != "attachment" else ""


def _parts(part: Message) -> Iterator[Message]:
    return (
        (one for one in part.get_payload() if isinstance(one, Message)) if part.is_multipart() else iter(())
    )


def _content(part: Message) -> str:
    """Unless it is in base64 or quoted-printable, whoever made a string of the mail has decoded it."""
    raw: str = vars(part)["_payload"]  # get_payload() fails on bytes beside characters
    is_encoded = header(part, "content-transfer-encoding").lower() in ("base64", "quoted-printable")
    if not (is_encoded or raw.isascii() or re.search("[\udc80-\udcff]", raw)):
        return raw
    part.set_payload(raw.encode(errors="surrogateescape"))
    content = part.get_payload(decode=True)
    assert isinstance(content, bytes)
    return _decoded(content, part.get_content_charset())


def _decoded(content: bytes, charset: str | None) -> str:
    try:
        return content.decode(charset if charset and charset != "us-ascii" else "utf-8", "replace")
    except (LookupError, ValueError):
        return content.decode(errors="replace")
