"""The gateway's two tokens: one to use it, and one to change a model."""

import logging
import os
import secrets
from pathlib import Path
from typing import NamedTuple

from pydantic import SecretStr

from likewise.core.errors import LikewiseError
from likewise.core.settings import Settings, read_secret

log = logging.getLogger("likewise.gateway")

ACCESS_FILE, TEACHING_FILE = "token", "teaching-token"


class Tokens(NamedTuple):
    access: str | None
    teaching: str | None


def read_tokens(settings: Settings, make: bool) -> Tokens:
    """With `make`, one that is not set is kept in a file beside the audit trail."""
    folder = settings.audit_db.parent if make else None
    access = _token(settings.gateway_token, folder, ACCESS_FILE, "access")
    if not settings.teaching:
        return Tokens(access, None)
    teaching = _token(settings.teaching_token, folder, TEACHING_FILE, "teaching")
    if access and teaching in (None, access):
        raise LikewiseError(
            "A gateway with a token needs a separate one for teaching. Set LIKEWISE_TEACHING_TOKEN."
        )
    return Tokens(access, teaching)


def known_tokens(settings: Settings) -> Tokens:
    """Those that are set, or that a gateway has made."""
    folder = settings.audit_db.parent
    teaching = _known(settings.teaching_token, folder / TEACHING_FILE) if settings.teaching else None
    return Tokens(_known(settings.gateway_token, folder / ACCESS_FILE), teaching)


def _token(given: SecretStr | None, folder: Path | None, file_name: str, purpose: str) -> str | None:
    if given or not folder:
        return _known(given, None)
    if not (path := folder / file_name).exists():
        folder.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
            file.write(secrets.token_urlsafe(24) + "\n")
    log.info("The %s token is in %s", purpose, path)
    return _known(None, path)


def _known(given: SecretStr | None, path: Path | None) -> str | None:
    if given:
        return given.get_secret_value()
    return read_secret(path, "--make-token") if path and path.exists() else None
