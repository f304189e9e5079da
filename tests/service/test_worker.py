"""The parts of a worker that need no broker."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

from likewise.streaming.service.inbox import Inbox
from likewise.streaming.service.partition_offsets import Commit


def test_partitions_take_turns_and_a_long_record_goes_alone():
    inbox = Inbox()
    for partition, size, count in (("long", 90, 3), ("a", 10, 12), ("b", 20, 2)):
        inbox.put(partition, count * [SimpleNamespace(tp=partition, value=bytes(size))])
    batches = iter(lambda: "".join(record.tp[0] for record in inbox.take(8, 80)) if inbox else "", "")
    assert list(batches) == ["l", "a" * 8, "bbaaaa", "l", "l"]


@pytest.mark.parametrize(
    "commit", [Commit(5), Commit(5, "c/1"), Commit(5, "c/1", (7, 2)), Commit(5, None, (7, 2))]
)
def test_a_commit_survives_kafkas_metadata(commit):
    assert Commit.read(5, commit.metadata) == commit


def test_only_a_commit_for_an_earlier_topic_of_this_cluster_is_void():
    commits = [
        Commit(5, "here/old"),
        Commit(5, "here/new"),
        Commit(5, "mirrored/old"),
        Commit.read(5, "tried 5 1x"),
    ]
    assert [commit.holds_in("here/new") for commit in commits] == [False, True, True, True]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("raise asyncio.CancelledError", 1),
        ("pass", 1),
        ("signal.raise_signal(signal.SIGTERM); await asyncio.sleep(60)", 0),
    ],
)
def test_only_a_signal_gives_status_0(body, status):
    program = (
        "import asyncio, signal\nfrom likewise.streaming.service.process import run_service\n"
        f"async def main(_): {body}\nrun_service('test', main)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == status


def test_a_warm_stage_has_no_compiled_code_left_to_load():
    program = """
from likewise.core.settings import Settings
from likewise.kernels import delta
from likewise.model.catalogue import Catalogue
from likewise.model.folder import DENSE_STARTER, Model
from likewise.pipeline.explainer import ExplainerStage

stage = ExplainerStage(Catalogue([Model(DENSE_STARTER)]), Settings())
assert not delta.cells.__wrapped__.signatures
stage.keep_warm()
assert delta.cells.__wrapped__.signatures and delta.partial_tree_delta.__wrapped__.signatures
"""
    subprocess.run([sys.executable, "-c", program], check=True)
