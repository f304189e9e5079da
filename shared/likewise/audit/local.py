"""What the audit trail on this machine forbids to quote, for commands that run without the stream."""

from pathlib import Path

from likewise.core.errors import LikewiseError
from likewise.core.settings import AUDIT_FILE, Settings
from likewise.privacy.marks import Private


def local_marks(settings: Settings, state: Path | None = None) -> Private:
    """`state` is the folder of `likewise up`, if that is not the default one."""
    if not (path := state / AUDIT_FILE if state else settings.audit_db).is_file():
        if state:
            raise LikewiseError(f"There is no audit trail at {path}. Check --state and LIKEWISE_AUDIT_DB.")
        return Private()
    from likewise.audit.trail import Trail  # only now, since most machines have no trail

    return Private(Trail(path).marks())
