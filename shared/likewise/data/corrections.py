"""Which earlier examples a later file's rows replace."""

import functools
import logging
from collections import defaultdict
from dataclasses import replace

from likewise.core.messages import LONG
from likewise.data.example import Example, list_places
from likewise.data.fields import is_within
from likewise.privacy.first_masking import first_mask
from likewise.privacy.origins import text_key
from likewise.privacy.phrases import Phrase, Words
from likewise.text.cleaning.message import own_part
from likewise.text.downloads import parser_for
from likewise.text.masking import Masker
from likewise.text.masking.found import replaced
from likewise.text.masks import MASK

log = logging.getLogger(__name__)


class _Earlier:
    """Examples by a later row's text. That may be copied from an explanation, where it is masked or cut."""

    def __init__(self, examples: list[Example], language: str) -> None:
        self._examples, self._language = examples, language
        self._by_key, self._by_id = defaultdict(list), defaultdict(list)
        for one in examples:
            self._by_id[one.id].append(one)
            for key in {one.key, (text_key(_unmasked(one)), one.argument)}:
                self._by_key[key].append(one)

    def fitting(self, new: Example) -> list[Example]:
        fits = list(self._by_key.get(new.key, ()))
        if MASK.search(new.text):
            phrase = Phrase(new.text)
            near = (old for old, words in self._words if phrase.is_all_of(words))
            fits += (old for old in near if _same_span(new, old) and text_key(new.text) in self._forms(old))
        if new.id and not fits and not new.argument:
            phrase = Phrase(new.text)
            long = (old for old in self._by_id[new.id] if len(old.text) > LONG)
            fits = [old for old in long if phrase.is_in(Words(old.text))]
        return [old for old in fits if _has_fields_of(new, old)]

    @functools.cached_property
    def _words(self) -> list[tuple[Example, Words]]:
        return [(one, Words(_unmasked(one))) for one in self._examples]

    @functools.cached_property
    def _masker(self) -> Masker:
        return Masker(parser_for(self._language), dict.fromkeys(one.text for one in self._examples))

    def _forms(self, example: Example) -> set[str]:
        text = _unmasked(example)
        return {text_key(first_mask(text)), text_key(replaced(text, self._masker.find([text])[0]))}


def _has_fields_of(new: Example, old: Example) -> bool:
    """The same words with other fields are another ticket."""
    return not old.fields or is_within(new.fields, old.fields)


def _unmasked(example: Example) -> str:
    return example.text if example.argument or example.parts is not None else own_part(example.text).text


def _same_span(new: Example, old: Example) -> bool:
    if not (new.argument and old.argument):
        return new.argument == old.argument
    theirs = Words(old.text[slice(*old.argument.span)])
    own = new.text[slice(*new.argument.span)]
    is_alike = Phrase(own).is_all_of(theirs) or bool(MASK.fullmatch(own) and theirs.distinct)
    return new.argument.frame == old.argument.frame and is_alike


def _corrected(old: Example, new: Example) -> Example:
    as_it_is = new.key == old.key or new.parts is not None  # whose spans are those of its own text
    unmasked = new if as_it_is else replace(new, text=old.text, argument=old.argument)
    parents = tuple((dict(old.parents) | dict(new.parents)).items())
    return replace(unmasked, id=new.id or old.id, fields=old.fields or new.fields, parents=parents)


def correct(
    earlier: list[Example], later: list[Example], name: str, language: str = "en"
) -> tuple[list[Example], list[str]]:
    """All examples once the file `name` is applied, and a line for each of its ambiguous rows."""
    if not (earlier and later):
        return earlier + later, []
    known = _Earlier(earlier, language)
    added, ambiguous, changed = [], [], 0
    for new in later:
        fits = known.fitting(new)
        # An id only chooses among texts that fit, since two files may number their rows alike.
        meant = [old for old in fits if new.id and old.id == new.id] or fits
        if len({old.key for old in meant}) > 1:
            if any(old.key != new.key and old.label != new.label for old in meant):
                ambiguous.append(f"{new.place} fits {list_places([old.place for old in meant])}")
            meant = [old for old in meant if old.key == new.key]
        tickets = {old.fields: old for old in meant}.values()  # a row without fields corrects each
        changed += any(old.label != new.label for old in tickets)
        added += [_corrected(old, new) for old in tickets] or [new]
    if changed:
        log.info("%s corrects the label of %s", name, f"{changed:,} text{'s' * (changed > 1)}")
    by_key = defaultdict(list)
    for new in added:
        by_key[new.key].append(new)
    kept = [old for old in earlier if not any(_has_fields_of(new, old) for new in by_key.get(old.key, ()))]
    return kept + added, ambiguous
