"""Erasing from a store and from this machine's training cache. Gateways and kernel services follow it."""

from likewise.core.orders import Erased
from likewise.core.settings import Settings
from likewise.model.forgotten import Entries
from likewise.model.store import Store
from likewise.model.stored_forms import readable_versions
from likewise.teaching.forgetting import replace_versions


def erase(entries: Entries, store: Store, settings: Settings) -> list[Erased]:
    """The hashes are stored first. From then on nothing takes the texts in, even if the rest is cut short."""
    store.remember(
        entries, [one.manifest.parser for one in readable_versions(store) if one.config.mask_names]
    )
    erased = replace_versions(store)
    # All of it, since it also holds rows that are no landmarks, under hashes that no phrase can be found in.
    for file in settings.training_cache.glob("*"):
        file.unlink()
    return erased
