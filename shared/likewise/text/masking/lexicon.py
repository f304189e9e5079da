"""Which words are ordinary, and which are rare enough to be somebody's name."""

import itertools
from collections import Counter
from collections.abc import Iterable

from likewise.text.masking.name_cues import Cue, cues_before
from likewise.text.masking.name_lists import AMBIGUOUS, name_lists
from likewise.text.masking.words import NEVER_PERSONAL, Word, words_of

FREQUENT = 3  # texts
LONGEST_ACRONYM = 4  # letters
ADDRESSED = 0.25  # the share of its texts in which a word greets or signs, if it is a name
INFLECTIONS = (
    *((ending, "") for ending in ("", "s", "es", "ed", "ing", "ly")),
    *(("ed", "e"), ("ing", "e"), ("ies", "y"), ("ied", "y")),
)


class Lexicon:
    """Its methods take words in lower case."""

    def __init__(self, known: Iterable[str], dictionary: frozenset[str]) -> None:
        self.names, self._dictionary = name_lists(), dictionary
        in_any_case: Counter[str] = Counter()
        in_lower_case: Counter[str] = Counter()
        addressed: Counter[str] = Counter()
        as_acronym: Counter[str] = Counter()
        for text in set(known):
            words = words_of(text)
            addressed.update(_addressed(text, words))
            as_acronym.update(_acronyms(words))
            in_any_case.update({word.key for word in words})
            in_lower_case.update({word.key for word in words if word.text.islower()})
        # A regular customer's name is frequent too, but it often stands where only a name does.
        often = (word for word, texts in addressed.items() if texts >= ADDRESSED * in_any_case[word])
        regulars = {word for word in often if not self._in_dictionary(word)}
        self._regulars = {word for word in regulars if addressed[word] > 1}
        self._frequent = {word for word, texts in in_any_case.items() if texts >= FREQUENT} - regulars
        common = {word for word, texts in in_lower_case.items() if texts >= FREQUENT} - regulars
        common |= {word for word, texts in as_acronym.items() if texts >= FREQUENT} - regulars
        self._common = (common - self.names.widespread) | self.names.everyday | NEVER_PERSONAL | AMBIGUOUS

    @property
    def has_dictionary(self) -> bool:
        return bool(self._dictionary)

    def is_frequent(self, word: str) -> bool:
        """In the known texts, as the company's products are."""
        return word in self._frequent

    def is_regular(self, word: str) -> bool:
        """It greets or signs in several of the known texts."""
        return word in self._regulars and not self.is_common(word)

    def is_common(self, word: str) -> bool:
        """A word of daily use, in the language or in the known texts."""
        return word in self._common

    def is_word(self, word: str) -> bool:
        """A common word, or one of the dictionary, which holds well-known places and people too."""
        return all(self.is_common(part) or self._in_dictionary(part) for part in word.split("-"))

    def is_unknown(self, word: str) -> bool:
        return len(word) > 1 and not self.is_word(word) and not self.is_frequent(word)

    def _in_dictionary(self, word: str) -> bool:
        stems = {word.removesuffix(ending) + end for ending, end in INFLECTIONS if word.endswith(ending)}
        undoubled = {stem[:-1] for stem in stems if stem != word and stem[-2:-1] == stem[-1:]}
        return not self._dictionary.isdisjoint(stems | undoubled)


def _acronyms(words: list[Word]) -> set[str]:
    """The short words in capitals among others, as in "the EMI option" and unlike "MIRA HOLT"."""
    capitals = [False, *(word.text.isupper() and len(word.text) > 1 for word in words), False]
    alone = (word for i, word in enumerate(words) if capitals[i : i + 3] == [False, True, False])
    return {word.key for word in alone if len(word.key) <= LONGEST_ACRONYM}


def _addressed(text: str, words: list[Word]) -> set[str]:
    """The words that stand alone or in pairs after a title, greeting or sign-off."""
    cues, addressed = cues_before(text), set[str]()
    for i, word in enumerate(words):
        if cues.get(word.start, Cue.NONE) > Cue.MENTION:
            run = [word, *itertools.takewhile(lambda one: one.gap == " ", words[i + 1 : i + 3])]
            is_signature = "\n" in word.gap and all(one.text.islower() for one in run)
            if len(run) <= 2 and (is_signature or all(one.capitalised for one in run)):
                addressed.update(one.key for one in run)
    return addressed
