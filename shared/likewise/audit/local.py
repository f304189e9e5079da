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
        return own
    if own.is_file() and own.resolve() != named.resolve():  # erasing from the wrong one would go unnoticed
        raise LikewiseError(
            f"The state folder has the audit trail {own}, but LIKEWISE_AUDIT_DB names {named}. "
            "Unset the variable to use the first. If that one is no longer in use, move it away or delete it."
        )
    return named


def local_trail(settings: Settings, state: Path | None) -> Path | None:
    """The trail's file, if there is one. One that is named must exist, or a slip would lose its marks."""
    if (path := trail_path(settings, state)).is_file():
        return path
    if state or "audit_db" in settings.model_fields_set:
        raise LikewiseError(
            f"There is no audit trail at {path}. Check --state and LIKEWISE_AUDIT_DB, "
            "or leave them out if no gateway has run yet."
        )
    return None


def local_marks(settings: Settings, state: Path | None = None) -> Private:
    if (not state and _is_unused(settings.audit_db)) or not (path := local_trail(settings, state)):
        return Private()
    # Without converting it, since an earlier release's gateway may still be using it.
    with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as database:
        return Private(all_marks(database))
    from likewise.audit.trail import Trail  # which gives the first format its marks, or names the fault

    return Private(Trail(path).marks())


def _is_unused(trail: Path) -> bool:
    """Whether its folder is there but empty, as a container's volume is before the gateway first starts."""
    return not trail.exists() and trail.parent.is_dir() and not any(trail.parent.iterdir())
