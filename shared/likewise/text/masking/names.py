"""People's names, in the languages that are written with spaces.

A sign marks one word. The name then grows to its neighbours, and is looked for in the rest of the text.
"""

import re

from likewise.text.masking.found import Found
from likewise.text.masking.lexicon import Lexicon
from likewise.text.masking.name_lists import AMBIGUOUS
from likewise.text.masking.name_signs import SIGNS
from likewise.text.masking.passage import Passage
from likewise.text.masking.recogniser import Tags
from likewise.text.masking.words import CALENDAR, NEVER_PERSONAL, PARTICLES, Word, words_of

MOST_NEIGHBOURS = 4  # on each side
MAILBOX = re.compile(r"(?<![\w.-])([^\W\d_]{3,20})[._]([^\W\d_]{3,20})\d{0,4}@")


def find_names(text: str, lexicon: Lexicon, tags: Tags) -> list[Found]:
    passage = Passage(text, lexicon, tags)
    usable = (i for i, word in enumerate(passage.words) if word.key not in NEVER_PERSONAL)
    named = _grown(passage, {i for i in usable if any(sign(passage, i) for sign in SIGNS)})
    named |= _grown(passage, _repeats(passage, named) - named)
    found: list[Found] = []
    for i in sorted(named):
        start = found.pop().start if i - 1 in named and passage.joins(i) else passage.words[i].start
        found.append(Found(start, passage.words[i].end, "name"))
    return found


def may_hold_names(text: str, lexicon: Lexicon) -> bool:
    """Most short texts have only ordinary words, which saves the time of tagging them."""

    def is_unusual(word: Word) -> bool:
        if lexicon.is_common(word.key):
            return word.capitalised and word.key in AMBIGUOUS
        return word.capitalised or word.key in lexicon.names or lexicon.is_unknown(word.key)

    return any(map(is_unusual, words_of(text)))


def _repeats(passage: Passage, named: set[int]) -> set[int]:
    """A name that was found in a signature, or in a mailbox, is the same name elsewhere in the text."""
    lexicon = passage.lexicon
    keys = {passage.words[i].key for i in named}
    keys |= {part.lower() for parts in MAILBOX.findall(passage.text) for part in parts}
    keys = {
        key for key in keys - PARTICLES if len(key) > 2 and (key in lexicon.names or lexicon.is_unknown(key))
    }

    def is_plain(word: Word) -> bool:
        if word.text.islower():
            return lexicon.is_word(word.key)
        return lexicon.is_common(word.key) and (word.opens_sentence or not word.capitalised)

    return {i for i, word in enumerate(passage.words) if word.key in keys and not is_plain(word)}


def _grown(passage: Passage, marked: set[int]) -> set[int]:
    return {j for i in marked for j in range(_end(passage, i, -1), _end(passage, i, 1) + 1)}


def _end(passage: Passage, i: int, step: int) -> int:
    """The name's last word on one side."""
    name, last = passage.words[i], i
    for j in range(i + step, i + step * (MOST_NEIGHBOURS + 1), step):
        later = max(j, j - step)
        if not (passage.joins(later) or passage.is_inverted(later)):
            break
        word = passage.words[j]
        if word.is_initial or word.key in PARTICLES:
            has_stop = passage.text.startswith(".", word.end)
            if word.is_initial and word.text.isupper() and (word.key not in "ai" or (has_stop and step < 0)):
                last = j
        elif _may_adjoin(passage, j, step) and (
            passage.continues(name, j) or _is_also_word(passage, name, j, step)
        ):
            last = j
        else:
            break
    return last


def _may_adjoin(passage: Passage, i: int, step: int) -> bool:
    """Unlike the nouns of "Lied von Ann Holt" and "Ann von der Schule"."""
    inner = passage.words[i - step].key
    if step < 0 and inner in PARTICLES:
        return passage.words[i].key in passage.lexicon.names.given
    return passage.is_no_noun(i) or (step > 0 and inner not in ("der", "den"))


def _is_also_word(passage: Passage, name: Word, i: int, step: int) -> bool:
    """A part that is an ordinary word too, as in "Ann Butcher" or "Grace Okafor"."""
    word, names = passage.words[i], passage.lexicon.names
    if word.key in NEVER_PERSONAL or word.capitalised != name.capitalised:
        return False
    if step < 0:
        return word.capitalised and word.key in AMBIGUOUS and word.key not in CALENDAR and word.key != "will"
    if not word.capitalised:
        return word.key in names.surnames and passage.ends_clause(i)
    before = passage.words[i - 1]
    if before.key in AMBIGUOUS:
        return word.key in names
    return before.is_initial or before.key in names.given or before.key in PARTICLES
