"""What a text becomes in a store's models. Often only that is known of a forgotten text."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeAlias

from likewise.core.errors import LikewiseError
from likewise.core.settings import read_settings
from likewise.data.example import Example, warn_of
from likewise.language.language import Language
from likewise.model.config import Config
from likewise.model.folder import Model
from likewise.model.forgotten import read_ledger
from likewise.model.language import language_of
from likewise.model.quoting import as_stored
from likewise.model.store import Store

Way: TypeAlias = tuple[Config, Language]  # of storing a text


class StoredForms:
    def __init__(self, store: Store, *more: Way) -> None:
        ways = {_manner(model): model for model in readable_versions(store)}
        self._ways = [(model.config, language_of(model, read_settings())) for model in ways.values()]
        self._ways += more
        # The versions that masked names may be gone, and the hashes that were made from them remain.
        masking = {language.parser_name for config, language in self._ways if config.mask_names}
        for parser in set(read_ledger(store.folder).recognisers) - masking if self._ways else ():
            config, language = self._ways[-1]
            config = config.model_copy(update={"mask": True, "mask_names": True})
            self._ways.append((config, replace(language, parser_name=parser, head=None)))

    def __call__(self, text: str) -> set[str]:
        return {as_stored(text, None, *way)[0] for way in self._ways}


def readable_versions(store: Store) -> Iterator[Model]:
    for name, id in store.versions():
        with suppress(LikewiseError):
            yield Model(store.path(id), name=name)


def unforgotten(examples: Sequence[Example], store: Store, *more: Way) -> list[Example]:
    """The others are named in a warning."""
    store.read()  # a mistyped folder has forgotten nothing
    if not (forgotten := store.forgotten()):
        return list(examples)
    forms_of, kept, places = StoredForms(store, *more), [], []
    for example in examples:
        if example.text in forgotten or any(form in forgotten for form in forms_of(example.text)):
            places.append(example.place)
        else:
            kept.append(example)
    warn_of(places, "Examples that the store has forgotten, and that are left out")
    return kept


def _manner(model: Model) -> tuple[object, ...]:
    config = model.config
    return config.mask, config.mask_names, model.manifest.parser, config.scope(bool(model.frames)).characters
