"""Given names and surnames, from the tables of Faker's locales."""

import functools
import importlib
import pkgutil
from collections import Counter
from dataclasses import dataclass

from likewise.text.masking.words import CALENDAR, NEVER_PERSONAL, listed

WIDESPREAD = 3  # locales. What fewer of them take for a name is often a word of another language
# Given names that are everyday words or well-known places too.
AMBIGUOUS = CALENDAR | listed(
    """amber angel art autumn basil bent bill bob buck carol chase chip christian constant coral corona
    crystal daisy dawn dean diamond don drew earl edit eve faith floor frank gene german grace grant guy
    harm hazel heather holly hope hunter iris ivy jack jade jasmine jean job joy junior lance lean lily line
    lone love mac marina marine mark martial max melody mercy mile miles nick norman olive pat patience
    pearl penny ray rich rob robin roman rose rosemary ruby said sandy sue summer tea urban van violet ward
    will ernst alexa siri mercedes jesus venus santa asia austin carolina chad charlotte dakota florence
    france georgia india israel jordan lincoln madison milan orlando paris phoenix salvador santiago sofia
    sydney victoria virginia washington"""
)


@dataclass(frozen=True)
class NameLists:
    """All in lower case."""

    given: frozenset[str]
    widespread: frozenset[str]  # given names that are hardly ever anything else
    surnames: frozenset[str]
    everyday: frozenset[str]  # the commonest words of English and German

    def __contains__(self, word: str) -> bool:
        return all(part in self.given or part in self.surnames for part in word.split("-"))


@functools.cache
def name_lists() -> NameLists:
    from faker.providers import person  # only now, since it takes a while
    from faker.providers.lorem import de_DE, en_US

    given: Counter[str] = Counter()
    surnames: set[str] = set()
    for locale in pkgutil.iter_modules(person.__path__):
        provider = importlib.import_module(f"{person.__name__}.{locale.name}").Provider
        given.update(_names(provider, "first_"))
        surnames |= _names(provider, "last_names")
    words = (*en_US.Provider.word_list, *de_DE.Provider.word_list)
    everyday = frozenset(map(str.lower, words)).union(*en_US.Provider.parts_of_speech.values(), CALENDAR)
    widespread = frozenset(name for name, count in given.items() if count >= WIDESPREAD and len(name) > 2)
    return NameLists(
        frozenset(given) - NEVER_PERSONAL,
        widespread - AMBIGUOUS - everyday - NEVER_PERSONAL,
        frozenset(surnames) - NEVER_PERSONAL,
        everyday,
    )


def _names(provider: type, kind: str) -> set[str]:
    tables = (getattr(provider, attribute) for attribute in dir(provider) if kind in attribute)
    entries = (entry for table in tables if isinstance(table, tuple | list | dict) for entry in table)
    return {entry.lower() for entry in entries if isinstance(entry, str)}
