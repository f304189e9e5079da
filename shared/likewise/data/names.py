"""What a column's name says about its content."""

import re

TEXT = {
    *("text", "sentence", "question", "utterance", "message", "body", "description", "content", "query"),
    *("comment", "review", "tweet", "subject", "title", "summary", "request", "example", "phrase", "input"),
}
LABEL = {
    *("label", "category", "categorie", "class", "classe", "classification", "intent", "topic", "tag"),
    *("target", "type", "queue", "team", "department", "group", "sentiment"),
}
RECORD = {"ticket", "case", "message", "request", "row", "record", "issue", "example"}
QUOTABLE = ("quotable", "may quote", "can quote")
PRIVATE = ("private", "unquotable", "confidential", "do not quote", "no quote", "never quote")


def words(name: str) -> list[str]:
    """ "ticketID", "Ticket ID" and "ticket_id" are one name."""
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def plain(name: str) -> str:
    return " ".join(words(name))


def names_text(name: str) -> bool:
    return _head(name) in TEXT and not LABEL & set(words(name))


def names_label(name: str) -> bool:
    return _head(name) in LABEL


def names_id(name: str) -> bool:
    """The row's own id. A customer's id must not be taken for it, since ids are quoted."""
    *owner, last = words(name) or [""]
    return (
        last in ("id", "uuid", "#", "number", "no") and set(owner) <= RECORD and bool(owner or last == "id")
    )


def is_known(name: str) -> bool:
    return len(words(name)) <= 3 and (names_text(name) or names_label(name) or names_id(name))


def _head(name: str) -> str:
    """The noun that the other words qualify, in the singular."""
    head = next((word for word in reversed(words(name)) if word != "name"), "")
    return head if head.endswith("ss") else head.removesuffix("s")
