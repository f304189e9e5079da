"""The Helm chart, against a real Kubernetes API server."""

import json
import ssl
import subprocess
import urllib.request
from contextlib import ExitStack, suppress

import pytest
import trustme

from likewise.cli.stack.ports import free_ports
from likewise.core.settings import Settings
from likewise.streaming.kafka.topics import group_of
from tests.chart import pods, program, rendered
from tests.streaming.stack import wait_for

pytestmark = pytest.mark.slow
SECRETS = {"variables": "kafka", "gateway": "tokens", "files": "certificates"}
PATHS = {"v1": "api/v1", "apps/v1": "apis/apps/v1", "policy/v1": "apis/policy/v1"}


@pytest.fixture(scope="module")
def create(tmp_path_factory):
    """Give an object to the server, in a namespace that admits only restricted pods. A fault raises."""
    folder, ports, authority = tmp_path_factory.mktemp("cluster"), free_ports(), trustme.CA()
    etcd, peers, port = f"http://127.0.0.1:{next(ports)}", f"http://127.0.0.1:{next(ports)}", next(ports)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(key := folder / "key.pem")
    (folder / "tokens").write_text("secret,admin,1,system:masters")
    authority.configure_trust(context := ssl.create_default_context())
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
    )
    commands = [
        [program("etcd", "etcd"), f"--data-dir={folder}/etcd", f"--listen-peer-urls={peers}"],
        [program("kube-apiserver", "kubernetes-server"), f"--etcd-servers={etcd}", f"--secure-port={port}"],
    ]
    commands[0] += f"--listen-client-urls={etcd}", f"--advertise-client-urls={etcd}"
    commands[1] += (
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
    )
    commands[1] += (
        f"--tls-cert-file={key}",
        f"--tls-private-key-file={key}",
        f"--token-auth-file={folder}/tokens",
    )
    commands[1] += f"--service-account-key-file={key}", f"--service-account-signing-key-file={key}"
    commands[1] += "--service-account-issuer=test", "--service-cluster-ip-range=10.0.0.0/24"

    def post(path, body):
        headers = {"Authorization": "Bearer secret", "Content-Type": "application/json"}
        address = f"https://127.0.0.1:{port}/{path}?fieldValidation=Strict"
        with opener.open(urllib.request.Request(address, json.dumps(body).encode(), headers)) as answer:
            assert not answer.headers["Warning"]

    def has_namespace():
        labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
        with suppress(OSError):
            post("api/v1/namespaces", {"metadata": {"name": "test", "labels": labels}})
            return True

    with ExitStack() as running:
        for command in commands:
            running.callback(running.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL)).kill)
        wait_for(has_namespace)
        yield lambda one: post(f"{PATHS[one['apiVersion']]}/namespaces/test/{one['kind'].lower()}s", one)


def test_the_api_server_takes_it_as_restricted_and_would_notice_a_fault(create):
    for one in (objects := rendered(secrets=SECRETS)):
        create(one)
    deployment = next(one for one in objects if one["kind"] == "Deployment")
    deployment["metadata"]["name"] = "faulty"
    with pytest.raises(urllib.request.HTTPError, match="400"):
        create(deployment | {"spec": deployment["spec"] | {"replica": 1}})
    del deployment["spec"]["template"]["spec"]["securityContext"]
    with pytest.raises(AssertionError, match="restricted"):
        create(deployment)


def test_only_the_teacher_writes_to_the_store_and_only_the_gateway_has_its_tokens():
    own = {name: pod["containers"][0] for name, pod in pods(rendered(secrets=SECRETS)).items()}
    assert [name for name, one in own.items() if not one["volumeMounts"][0]["readOnly"]] == ["teacher"]
    assert [name for name, one in own.items() if {"secretRef": {"name": "tokens"}} in one["envFrom"]] == [
        "gateway"
    ]


def test_the_settings_arrive_as_given_and_keda_watches_the_stages_groups(monkeypatch):
    given = {
        "KAFKA_BOOTSTRAP": "k:1",
        "TOPIC_PREFIX": "desk",
        "CREATE_TOPICS": False,
        "REDIS_CACHE_MB": 10**6,
    }
    objects = rendered(settings=given, keda={"enabled": True})
    for name, value in next(one for one in objects if one["kind"] == "ConfigMap")["data"].items():
        monkeypatch.setenv(name, value)
    settings = Settings()
    assert {name: getattr(settings, name.lower()) for name in given} == given
    scaled = [one["spec"] for one in objects if one["kind"] == "ScaledObject"]
    groups = [group_of(name, settings) for name in ("parser", "kernel", "inference", "explainer")]
    assert [one["triggers"][0]["metadata"]["consumerGroup"] for one in scaled] == groups


@pytest.mark.parametrize("name", ["KAFKA_PASSWORD", "LIKEWISE_TEACHING", "AUDIT_DB"])
def test_a_setting_that_would_leak_or_be_ignored_is_refused(name, capfd):
    with pytest.raises(subprocess.CalledProcessError):
        rendered(settings={"KAFKA_BOOTSTRAP": "k:1", name: "x"})
    assert f"settings.{name} cannot be set" in capfd.readouterr().err
