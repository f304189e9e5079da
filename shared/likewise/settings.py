"""Settings, each read from the environment variable LIKEWISE_<NAME>."""

import os
import re
from pathlib import Path
from typing import Any, Literal

import platformdirs
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from likewise.errors import LikewiseError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LIKEWISE_", env_ignore_empty=True, frozen=True)

    cache_dir: Path = Field(default_factory=lambda: platformdirs.user_cache_path("likewise"))
    encoder_dir: Path | None = None
    training_cache_mb: int = Field(4_000, ge=0)
    threads: int | None = Field(None, ge=1)

    models: str = ""
    default_model: str | None = None
    explanation_config: Path | None = None
    input_format: Literal["auto", "text", "json"] = "auto"

    kafka_bootstrap: str = "127.0.0.1:9092"
    redis_url: SecretStr = SecretStr("redis://127.0.0.1:6379")
    topic_prefix: str = Field("likewise", pattern=r"^[A-Za-z0-9._-]{1,200}$")
    partitions: int = Field(4, ge=1)
    batch_size: int = Field(64, ge=1)
    stall_seconds: float = Field(120, gt=0)
    health_host: str = "127.0.0.1"
    health_port: int | None = Field(None, ge=1, le=65535)
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"

    @field_validator("kafka_bootstrap")
    @classmethod
    def _addresses(cls, value: str) -> str:
        addresses = [address.strip() for address in value.split(",")]
        for address in addresses:
            if not (match := re.fullmatch(r"([\w.-]+|\[[\w:.]+\]):(\d+)", address)) or int(match[2]) > 65535:
                raise ValueError("expected host:port, or several separated by commas")
        return ",".join(addresses)

    @property
    def cores(self) -> int:
        usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return self.threads or usable or 1


def read_settings(**overrides: Any) -> Settings:
    """The environment's settings, under those of `overrides` that are not None."""
    try:
        return Settings(**{name: value for name, value in overrides.items() if value is not None})
    except ValidationError as error:
        findings = (
            f"LIKEWISE_{str(e['loc'][0]).upper()}: {e['msg'].removeprefix('Value error, ')}"
            for e in error.errors()
        )
        raise LikewiseError(f"A setting is wrong. {'; '.join(findings)}.") from None
