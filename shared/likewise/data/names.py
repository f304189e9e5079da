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
PERHAPS_LABEL = {"classification", "tag", "target", "type", "group", "sentiment", "reason", "accept"}
# Words that make a column something else, whatever its last word: "Reply text", "Status Category".
REPLY = {"reply", "replie", "response", "answer", "resolution", "solution", "completion", "output"}
STATE = {
    "status",
    "priority",
    "severity",
    "is",
    "has",
    "num",
    "n",
    "predicted",
    "prediction",
    "draft",
}
BOOKKEEPING = re.compile(
    r"id|score|confidence|annotator|\w+ by|(annotat\w+|session) id|total \w+|file( upload)?"
)
EXAMPLES = {"example", "utterance", "pattern", "sample", "phrase", "sentence", "question", "querie", "text"}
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
    is_nested = words(name)[-1:] in (["cats"], ["choices"])  # as spaCy and Label Studio call theirs
    return (is_nested or _head(name) in (LABEL if surely else LABEL | PERHAPS_LABEL)) and not names_state(
        name
    )


def names_reply(name: str) -> bool:
    return not REPLY.isdisjoint(map(_singular, words(name))) or words(name)[:1] == ["agent"]


def names_state(name: str) -> bool:
    return not STATE.isdisjoint(map(_singular, words(name)))


def names_examples(name: str) -> bool:
    return any(_head(part) in EXAMPLES for part in name.split(".")[:-1] or [name]) and not names_reply(name)


def names_guess(name: str) -> bool:
    """What a model or an unfinished annotation says."""
    return bool(re.search(r"\b(predict|draft|suggest)", plain(name)))


def stem(name: str) -> list[str]:
    """What `label`, `label_id` and `label_text` have in common."""
    return [word for word in words(name) if word not in ("id", "idx", "code", "text", "name", "str")]


def mentions_label(name: str) -> bool:
    return not (LABEL | PERHAPS_LABEL).isdisjoint(map(_singular, words(name)))


def is_bookkeeping(name: str) -> bool:
    return bool(BOOKKEEPING.fullmatch(plain(name.rpartition(".")[2])))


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
    return _singular(next((word for word in reversed(words(name)) if word != "name"), ""))


def _singular(word: str) -> str:
    return word if word.endswith(("ss", "us", "is", "as")) else word.removesuffix("s")
