"""What may be committed, whatever the order of fetches, answers, rebalances and deaths."""

import asyncio
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from likewise.streaming.service.checkpoint import Checkpoint
from likewise.streaming.service.partition_offsets import Commit, PartitionOffsets

END, P = 40, ("t", 0)


class Partition(RuleBasedStateMachine):
    """A log with gaps, as transactions and compaction leave them."""

    @initialize(log=st.sets(st.integers(0, END - 1), min_size=1))
    def begin(self, log):
        self.log, self.answered, self.in_hand = sorted(log), set(), []
        self.offsets, self.stored = PartitionOffsets("c/t"), None

    @rule(count=st.integers(0, 6))
    def fetch(self, count):
        ahead = [offset for offset in self.log if offset >= (self.offsets.position or 0)]
        self.offsets.fetched(ahead[:count], ahead[count] if count < len(ahead) else END)
        self.in_hand += ahead[:count]

    @precondition(lambda self: self.in_hand)
    @rule(data=st.data())
    def answer_any(self, data):
        self.in_hand.remove(offset := data.draw(st.sampled_from(self.in_hand)))
        self.answered.add(offset)
        self.offsets.acknowledge(offset)

    @rule()
    def commit(self):
        if due := self.offsets.due:
            assert self.stored is None or due.offset >= self.stored.offset
            self.offsets.committed, self.stored = due, Commit.read(due.offset, due.metadata)
        assert self.offsets.due is None

    @rule(kept=st.integers(0, 3))
    def rebalance(self, kept):
        """The batch in hand is finished all the same."""
        self.in_hand = self.in_hand[:kept]
        self.offsets.resume(self.stored)

    @rule()
    def die(self):
        self.offsets = PartitionOffsets("c/t")
        self.rebalance(kept=0)

    @invariant()
    def no_commit_passes_an_unanswered_record(self):
        for commit in filter(None, (self.stored, self.offsets.due)):
            assert {offset for offset in self.log if offset < commit.offset} <= self.answered

    @invariant()
    def with_nothing_in_hand_all_that_was_fetched_is_committed(self):
        if not self.in_hand and self.offsets.position is not None:
            assert (self.offsets.due or self.offsets.committed).offset == self.offsets.position


TestPartition = Partition.TestCase


@given(st.integers(0, 10**12), st.integers(1, 6))
def test_tries_add_up_across_deaths_until_the_record_is_answered(offset, deaths):
    stored = None
    for before in range(deaths):
        (offsets := PartitionOffsets("c/t", careful=1)).resume(stored)
        offsets.fetched([offset, offset + 1], offset + 2)
        assert offsets.begin(offset) == before
        stored = Commit.read(offsets.due.offset, offsets.due.metadata)
    offsets.acknowledge(offset)
    assert (offsets.due, offsets.begin(offset + 1)) == (Commit(offset + 1, "c/t"), 0)


@given(st.sets(st.integers(0, END)), st.integers(0, END))
def test_expired_offsets_are_those_passed_over_before_the_logs_start(log, start):
    (offsets := PartitionOffsets()).resume(Commit(0))
    for offset in sorted(log | {END}):
        offsets.fetched([offset], offset + 1)
    assert offsets.take_expired(len(offsets.gaps), start) == len(set(range(start)) - log)
    assert offsets.take_expired(len(offsets.gaps), start) == 0


@pytest.fixture
def checkpoint():
    """With offset 0 fetched. Its deliveries end as the test says."""

    async def write(commits):
        checkpoint.written.append(commits[P])
        return True

    checkpoint = Checkpoint(lambda _: checkpoint.delivery, write)
    checkpoint.restart({P: ("c/old", None)}, careful=0)
    checkpoint.partitions[P].fetched([0], 1)
    checkpoint.active, checkpoint.written = True, []
    return checkpoint


async def delivering(checkpoint):
    checkpoint.delivery = asyncio.Future()
    finishing = asyncio.create_task(
        checkpoint.finish([checkpoint.claim(SimpleNamespace(topic="t", partition=0, offset=0))], [])
    )
    await asyncio.sleep(0)
    return finishing


async def test_an_offset_is_committed_only_after_its_delivery(checkpoint):
    finishing = await delivering(checkpoint)
    await checkpoint.commit()
    checkpoint.delivery.set_result([])
    await finishing
    await checkpoint.commit()
    assert [commit.offset for commit in checkpoint.written] == [0, 1]


@pytest.mark.parametrize(("restarted", "offsets"), [(False, []), (True, [0, 1])])
async def test_a_batch_has_a_commit_of_its_own_only_just_after_a_restart(checkpoint, restarted, offsets):
    if restarted:
        await checkpoint.forgive_tries([])
    finishing = await delivering(checkpoint)
    checkpoint.delivery.set_result([])
    await finishing
    assert [commit.offset for commit in checkpoint.written] == offsets


async def test_what_is_done_is_committed_before_a_rebalance(checkpoint):
    checkpoint.partitions[P].acknowledge(0)
    await checkpoint.hand_over()
    assert (checkpoint.written, checkpoint.active) == ([Commit(1, "c/old")], False)


async def test_a_failed_delivery_acknowledges_nothing(checkpoint):
    finishing = await delivering(checkpoint)
    checkpoint.delivery.set_exception(OSError())
    with pytest.raises(OSError):
        await finishing
    assert checkpoint.partitions[P].due.offset == 0


async def test_nothing_is_committed_in_a_rebalance(checkpoint):
    await checkpoint.suspend()
    assert (await checkpoint.commit(), checkpoint.written) == (False, [])


async def test_a_record_of_a_deleted_topic_acknowledges_nothing_in_its_successor(checkpoint):
    finishing = await delivering(checkpoint)
    checkpoint.restart({P: ("c/new", None)}, careful=0)
    checkpoint.partitions[P].fetched([0], 1)
    checkpoint.delivery.set_result([])
    await finishing
    await checkpoint.commit()
    assert checkpoint.written == [Commit(0, "c/new")]


def test_only_a_partition_that_is_new_to_the_worker_is_taken_record_by_record(checkpoint):
    other = "t", 1
    checkpoint.restart({P: ("c/old", Commit(0)), other: ("c/old", Commit(0))}, careful=8)
    assert {tp: one.careful for tp, one in checkpoint.partitions.items()} == {P: 0, other: 8}
