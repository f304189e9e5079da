"""Emptying the caches in Redis when a store has forgotten more."""

import redis

from likewise.core.files import sha256
from likewise.privacy.ledger import Forgotten

CACHES = "likewise:landmarks:*", "likewise:repeats:*"
DONE = "likewise:erased:"


def erase(client: redis.Redis, forgotten: Forgotten) -> None:
    """All of them, since their keys say nothing of a text. They fill again by themselves."""
    if forgotten and not client.exists(done := DONE + sha256(forgotten.state.encode())):
        for pattern in CACHES:
            with client.pipeline(transaction=False) as commands:
                for key in client.scan_iter(pattern, 1_000):
                    commands.unlink(key)
                commands.execute()
        client.set(done, "")
