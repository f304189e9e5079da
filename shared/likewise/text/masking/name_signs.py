"""The signs that a word is part of somebody's name.

None is enough alone. Lists lack most surnames, and an entity recogniser misses a third of all names.
"""

from likewise.text.masking.name_cues import Cue
from likewise.text.masking.name_lists import AMBIGUOUS
from likewise.text.masking.passage import Passage
from likewise.text.masking.words import CALENDAR

LONGEST_RUN = 3  # words on each side


def is_cued(passage: Passage, i: int) -> bool:
    """It stands where a name is expected. The weaker the cue, the more it must look like one."""
    word, lexicon, cue = passage.words[i], passage.lexicon, passage.cue(i)
    if not cue:
        return False
    if word.is_initial:
        return cue > Cue.MENTION and passage.joins(i + 1) and passage.continues(word, i + 1)
    if word.key in lexicon.names.given and (word.key in AMBIGUOUS or not lexicon.is_common(word.key)):
        if word.capitalised and not word.opens_sentence:
            return cue > Cue.MENTION or word.key not in CALENDAR
        if cue > Cue.MENTION and (passage.ends_clause(i) or passage.has_surname(i)):
            return True
    if cue == Cue.STATEMENT:
        return _is_stated(passage, i)
    if cue == Cue.SALUTATION:
        return _is_saluted(passage, i)
    is_new = lexicon.is_unknown(word.key) and passage.is_proper_noun(i)
    is_person = passage.entity(i) == "person" and not lexicon.is_word(word.key)
    return word.capitalised and (is_new or is_person)


def _is_stated(passage: Passage, i: int) -> bool:
    """Anything but a remark, as in "my name is wrong"."""
    word, lexicon = passage.words[i], passage.lexicon
    if word.capitalised:
        return True
    if word.key in lexicon.names:
        return passage.ends_clause(i) or not lexicon.is_common(word.key)
    if lexicon.is_word(word.key):
        return False
    is_bounded = passage.ends_clause(i) or passage.has_surname(i)
    return lexicon.has_dictionary or (is_bounded and not word.key.endswith(("ed", "ing")))


def _is_saluted(passage: Passage, i: int) -> bool:
    """Anything but the start of the message, as in "Hello, Bluetooth is broken"."""
    word, lexicon = passage.words[i], passage.lexicon
    is_listed = word.key in lexicon.names
    if lexicon.is_common(word.key) or (lexicon.is_word(word.key) and not is_listed):
        return False
    is_bounded = passage.ends_clause(i) or passage.has_surname(i)
    if word.text.islower() and not is_listed:
        return is_bounded and (lexicon.has_dictionary or word.gap != " ")
    is_full = passage.joins(i + 1) and passage.ends_clause(i + 1)
    is_full = is_full and passage.words[i + 1].capitalised == word.capitalised
    return is_bounded or is_full or (word.capitalised and word.gap == " ")


def is_given_name(passage: Passage, i: int) -> bool:
    """It is listed as one. Unless it is widespread, it needs a surname or the tagger's word too."""
    word, lexicon = passage.words[i], passage.lexicon
    if word.key not in lexicon.names.given or word.is_initial:
        return False
    is_word, has_surname = lexicon.is_word(word.key), passage.has_surname(i)
    if has_surname and is_word and passage.entity(i) == "place":
        return False
    if word.key in lexicon.names.widespread:
        is_likely = lexicon.has_dictionary or passage.entity(i) == "person"
        is_likely = word.capitalised or (is_likely and len(word.key) > 3)
        return has_surname or (is_likely and not passage.is_place_or_thing(i))
    if passage.is_place_or_thing(i):
        return False
    if not word.capitalised:
        is_rare = len(word.key) > 4 and lexicon.is_unknown(word.key)
        return lexicon.has_dictionary and not is_word and (has_surname or is_rare)
    if lexicon.is_common(word.key):
        return word.key in AMBIGUOUS and has_surname
    return has_surname or (passage.is_proper_noun(i) and len(word.key) > 2 and not is_word)


def has_middle_initial(passage: Passage, i: int) -> bool:
    if not (passage.joins(i + 1) and passage.joins(i + 2)):
        return False
    initial = passage.words[i + 1]
    is_initial = initial.is_initial and initial.text.isupper() and initial.text != "I"
    return is_initial and all(passage.words[j].capitalised and passage.may_be_name(j) for j in (i, i + 2))


def is_recognised(passage: Passage, i: int) -> bool:
    """The pipeline takes it for a person, as it does many products and first words of sentences."""
    word, lexicon = passage.words[i], passage.lexicon
    if passage.entity(i) != "person" or word.is_initial or not passage.is_proper_noun(i):
        return False
    if passage.is_place_or_thing(i) or passage.is_brand(i):
        return False
    if lexicon.is_common(word.key):
        return (
            word.key in AMBIGUOUS
            and word.key not in CALENDAR
            and word.capitalised
            and not word.opens_sentence
        )
    is_one_of_several = any(
        passage.joins(max(i, j)) and passage.entity(j) == "person" for j in (i - 1, i + 1)
    )
    if word.key in lexicon.names:
        is_firm = lexicon.is_frequent(word.key) and word.key not in lexicon.names.given
        return is_one_of_several or (word.capitalised and not is_firm)
    if is_one_of_several and lexicon.has_dictionary:
        return not lexicon.is_word(word.key)
    return word.capitalised and lexicon.is_unknown(word.key)


def is_regular(passage: Passage, i: int) -> bool:
    """The known texts show it to be a name."""
    return passage.lexicon.is_regular(passage.words[i].key) and not passage.is_place_or_thing(i)


def is_rare(passage: Passage, i: int) -> bool:
    """A rare word with a capital is a name, unless something says that it is not."""
    word, lexicon = passage.words[i], passage.lexicon
    if not (word.capitalised and lexicon.is_unknown(word.key)) or passage.is_brand(i):
        return False
    run = range(_end_of_capitals(passage, i, -1), _end_of_capitals(passage, i, 1) + 1)
    if passage.is_place_or_thing(run[0]) or not all(map(passage.may_be_name, run)):
        return False
    is_proper, has_listed = passage.is_proper_noun(i), any(passage.words[j].key in lexicon.names for j in run)
    if has_listed and (len(run) > 1 or is_proper):
        return lexicon.has_dictionary or is_proper or word.key in lexicon.names.surnames
    if len(run) == 1 and passage.entity(i) == "place" and not word.opens_sentence:
        return False
    return lexicon.has_dictionary and len(word.key) > 3 and (len(run) > 1 or is_proper or has_listed)


def _end_of_capitals(passage: Passage, i: int, step: int) -> int:
    for j in range(i + step, i + step * (LONGEST_RUN + 1), step):
        if not (passage.joins(max(j, j - step)) and passage.words[j].capitalised):
            return j - step
        if passage.words[j].opens_sentence and not passage.may_be_name(j):
            return j - step
    return i + step * LONGEST_RUN


SIGNS = (is_cued, is_given_name, has_middle_initial, is_recognised, is_regular, is_rare)
