"""A service's log: a JSON object a line, without secrets and without floods."""

import json
import logging
from datetime import UTC, datetime
from urllib.parse import unquote, urlsplit

from likewise.core.settings import SECRETS, Settings
from likewise.core.terminal import printable
from likewise.streaming.kafka.log_floods import Unrepeated


class _Formatter(logging.Formatter):
    def __init__(self, service: str, settings: Settings) -> None:
        super().__init__()
        self._service, self._as_json = service, settings.log_format == "json"
        secrets = [getattr(settings, name) for name in SECRETS if name != "redis_url"]
        self._secrets = [secret.get_secret_value() for secret in secrets if secret]
        if "@" in (url := settings.redis_url.get_secret_value()):
            self._secrets += [unquote(urlsplit(url).password or url)]

    def format(self, record: logging.LogRecord) -> str:
        message = super().format(record)
        for secret in self._secrets:
            message = message.replace(secret, "***")
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "service": self._service,
            "logger": record.name,
            "message": message,
        }
        return json.dumps(fields) if self._as_json else printable(" ".join(fields.values()), keep_lines=True)


def log_as_service(service: str, settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(service, settings))
    handler.addFilter(Unrepeated())
    logging.basicConfig(
        handlers=[handler], level=max(logging.getLevelName(settings.log_level), logging.WARNING), force=True
    )
    logging.captureWarnings(True)
    logging.getLogger(None if settings.log_level == "DEBUG" else "likewise").setLevel(settings.log_level)
    for module in (
        "likewise.streaming.service.consumer",
        "likewise.streaming.kafka.patches",
    ):  # only Faust writes there
        logging.getLogger(module).setLevel(logging.WARNING)
    logging.getLogger("aiokafka.conn").setLevel(logging.WARNING)  # it would print the SASL exchange
    logging.getLogger("mode.timers").setLevel(logging.ERROR)  # it warns whenever a commit waits for another
