"""Whether some lines say something, or only greet, name or point."""

import re
from collections.abc import Sequence

WORD = re.compile(r"[\u3041-\u30ff\u4e00-\u9fff]{3}|(?<![.@])\b[^\W\d_]{2,}\b(?![.@]\w)")
COURTESY = re.compile(
    r"(?:hi|hello|hey|dear|good (?:morning|afternoon|evening|day)"
    r"|hallo|guten \w+|liebe[rs]?|sehr geehrte[rs]?)"
    r"(?: (?:(?-i:[A-Z][a-zäöüß.-]+)|there|all|everyone|support|team|und|zusammen)){0,4}\W*"
    r"|(?:thanks|thank you|(?:vielen )?danke?|[你您]好|谢谢)\W*",
    re.I,
)
# Words that no name, title or address has.
SPOKEN = re.compile(
    r"\b(?:i(?= )|i['\u2019]\w+|my|me|please|pls|not|why|how|where|need\w*|want\w*|ich|mein\w*|bitte|nicht)\b"
    r"|^(?:p\.? ?s|n\.? ?b|btw|also|oh)\b|n['\u2019]t\b",
    re.I,
)
JOINING = frozenset("of and for the at de la van von der und für et y di".split())  # noqa: SIM905
ENDS = (".", "?", "!", "\u3002", "\uff01", "\uff1f")
SENTENCE_WORDS = 3  # in lower case, as names and addresses have few
# What can be said of any message, without saying what it is about.
VAGUE = re.compile(
    r"""the|an|and|or|but|so|to|of|on|in|at|for|with|from|about|as|if|it|this|that|these|one|here|there|me|my
    |we|us|you|your|all|any|anyone|someone|is|are|was|be|am|do|did|have|has|had|can|could|would|will|not|no|yes
    |ok|okay|please|pls|thanks|thank|hi|hello|again|still|yet|just|now|today|asap|urgent\w*|what|help|take|look
    |see|check|sort|deal|out|over|up|back|get|got|follow\w*|chasing|waiting|heard|news|updates?|reminder|new
    |last|previous|response|since|days?|weeks?|support|team|who|able|ticket
    |message|mail|email|question|answers?|reply|bitte|danke|ja|nein|das|dies\w*|du|sie|ihr|es|ich|mal
    |noch|schon|gibt|kannst|können|neues|neuigkeiten""",
    re.VERBOSE,
)
# Words by which a writer says that the matter is in another message.
POINTING = re.compile(
    r"""\b(?: (?<!address\ is\ )(?<!details\ are\ )below | adding | looping
    | in-?line | underneath | in\ between | in\ (?:red|blue|bold|green|caps) | fyi | this\ one
    | my\ (?:answers?|responses?|replies|comments) | meine\ antworten
    | forward(?:ed|ing)(?!\ to) | pass\w*\ (?:it|this)\ on | (?:for|to)\ you\W*$
    | (?:handle|take|with|into|at|answer)\ (?:this|it)\ ?(?:[.,?!]|$) | (?:this|the|our)\ (?:customer|client)
    | (?:contact|web)\ ?form | form\ submission | (?:via|through)\ (?:the|your)\ website
    | unten\w* | weitergeleitet | weiterleitung | übernehm\w* | kontaktformular | ci-dessous | abajo | abaixo
    | di\ seguito | sotto | hieronder | onderstaand\w* | nedan | nedenfor | poniżej | níže | ниже
    )\b | 如下 | 下面 | 以下 | 下記 | 아래""",
    re.I | re.VERBOSE,
)
SUBJECT = re.compile(r"(?:\[[^\]]{1,30}\] ?)*(?:re|aw|sv|antw|odp|回复) ?[:\uff1a]", re.I)


def lower_words(line: str) -> list[str]:
    return [word for word in WORD.findall(line) if word == word.lower() and word not in JOINING]


def is_sentence(line: str) -> bool:
    """Rather than a name, a title or an address."""
    fewest = 1 if line.endswith(ENDS) else SENTENCE_WORDS
    return len(lower_words(line)) >= fewest or bool(SPOKEN.search(line) and " " in line)


def is_message(lines: Sequence[str]) -> bool:
    """Whether they can be understood without the message below them. A subject alone cannot."""
    has_subject = lines and (SUBJECT.match(lines[0]) or not is_sentence(lines[0]))
    said = (line for line in lines[bool(has_subject) :] if not COURTESY.fullmatch(line))
    return any(not VAGUE.fullmatch(word) for line in said for word in lower_words(line.lower()))


def points_on(lines: Sequence[str]) -> bool:
    """Whether they say that the matter is in another message. A reply's subject is not the writer's."""
    return any(POINTING.search(line) for line in lines if not SUBJECT.match(line))
