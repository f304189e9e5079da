"""What the audit trail on this machine forbids to quote, for commands that run without the stream."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from likewise.audit.marks import all_marks
from likewise.core.errors import LikewiseError
from likewise.core.settings import AUDIT_FILE, Settings
from likewise.privacy.marks import Private


def local_marks(settings: Settings, state: Path | None = None) -> Private:
    """`state` is the folder of `likewise up`, if that is not the default one."""
    if not (path := state / AUDIT_FILE if state else settings.audit_db).is_file():
        if state:
            raise LikewiseError(f"There is no audit trail at {path}. Check --state and LIKEWISE_AUDIT_DB.")
        return Private()
    # Without converting it, since an earlier release's gateway may still be using it.
    with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as database:
        return Private(all_marks(database))
    from likewise.audit.trail import Trail  # which gives the first format its marks, or names the fault

    return Private(Trail(path).marks())
