"""Finding a name or a text within another, by whole words, whatever stands between them."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from unicodedata import normalize

from likewise.text.masks import MASK

TELLING_WORDS = 12  # a text of so many is one person's wherever it stands, as in a reply that quotes it
MASKED_WORDS = 30  # that a mask may stand for
UNSPACED = re.compile("[\u3005\u3041-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f]")  # Chinese and Japanese
SYLLABLE = re.compile(f"{UNSPACED.pattern}|[\uac00-\ud7a3]")  # Korean joins its particles to a name
MARKUP = re.compile(r"<[^<>]{0,2000}>|\\[nrt]")  # tags, and the escapes of JSON that did not parse


def words_of(text: str) -> list[str]:
    """Stored hashes are made of these, so this must not change."""
    return re.findall(r"[^\W_]+", SYLLABLE.sub(r" \g<0> ", normalize("NFKC", text).casefold()))


class Words:
    """Of a text, both as it is written and as it is seen."""

    def __init__(self, text: str) -> None:
        text = text.replace("\0", "")  # of a payload in UTF-16
        self.readings = [words_of(one) for one in {text, html.unescape(MARKUP.sub(" ", text))}]
        self.distinct = {word for words in self.readings for word in words}


class Phrase:
    def __init__(self, text: str, masks: bool = True) -> None:
        """With `masks`, one such as [number] matches what it may have replaced, and otherwise only itself."""
        self._parts = list(map(words_of, MASK.split(text) if masks else [text]))
        self.distinct = {word for part in self._parts for word in part}
        syllables = len(SYLLABLE.findall(text))  # about two make a word
        self.is_telling = sum(map(len, self._parts)) - syllables / 2 >= TELLING_WORDS

    def is_in(self, text: Words) -> bool:
        return self._may_be_in(text) and any(
            self._ends(words, (2 << len(words)) - 1) for words in text.readings
        )

    def is_all_of(self, text: Words) -> bool:
        return self._may_be_in(text) and any(
            self._ends(words, 1) >> len(words) & 1 for words in text.readings
        )

    def _may_be_in(self, text: Words) -> bool:
        return bool(self.distinct) and self.distinct <= text.distinct

    def _ends(self, words: list[str], starts: int) -> int:
        """Where it can end, given where it can start. Bit n stands for the place after n words.

        All ways to match are followed at once (shift-and), since trying them in turn takes exponential time.
        """
        places = dict.fromkeys(self.distinct, 0)
        for n, word in enumerate(words):
            if word in places:
                places[word] |= 1 << n
        reached = starts
        for number, part in enumerate(self._parts):
            if number and (number == 1 or self._parts[number - 1]):  # masks in a row count as one
                reached = _after_a_mask(reached)
            for word in part:
                reached = (reached & places[word]) << 1
        return reached & ((2 << len(words)) - 1)


class Phrases:
    """Many phrases, of which a text is tried only against those whose longest word it has."""

    def __init__(self, phrases: Iterable[Phrase]) -> None:
        self._by_word = defaultdict[str, list[Phrase]](list)
        for phrase in phrases:
            if phrase.distinct:
                self._by_word[max(phrase.distinct, key=len)].append(phrase)

    def __bool__(self) -> bool:
        return bool(self._by_word)

    def any_in(self, *texts: str) -> bool:
        return bool(self) and any(any(self.found_in(Words(text))) for text in texts)

    def found_in(self, words: Words) -> Iterator[Phrase]:
        near = (phrase for word in self._by_word.keys() & words.distinct for phrase in self._by_word[word])
        return (phrase for phrase in near if phrase.is_in(words))


def _after_a_mask(places: int) -> int:
    reached = 0
    for count in range(1, MASKED_WORDS + 1):
        reached |= places << count
    return reached
