"""A copy of the checkout that is deployed with Docker Compose, under a name and on ports of its own."""

import json
import os
import shutil
import subprocess

import pytest

from likewise.cli.stack.ports import free_ports
from tests.support import ROOT

PROJECT = "likewise-test"  # as in the Makefile, which builds its images
OWNER = os.getuid() or 1234  # neither root nor the image's user


class Deployment:
    def __init__(self, folder):
        self.folder, ports = folder, free_ports()
        self.port, self.kafka_port = next(ports), next(ports)
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("LIKEWISE_")}
        self.env |= {"LIKEWISE_PORT": str(self.port), "LIKEWISE_KAFKA_PORT": str(self.kafka_port)}
        self.env |= {"COMPOSE_PROJECT_NAME": PROJECT}

    def run(self, script):
        """What it prints. The shell has the guide's alias."""
        start = "shopt -s expand_aliases; set -e; alias likewise='docker compose run --rm likewise'\n"
        options = {"cwd": self.folder, "env": self.env, "stdin": subprocess.DEVNULL, "timeout": 600}
        done = subprocess.run(["bash", "-c", start + script], capture_output=True, text=True, **options)
        assert not done.returncode, f"{script}\n{done.stdout[-2_000:]}\n{done.stderr[-4_000:]}"
        return done.stdout

    def containers(self, *services):
        return json.loads(self.run(f"docker inspect $(docker compose ps --quiet {' '.join(services)})"))


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    own = Deployment(tmp_path_factory.mktemp("checkout"))
    subprocess.run(
        ["cp", "-r", "docker-compose.yml", "deploy", "examples", "shared", own.folder], cwd=ROOT, check=True
    )
    own.run(f"chown -R {OWNER} .")
    if subprocess.run(["docker", "compose", "version"], capture_output=True).returncode:  # it stands alone
        (plugins := tmp_path_factory.mktemp("docker") / "cli-plugins").mkdir()
        (plugins / "docker-compose").symlink_to(shutil.which("docker-compose"))
        own.env["DOCKER_CONFIG"] = str(plugins.parent)
    own.run(clear := "docker compose --profile commands down --volumes")
    yield own
    print(own.run("docker compose logs --tail 20"))  # which pytest shows after a failure
    own.run(clear)
