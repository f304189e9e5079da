"""A real schema registry: Apicurio, from Maven Central, through its Confluent-compatible API."""

import os
import subprocess
import tarfile
from contextlib import contextmanager

from likewise.cli.stack.servers import _java_property, _on_path, java
from likewise.core import conda
from likewise.core.downloads import cached
from likewise.core.files import sha256
from tests.streaming.stack import PORTS, get, wait_for

VERSION, SHA256 = "2.6.13.Final", "3cda1b34aa020fb4ac4dd6a66018d757e81e437f97e20a1f92d366b70091c6ba"
API = "/apis/ccompat/v7"


def fetch(draft, _):
    maven = _on_path("mvn") or conda.program("mvn", "maven 3.*")
    options = (
        f"-Dartifact=io.apicurio:apicurio-registry-app:{VERSION}:tar.gz:all",
        f"-DoutputDirectory={draft}",
    )
    command = [
        maven,
        "--batch-mode",
        "--quiet",
        "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy",
    ]
    env = os.environ | {"JAVA_HOME": _java_property(java(), "java.home")}
    subprocess.run([*command, *options], cwd=draft, env=env, check=True)
    (archive,) = draft.glob("*.tar.gz")
    assert sha256(archive) == SHA256
    with tarfile.open(archive) as file:
        file.extractall(draft, filter="data")
    archive.unlink()


@contextmanager
def apicurio():
    """Its process, and its URL."""
    (jar,) = cached(f"apicurio-{VERSION}", fetch, "Check that Maven can reach Maven Central.").glob(
        "*-runner.jar"
    )
    options = ["-Xmx300m", "-XX:TieredStopAtLevel=1", "-Dquarkus.http.host=127.0.0.1"]
    command = [java(), *options, f"-Dquarkus.http.port={(port := next(PORTS))}", "-jar", jar]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: get(port, f"{API}/subjects")[0] == 200)
            yield process, f"http://127.0.0.1:{port}{API}"
        finally:
            process.kill()
