import json
import socket
import sys

import psutil
import pytest

import likewise
from likewise import Client
from likewise.cli.stack import log_file
from likewise.cli.stack.process import Process
from likewise.data.labelled import read_examples
from tests.streaming.stack import PORTS, Stack, wait_for
from tests.support import assert_same_decision, spawn

pytestmark = [pytest.mark.broker, pytest.mark.xdist_group("own stacks")]


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def test_the_uiuc_questions_come_back_explained(broker, data_dir, tmp_path):
    model = likewise.train(
        data_dir / "trec/train_5500.label", tmp_path / "uiuc", preset="paper", progress=False
    )
    examples = read_examples(data_dir / "trec/TREC_10.label")
    texts = [example.text for example in examples]
    with Stack(tmp_path / "state", model) as stack:
        async with Client(stack.bootstrap) as client:
            decisions = await client.explain(texts)
        assert len(await stack.records("likewise.explanations")) == 500
    assert sum(d.label == example.label for d, example in zip(decisions, examples, strict=True)) >= 450
    assert sum(bool(decision.explanation.supporting) for decision in decisions) >= 450
    for streamed, local in zip(decisions, likewise.load(model).explain(texts), strict=True):
        assert_same_decision(streamed, local)


async def test_it_keeps_its_data_and_leaves_no_process(broker, tmp_path):
    with Stack(tmp_path / "a staté", options=["--scale", "inference=2"]) as stack:
        async with Client(stack.bootstrap) as client:
            await client.explain("Is this kept?")
        lines = b"x" * 2_000_000 + b"\n?!\n"  # the first is more than Kafka takes
        sent = spawn("send", "--input=-", "--wait", "--json", "--bootstrap", stack.bootstrap, stdin=lines)
        assert [json.loads(one)["code"] for one in sent.stdout.splitlines()] == [
            "request_too_large",
            "no_words",
        ]
        children = stack.children()
        listening = [
            c for child in children for c in child.net_connections() if c.status == psutil.CONN_LISTEN
        ]
        assert len(children) == 8
        status = json.loads(spawn("status", "--json", "--bootstrap", stack.bootstrap).stdout)
        assert [stage["workers"] for stage in status.values()] == [1, 1, 2, 1]
        assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
        second = spawn("up", "--state", stack.state, "--kafka-port", next(PORTS), "--port", next(PORTS))
        assert (second.returncode, "Another `likewise up`" in second.stderr) == (2, True)
    assert stack.process.returncode == 0
    assert not any(map(alive, children))

    with Stack(stack.state) as again:
        (record,) = await again.records("likewise.explanations")
        assert json.loads(record.value)["text"] == "Is this kept?"
        children = again.children()
        again.process.kill()
        wait_for(lambda: not any(map(alive, children)))


async def test_a_log_is_rotated_while_its_process_runs_and_no_line_is_lost(tmp_path, monkeypatch):
    monkeypatch.setattr(log_file, "LOG_BYTES", 10_000)
    code = """
import os, signal
signal.signal(signal.SIGTERM, lambda *_: (os.write(2, b"the end"), os._exit(0)))
for n in range(1_500):
    os.write(1 + n % 2, b"%05d %%s\\xff\\n" % n)
signal.pause()
"""
    process, old = Process("a", [sys.executable, "-c", code], tmp_path, None), tmp_path / "logs/a.old.log"
    process.start()
    try:
        wait_for(lambda: old.exists() and process.log.exists() and b"01499" in process.log.read_bytes(), 30)
        assert process.running
    finally:
        await process.stop()
    lines = [b"%05d %%s\xff\n" % n for n in range(1_500)]
    assert old.read_bytes() + process.log.read_bytes() == b"".join(lines) + b"the end"
    assert old.stat().st_size <= 10_000
    assert old.read_bytes().endswith(b"\n")


@pytest.mark.parametrize("option", ["--kafka-port", "--port"])
def test_a_taken_port_is_named(tmp_path, option):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        ports = {"--kafka-port": next(PORTS), "--port": next(PORTS), option: port}
        done = spawn("up", "--state", tmp_path, *(f"{name}={value}" for name, value in ports.items()))
    assert done.returncode == 2
    assert f"Port {port} is taken" in done.stderr
    assert option in done.stderr


def test_a_trail_that_forgetting_would_miss_is_not_left_in_the_state_folder(tmp_path):
    (old := tmp_path / "audit.sqlite3").touch()
    ports = "--kafka-port", next(PORTS), "--port", next(PORTS)
    done = spawn("up", "--state", tmp_path, *ports, env={"LIKEWISE_AUDIT_DB": str(tmp_path / "new")})
    assert (done.returncode, f"has the audit trail {old}" in done.stderr) == (2, True)


def test_send_without_a_broker_says_what_to_do():
    done = spawn("send", "Why?", "--bootstrap", f"127.0.0.1:{next(PORTS)}")
    assert (done.returncode, "likewise up" in done.stderr) == (2, True)
