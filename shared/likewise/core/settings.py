"""Settings, each read from the environment variable LIKEWISE_<NAME>."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import platformdirs
from pydantic import Field, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_core import PydanticUseDefault
from pydantic_settings import BaseSettings, SettingsConfigDict

from likewise.core.errors import LikewiseError

NAME = r"^[A-Za-z0-9._-]{1,200}$"  # of a topic or a group
AUDIT_FILE = "audit.sqlite3"
SECRETS = (
    "gateway_token",
    "teaching_token",
    "kafka_key_password",
    "kafka_password",
    "redis_url",
    "redis_password",
    "schema_registry_password",
    "schema_registry_token",
)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LIKEWISE_", env_ignore_empty=True, frozen=True)

    cache_dir: Path = Field(default_factory=lambda: platformdirs.user_cache_path("likewise"))
    encoder_dir: Path | None = None
    training_cache_mb: int = Field(4_000, ge=0)
    threads: int | None = Field(None, ge=1)

    models: str = ""
    default_model: str | None = None
    explanation_config: Path | None = None
    model_idle_seconds: float = Field(600, gt=0)
    citations: Literal["text", "ids"] = "text"
    shadow: bool = False
    teaching: bool = False
    teaching_token: SecretStr | None = Field(None, min_length=16)

    input_topic: str | None = Field(None, pattern=NAME)
    schema_registry_url: str | None = None
    schema_registry_username: str | None = None
    schema_registry_password: SecretStr | None = None
    schema_registry_token: SecretStr | None = None
    schema_registry_cluster: str | None = None
    schema_registry_pool: str | None = None
    schema_registry_ca_file: Path | None = None
    schema_registry_cert_file: Path | None = None
    schema_registry_key_file: Path | None = None
    input_format: Literal["auto", "text", "json"] = "auto"
    text_fields: str = "text"
    id_field: str = "id"
    fields: str = ""
    long_text: Literal["reject", "truncate"] = "reject"
    start_from: Literal["earliest", "latest"] = "earliest"

    kafka_bootstrap: str = "127.0.0.1:9092"
    kafka_security: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    kafka_ca_file: Path | None = None
    kafka_cert_file: Path | None = None
    kafka_key_file: Path | None = None
    kafka_key_password: SecretStr | None = None
    kafka_sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] = "PLAIN"
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None
    kafka_token_file: Path | None = None
    kafka_token_url: str | None = Field(None, pattern=r"^https?://")
    kafka_token_scope: str | None = None
    kafka_token_auth: Literal["auto", "basic", "body"] = "auto"
    kafka_sasl_extensions: str = ""
    tls_strict: bool | None = None

    routes: str = ""
    topic_prefix: str = Field("likewise", pattern=NAME)
    topics: str = ""
    group_prefix: str | None = Field(None, pattern=NAME)
    create_topics: bool = True
    partitions: int = Field(4, ge=1)
    replication: int | None = Field(None, ge=1)
    retention_hours: float | None = Field(None, gt=0)

    redis_url: SecretStr = SecretStr("redis://127.0.0.1:6379")
    redis_password: SecretStr | None = None
    redis_ca_file: Path | None = None
    redis_cache_mb: int = Field(400, ge=0)
    redis_repeats_mb: int = Field(0, ge=0)

    gateway_host: str = "127.0.0.1"
    gateway_port: int = Field(8470, ge=1, le=65535)
    gateway_token: SecretStr | None = Field(None, min_length=16)
    audit_db: Path = Field(default_factory=lambda: platformdirs.user_state_path("likewise") / AUDIT_FILE)
    audit_days: float | None = Field(None, gt=0)

    delivery: Literal["at-least-once", "exactly-once"] = "at-least-once"
    batch_size: int = Field(64, ge=1)
    session_seconds: float = Field(10, ge=1, le=80)
    stall_seconds: float = Field(120, gt=0)
    health_host: str = "127.0.0.1"
    health_port: int | None = Field(None, ge=1, le=65535)
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
    log_format: Literal["json", "text"] = "json"

    @field_validator("kafka_bootstrap")
    @classmethod
    def _addresses(cls, value: str) -> str:
        addresses = [address.strip() for address in value.split(",")]
        for address in addresses:
            if not (match := re.fullmatch(r"([\w.-]+|\[[\w:.]+\]):(\d+)", address)) or int(match[2]) > 65535:
                raise ValueError("expected host:port, or several separated by commas")
        return ",".join(addresses)

    @field_validator("kafka_sasl_extensions")
    @classmethod
    def _pairs(cls, value: str) -> str:
        sasl_extensions(value)
        return value

    @field_validator("*", mode="before")
    @classmethod
    def _no_service_link(cls, value: Any, info: ValidationInfo) -> Any:
        """For a Service named likewise-gateway, Kubernetes sets LIKEWISE_GATEWAY_PORT=tcp://10.0.0.1:80."""
        if str(info.field_name).endswith("_port") and str(value).startswith(("tcp://", "udp://", "sctp://")):
            raise PydanticUseDefault
        return value

    @property
    def model_paths(self) -> list[Path]:
        return [Path(path) for path in self.models.split(os.pathsep) if path]

    @property
    def training_cache(self) -> Path:
        return self.cache_dir / "training"

    @property
    def drafts(self) -> Path:
        return self.cache_dir / "drafts"

    @property
    def cores(self) -> int:
        if self.threads:
            return self.threads
        from joblib import cpu_count  # which knows a container's CPU quota, unlike Python's own

        return int(cpu_count())


def sasl_extensions(text: str) -> dict[str, str]:
    """The pairs in "a=1,b=2". A value may itself be a list, as Confluent's identityPoolId is."""
    pairs = re.split(r",(?=[^,=]*=)", text) if text else []
    found = [re.fullmatch(r" *(?!auth=)([A-Za-z]+)=([!-~][ -~]*?) *", pair) for pair in pairs]  # RFC 7628
    if not all(found):
        raise ValueError("expected name=value, or several separated by commas")
    return {match[1]: match[2] for match in found if match}


def read_settings(**overrides: Any) -> Settings:
    """The environment's settings, under those of `overrides` that are not None."""
    given = {name: value for name, value in overrides.items() if value is not None}
    try:
        return Settings(**(_secrets_from_files(SECRETS - given.keys()) | given))
    except ValidationError as error:
        findings = (
            f"LIKEWISE_{str(e['loc'][0]).upper()}: {e['msg'].removeprefix('Value error, ')}"
            for e in error.errors()
        )
        raise LikewiseError(f"A setting is wrong. {'; '.join(findings)}.") from None


def _secrets_from_files(names: Iterable[str]) -> dict[str, Any]:
    secrets = {}
    for name in names:
        variable = f"LIKEWISE_{name.upper()}"
        if path := os.environ.get(f"{variable}_FILE"):
            if os.environ.get(variable):
                raise LikewiseError(f"Both {variable} and {variable}_FILE are set. Keep one.")
            secrets[name] = read_secret(Path(path), f"{variable}_FILE")
    return secrets


def read_secret(path: Path, variable: str) -> str:
    try:
        secret = path.read_text(encoding="utf-8-sig").rstrip("\r\n")
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", "it is not UTF-8")
        raise LikewiseError(f"Cannot read {path}, which {variable} names: {cause}.") from None
    if not secret:
        raise LikewiseError(f"{path}, which {variable} names, is empty.")
    return secret
