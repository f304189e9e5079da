"""Erasing from a store and from this machine's caches. Gateways and kernel services follow it."""

from likewise.core.files import sweep_drafts
from likewise.core.orders import Erased, Erasure
from likewise.core.settings import Settings
from likewise.model.store import Store
from likewise.privacy.forgetting.versions import replace_versions


def erase(erasure: Erasure, store: Store, settings: Settings) -> list[Erased]:
    """The hashes are stored first. From then on nothing quotes the texts, even if the rest is cut short."""
    store.remember(erasure)
    # All of it, since it also holds rows that are no landmarks, under hashes that no phrase can be found in.
    for file in settings.training_cache.glob("*"):
        file.unlink()
    sweep_drafts(settings.drafts)
    return replace_versions(store, settings)
