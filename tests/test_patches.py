"""The private names of Faust and aiokafka that kafka/patches.py relies on."""

import ast
import inspect
from pathlib import Path

import aiokafka.client
import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.consumer import fetcher
from aiokafka.consumer.group_coordinator import GroupCoordinator
from aiokafka.producer.message_accumulator import MessageAccumulator, MessageBatch
from aiokafka.producer.sender import Sender
from aiokafka.record.default_records import _DefaultRecordBatchPy
from aiokafka.record.memory_records import _MemoryRecordsPy
from faust.transport import consumer
from faust.transport.drivers import aiokafka as driver

from likewise.streaming.kafka import patches

# Each with the library's own code that must still use it: an override that nothing calls fails in silence.
USERS = [
    ("self._client", AIOKafkaConsumer.start),
    ("self._client", AIOKafkaAdminClient.start),
    ("self._isolation_level", AIOKafkaConsumer.start),
    ("self._coordinator.fetch_committed_offsets", AIOKafkaConsumer.committed),
    ("self._fetcher.request_offset_reset", AIOKafkaConsumer.seek_to_beginning),
    ("self._max_poll_records", AIOKafkaConsumer.getmany),
    ("self._subscription.subscription.assignment", AIOKafkaConsumer.seek_to_beginning),
    ("self._message_accumulator", AIOKafkaProducer.send_batch),
    ("self._message_accumulator.drain_by_nodes(", Sender._sender_routine),
    ("self._closed", AIOKafkaProducer.stop),
    ("self._sender.close(", AIOKafkaProducer.stop),
    ("self._txn_manager", AIOKafkaProducer.abort_transaction),
    ("self._send_req(", GroupCoordinator._do_fetch_commit_offsets),
    ("self._batches", MessageAccumulator.drain_by_nodes),
    ("self._builder", MessageBatch.append),
    ("MetadataRequest(", aiokafka.client.AIOKafkaClient._metadata_update),
    ("MemoryRecords(", fetcher.Fetcher._proc_fetch_request),
    ("self._get_actions_per_node(", fetcher.Fetcher._fetch_requests_routine),
    ("self._fetch_max_wait_ms", fetcher.Fetcher._get_actions_per_node),
    ("self._records", fetcher.Fetcher._get_actions_per_node),
    ("self._next_slice", _MemoryRecordsPy.next_batch),
    ("self._read_msg(", _DefaultRecordBatchPy.__next__),
    ("self._buffer", _DefaultRecordBatchPy._read_msg),
    ("self._create_worker_consumer(", driver.AIOKafkaConsumerThread._create_consumer),
    ("self._ensure_consumer(", driver.AIOKafkaConsumerThread.getmany),
    ("self._fetch_records", driver.AIOKafkaConsumerThread.getmany),
    ("self._thread = self._new_consumer_thread(", consumer.ThreadDelegateConsumer.__init__),
    ("self._getmany(", consumer.Consumer._wait_next_records),
]


@pytest.mark.parametrize(("use", "code"), USERS, ids=lambda part: getattr(part, "__qualname__", part))
def test_the_library_still_uses_the_name(use, code):
    assert use in inspect.getsource(code)


def test_every_private_name_in_the_patches_is_checked():
    nodes = list(ast.walk(ast.parse(Path(patches.__file__).read_text(encoding="utf-8"))))
    names = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    names |= {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)}
    private = {name for name in names if name.startswith("_") and not name.startswith("__")}
    checked = {part.strip("(") for use, _ in USERS for part in use.replace(" ", ".").split(".")}
    assert len(private) > 10
    assert private <= checked
