"""What a column's name says about its content."""

import re

TEXT = {
    "text",
    "sentence",
    "question",
    "utterance",
    "message",
    "body",
    "description",
    "content",
    "query",
    "tweet",
}
LABEL = {
    "label",
    "category",
    "categorie",
    "class",
    "classe",
    "intent",
    "topic",
    "queue",
    "team",
    "department",
}
# These may as well name something else, so they do not outrank a column whose content fits.
PERHAPS_TEXT = {"comment", "review", "subject", "title", "summary", "request", "example", "phrase", "input"}
PERHAPS_LABEL = {"classification", "tag", "target", "type", "group", "sentiment", "reason"}
RECORD = {"ticket", "case", "message", "request", "row", "record", "issue", "example"}
PRIVATE = re.compile(
    r"(?<!not )(?<!non )\b(private|confidential|sensitive|unquotable)\b|\b(not?|never|t) quot"
)
QUOTABLE = re.compile(r"\b(quotable|(may|can) (be )?quoted?)\b")


def words(name: str) -> list[str]:
    """ "ticketID", "Ticket ID" and "ticket_id" are one name."""
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def plain(name: str) -> str:
    return " ".join(words(name))


def names_text(name: str, surely: bool = False) -> bool:
    return _head(name) in (TEXT if surely else TEXT | PERHAPS_TEXT) and not LABEL & set(words(name))


def names_label(name: str, surely: bool = False) -> bool:
    return _head(name) in (LABEL if surely else LABEL | PERHAPS_LABEL)


def names_private(name: str) -> bool:
    return bool(PRIVATE.search(plain(name)))


def names_quotable(name: str) -> bool:
    return bool(QUOTABLE.search(plain(name))) and not names_private(name)


def names_id(name: str) -> bool:
    """The row's own id. A customer's id must not be taken for it, since ids are quoted."""
    *owner, last = words(name) or [""]
    return (
        last in ("id", "uuid", "#", "number", "no") and set(owner) <= RECORD and bool(owner or last == "id")
    )


def is_known(name: str) -> bool:
    tests = (names_text, names_label, names_id, names_private, names_quotable)
    return len(words(name)) <= 2 and not name.endswith(":") and any(test(name) for test in tests)


def _head(name: str) -> str:
    """The noun that the other words qualify, in the singular."""
    head = next((word for word in reversed(words(name)) if word != "name"), "")
    return head if head.endswith("ss") else head.removesuffix("s")
