"""The chart's containers on the engine, with their commands, variables, limits and security settings."""

import json
import shlex

import pytest

from tests.chart import LEAST, pods, rendered
from tests.engine.conftest import PROJECT
from tests.streaming.stack import get, wait_for

TOKENS = {
    "LIKEWISE_GATEWAY_TOKEN": "the-token-for-access",
    "LIKEWISE_TEACHING_TOKEN": "the-token-for-teaching",
}
HEADERS = {
    "Authorization": "Bearer the-token-for-access",
    "Likewise-Teaching-Token": "the-token-for-teaching",
}


def docker_run(pod, variables, folder):
    """The command that does what a kubelet would."""
    (container,) = pod["containers"]
    who, may = pod["securityContext"], container["securityContext"]
    options = [
        f"--name={PROJECT}-pod-{container['name']}",
        f"--network={PROJECT}_default",
        f"--label={PROJECT}-pod",
    ]
    options += [
        f"--user={who['runAsUser']}:{who['runAsGroup']}",
        f"--read-only={may['readOnlyRootFilesystem']}",
    ]
    options += [f"--cap-drop={name}" for name in may["capabilities"]["drop"]]
    options += [f"--security-opt=no-new-privileges:{not may['allowPrivilegeEscalation']}"]
    options += [f"--memory={container['resources']['limits']['memory'].removesuffix('i')}"]
    for source in container["envFrom"]:
        (reference,) = source.values()
        options += [f"--env={name}={value}" for name, value in variables[reference["name"]].items()]
    for mount in container["volumeMounts"]:
        volume = folder / (
            mount["name"] if mount["name"] in ("store", "trail") else f"{container['name']}-{mount['name']}"
        )
        volume.mkdir(exist_ok=True)
        volume.chmod(0o777)  # as its fsGroup would let it write
        options += [f"--volume={volume}:{mount['mountPath']}:{'ro' if mount.get('readOnly') else 'rw'}"]
    options += [f"--publish=127.0.0.1::{port['containerPort']}" for port in container["ports"]]
    return shlex.join(
        ["docker", "run", "--detach", "--pull=never", *options, container["image"], *container["args"]]
    )


@pytest.fixture
def start(deployment, tmp_path):
    """Start some of the chart's services anew, and return each one's ports once all are ready."""

    def started(names, **settings):
        secrets = {"gateway": "tokens", "variables": "redis"}
        objects = rendered(image=f"{PROJECT}-service", secrets=secrets, settings=LEAST["settings"] | settings)
        variables = {one["metadata"]["name"]: one["data"] for one in objects if one["kind"] == "ConfigMap"}
        variables |= {"tokens": TOKENS, "redis": {"LIKEWISE_REDIS_URL": "redis://redis:6379"}}
        own, ports = {name: pod for name, pod in pods(objects).items() if name in (names or [name])}, {}
        for name, pod in own.items():
            deployment.run(f"docker rm --force {PROJECT}-pod-{name}; {docker_run(pod, variables, tmp_path)}")
            (found,) = json.loads(deployment.run(f"docker inspect {PROJECT}-pod-{name}"))
            published = found["NetworkSettings"]["Ports"]
            ports[name] = {
                one["name"]: published[f"{one['containerPort']}/tcp"][0]["HostPort"]
                for one in pod["containers"][0]["ports"]
            }
        for name, pod in own.items():
            for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
                asked = pod["containers"][0][probe]["httpGet"]
                wait_for(
                    lambda name=name, asked=asked: get(ports[name][asked["port"]], asked["path"])[0] == 200,
                    180,
                )
        return ports

    deployment.run("docker compose up --detach --wait kafka redis")
    yield started
    ours = f"$(docker ps --all --quiet --filter label={PROJECT}-pod)"
    print(
        deployment.run(
            f"for pod in {ours}; do docker logs --tail 10 $pod 2>&1; done; docker rm --force {ours}"
        )
    )


def test_a_model_is_stored_through_the_teacher_served_and_taught(deployment, start):
    start(["teacher"])
    deployment.run(f"""
        tar -C shared/likewise/starters -c questions | docker exec -i {PROJECT}-pod-teacher tar -C /tmp -x
        docker exec {PROJECT}-pod-teacher likewise models add /tmp/questions
    """)
    port = start(None, TEACHING=True, SHADOW=True)["gateway"]["http"]

    def ask(path, body=None):
        return json.loads(get(port, path, body, HEADERS)[1])

    assert ask("/v1/explain", {"text": "Where is Oslo? " * 1_300})["label"] == "LOC"
    ask("/v1/changes", {"teach": [{"text": "How do I bake bread?", "label": "RECIPE"}], "apply": True})
    assert ask("/v1/explain", {"text": "How do I bake bread?"})["label"] == "RECIPE"
    assert ask("/v1/groups")["texts"] == 2
    assert (
        deployment.run(f"docker stop {PROJECT}-pod-kernel; docker wait {PROJECT}-pod-kernel").split()[-1]
        == "0"
    )
