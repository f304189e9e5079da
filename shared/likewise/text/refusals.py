"""The clauses in which the writer of an English or German text turns something down.

"I do not want to cancel" and "don't cancel" are refusals. "My card has not arrived" only reports a lack.
"""

import re
from collections.abc import Iterator

from likewise.core.messages import Span
from likewise.text.cleaning.excerpt import plain
from likewise.text.parse import Parse

CLAUSE_END = re.compile(
    r"[.;:!?]|\n(?! *(?-i:[a-z]))|,(?! dass\b)| - "
    r"|\b(?:but|because|instead|just|so|aber|sondern|weil|denn)\b",
    re.I,
)
# As in "do not, ever, cancel" and "*not*".
ASIDE = re.compile(
    r"(?:(?<=n.t)|(?<=not)|(?<=never)),(?: [^,.]{1,40},)?(?! (?:i|we|it|but|just)\b)|[*_]", re.I
)
NOT = r"(?:n['\u2019]?t|\bnot|\bnever|\bno longer) (?:(?:\w+ly|even|ever|always) )?"
NICHT = r"\b(?:nicht|kein\w{0,2}|nie|niemals|nichts)\b"
NEGATION = re.compile(
    rf"n['\u2019]t\b|\b(?:dont|cannot|not|never|no|neither|nor|without|nothing|nowhere)\b|{NICHT}", re.I
)
# After "don't" these report, with the "I" left out, or ask for the thing all the more.
NO_ORDER = (
    r"know|have|has|see|understand|recogni[sz]e|remember|recall|think|believe|seem|get|got|receive|like|work"
    r"|find|mind|forget|hesitate|you|i|we|they|been|had|did|made|came|saw|heard|\w+[^e]ed"
)
REFUSAL = re.compile(
    rf"""
      {NOT.replace(" ", "[ ]")} (?: want | wanna | need | wish | require | intend | care | necessary
        | interested | asking | looking\ for | feel\ like
        | (?:have|plan|planning|like|mean|trying|looking)\ to\b
      )
    | \b no\ (?:need|desire|wish|intention|interest\ in) \b | \b need(?:n.?t|\ not) \b | \b(?:want|need)\ no\b
    | \b (?:rather|prefer|decided|chosen?)\ (?:you\ )? (?:not|don.?t|didn.?t) \b
    | (?:^|\b(?:please|pls|kindly|actually|now|then|and)\ )
      (?:do\ ?n[o'\u2019]?t|never)\ (?!(?:\w+ly\ )?(?:{NO_ORDER})\b) \w
    | \b (?:can|could|would|will)\ you\ (?:please\ )?not \b | \b never\ ?mind\ \w
    | \b (?:i|we)\ (?:won.?t|will\ not)\ be\ (?!getting|receiving)\w+ing
    | \b (?:i.?m|i\ am|we\ are)\ not\ going\ to\ (?!be|get)
    | \b you\ (?:should|must)\ ?n[o'\u2019]?t \b
    | \b (?:will|wollen|wollte|möchte|möchten|brauche?|brauchst|brauchen|benötigen?|wünschen?
        | musst|müssen\ sie|sollst|sollen\ sie) \b .*? {NICHT}
    | {NICHT} (?:\ mehr)?\ (?:nötig|notwendig|erforderlich|interessiert|interesse|bedarf)
    | ^ (?:bitte\b | \w+en\ sie\b) .*? {NICHT} | ^ {NICHT} (?:\ \w+)?\ (?!ge|er|be|ange)\w+[^g]en $
    """,
    re.I | re.VERBOSE,
)
SUPPOSED = re.compile(r"\b(?:if|why|when|unless|whether|wenn|falls|warum|wieso|ob)\b", re.I)
# What a thing will not do, what the writer does not want to suffer, and a question.
COMPLAINT = re.compile(
    r"\bdoes ?n.?t want|\bwant to (?:wait|lose|be \w+ed|get \w+ed)\b|^do (?:i|we) not\b", re.I
)
LONGEST = 300  # characters of a clause that are read


def clauses(text: str) -> Iterator[Span]:
    start = 0
    for end in CLAUSE_END.finditer(text):
        yield start, end.start()
        start = end.end()
    yield start, len(text)


def without_asides(text: str) -> str:
    """Those that part a negation from its verb are blanked."""
    return ASIDE.sub(lambda aside: " " * len(aside[0]), text)


def refused_words(parse: Parse) -> set[int]:
    """The positions of the words that stand in a refusal."""
    refused = set[int]()
    text = without_asides(parse.excerpt.prose if parse.excerpt else parse.text)
    if not NEGATION.search(plain(text)):
        return refused
    for start, end in clauses(text):
        clause = " ".join(plain(text[start:end]).split())[:LONGEST]
        if found := REFUSAL.search(clause):
            if not (SUPPOSED.search(clause, 0, found.start()) or COMPLAINT.search(clause)):
                refused.update(parse.within((start, end)))
        elif re.search(NICHT, clause, re.I) and _is_german_order(parse, words := parse.within((start, end))):
            refused.update(words)
    return refused


def _is_german_order(parse: Parse, words: list[int]) -> bool:
    """It begins with a verb's bare stem, as "Weck mich nicht" does and "Geht nicht" does not."""
    if not words:
        return False
    first = parse.words[words[0]]
    is_stem = not parse.text[first.start : first.end].endswith(("e", "t", "en"))
    return first.tag == "VVIMP" or (first.tag.startswith("VV") and is_stem)
