"""A text's words, with all that tells whether one of them could be part of a name."""

import re

from likewise.text.masking.lexicon import Lexicon
from likewise.text.masking.name_cues import Cue, cues_after, cues_before
from likewise.text.masking.recogniser import Tags
from likewise.text.masking.words import CALENDAR, NEVER_PERSONAL, PARTICLES, Word, listed, words_of

# A thing follows the first kind of word, and a place the second.
DETERMINERS = listed("the a an my your our their its which new ein eine einen mein meine meinen das dem")
LOCATIVES = listed("in near into nach aus im san saint st mount lake fort")
CLAUSE_END = re.compile(r" ?(?:$|[\n,.!;:<(\"-])| (?:and|und) ")
MODEL_NUMBER = re.compile(r" [A-Z]?\d{1,3}\b(?![-./: ]\d)")
INNER_CAPITAL = re.compile(r"(?!Ma?c[A-Z]|D[aeiu][A-Z]|L[ae][A-Z])\w*?[a-z][A-Z]|[A-Z]{2,}[a-z]")


class Passage:
    """Its methods take a word's index."""

    def __init__(self, text: str, lexicon: Lexicon, tags: Tags) -> None:
        self.text, self.words, self.lexicon = text, words_of(text), lexicon
        self._entities = {i: kind for start, end, kind in tags.entities for i in range(start, end)}
        self._proper_nouns = tags.proper_nouns
        self._cues, self._cues_after = cues_before(text), cues_after(text)

    def cue(self, i: int) -> Cue:
        word = self.words[i]
        after = Cue.SALUTATION if word.end in self._cues_after else Cue.NONE
        return max(after, self._cues.get(word.start, Cue.NONE))

    def entity(self, i: int) -> str:
        return self._entities.get(self.words[i].start, "")

    def is_proper_noun(self, i: int) -> bool:
        return self.words[i].start in self._proper_nouns

    def ends_clause(self, i: int) -> bool:
        return bool(CLAUSE_END.match(self.text, self.words[i].end))

    def joins(self, i: int) -> bool:
        """Whether only a space, or an initial's full stop, parts it from the word before."""
        if not 0 < i < len(self.words):
            return False
        return self.words[i].gap == " " or (self.words[i - 1].is_initial and self.words[i].gap in (".", ". "))

    def is_inverted(self, i: int) -> bool:
        """Whether it follows its surname, as in "From: Holt, Mira"."""
        if not (0 < i < len(self.words) and self.words[i].gap == ", "):
            return False
        return self.words[i].end in self._cues_after or self.words[i - 1].gap in (": ", ': "')

    def is_place_or_thing(self, i: int) -> bool:
        key, before = self.words[i].key, self.words[i - 1].key if self.joins(i) else ""
        if before in DETERMINERS:
            return key not in self.lexicon.names or (self.lexicon.is_word(key) and self.entity(i) != "person")
        if before in ("at", "on"):
            return key not in self.lexicon.names.given or self.entity(i) == "place"
        return before in LOCATIVES or (self.entity(i) == "place" and before in ("to", "from", "of"))

    def is_brand(self, i: int) -> bool:
        """As "PayPal", "GIFs" or "Pixel 8", and unlike "McNeil"."""
        word = self.words[i]
        return bool(INNER_CAPITAL.match(word.text) or MODEL_NUMBER.match(self.text, word.end))

    def may_be_name(self, i: int) -> bool:
        """For a word with a capital: whether it is a listed name or no word at all."""
        word = self.words[i]
        if word.key in NEVER_PERSONAL:
            return False
        if word.key in self.lexicon.names:
            return not (word.opens_sentence and self.lexicon.is_common(word.key)) or word.gap == ". "
        return not self.lexicon.is_word(word.key)

    def continues(self, name: Word, i: int) -> bool:
        """Whether it could be a further part of the name beside it."""
        word, lexicon = self.words[i], self.lexicon
        if word.capitalised:
            return self.may_be_name(i) and word.key not in CALENDAR
        if name.capitalised and word.text.islower():
            return word.key in lexicon.names.surnames and not lexicon.is_word(word.key)
        if word.key in lexicon.names:
            return not lexicon.is_common(word.key)
        is_bounded = lexicon.has_dictionary or self.ends_clause(i)
        return is_bounded and len(word.key) > 2 and lexicon.is_unknown(word.key)

    def has_surname(self, i: int) -> bool:
        """Whether one follows, perhaps after an initial or "van der"."""
        name = self.words[i]
        for j in range(i + 1, i + 4):
            if not self.joins(j):
                break
            word = self.words[j]
            if not (word.is_initial or word.key in PARTICLES):
                is_sure = self.is_no_noun(j) or (word.capitalised and not name.opens_sentence)
                return is_sure and word.capitalised == name.capitalised and self.continues(name, j)
        return False

    def is_no_noun(self, i: int) -> bool:
        """Whether more than its capital speaks for it. In German, every noun has one."""
        return (
            self.lexicon.has_dictionary or self.words[i].key in self.lexicon.names or self.is_proper_noun(i)
        )
