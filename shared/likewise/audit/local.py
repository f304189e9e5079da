"""The audit trail on this machine, and what it forbids to quote, for commands that run without the stream."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from likewise.audit.marks import all_marks
from likewise.core.errors import LikewiseError
from likewise.core.settings import AUDIT_FILE, Settings
from likewise.privacy.marks import Private


def trail_path(settings: Settings, state: Path | None) -> Path:
    """Where `likewise up` keeps the trail. `state` is its folder, if that is not the default one."""
    if not state:
        return settings.audit_db
    own, named = state / AUDIT_FILE, settings.audit_db
    if "audit_db" not in settings.model_fields_set:
        return existing(own)
    if own.is_file() and own.resolve() != named.resolve():  # erasing from the wrong one would go unnoticed
        raise LikewiseError(
            f"--state has the audit trail {own}, but LIKEWISE_AUDIT_DB names {named}. Give only one of them."
        )
    return existing(named)


def existing(trail: Path) -> Path:
    if not trail.is_file():
        raise LikewiseError(f"There is no audit trail at {trail}. Check --state and LIKEWISE_AUDIT_DB.")
    return trail


def local_marks(settings: Settings, state: Path | None = None) -> Private:
    if not (path := trail_path(settings, state)).is_file():
        return Private()
    # Without converting it, since an earlier release's gateway may still be using it.
    with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as database:
        return Private(all_marks(database))
    from likewise.audit.trail import Trail  # which gives the first format its marks, or names the fault

    return Private(Trail(path).marks())
