"""Kafka's jars, and the programs that a local stack needs: those on PATH, else conda-forge's."""

import os
import re
import shutil
from pathlib import Path

from likewise.cli.stack.children import run_quietly
from likewise.core import conda
from likewise.core.downloads import cached

KAFKA_VERSION = "4.4.0"
JAVA_VERSION = 17


def redis_server() -> Path:
    return _on_path("redis-server") or conda.program("redis-server", "redis-server >=7")


def java() -> Path:
    found = _on_path("java")
    if (
        found
        and int(_java_property(found, "java.specification.version").partition(".")[0] or 0) >= JAVA_VERSION
    ):
        return found
    return conda.program("java", "openjdk 21.*")


def kafka_jars() -> Path:
    def fetch(draft: Path, _: Path) -> None:
        maven = _on_path("mvn") or conda.program("mvn", "maven 3.*")
        # Maven writes beside its pom, and the installed package may be read-only.
        pom = shutil.copy(Path(__file__).with_name("kafka-pom.xml"), draft)
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
        options = [f"-Dkafka.version={KAFKA_VERSION}", f"-DoutputDirectory={draft}", "-DincludeScope=runtime"]
        status, output = run_quietly(
            [maven, "--batch-mode", "--quiet", "--strict-checksums", "--file", pom, goal, *options],
            os.environ | {"JAVA_HOME": _java_property(java(), "java.home")},
        )
        if status:
            raise RuntimeError(re.sub(r"\x1b\[[\d;]*m", "", output))

    return cached(
        f"kafka-{KAFKA_VERSION}", fetch, "Check the network, and that Maven can reach Maven Central."
    )


def _on_path(name: str) -> Path | None:
    return Path(found) if (found := shutil.which(name)) else None


def _java_property(java: Path, name: str) -> str:
    _, output = run_quietly([java, "-XshowSettings:properties", "-version"])
    return match[1] if (match := re.search(rf"^\s*{name} = (.*)$", output, re.MULTILINE)) else ""
