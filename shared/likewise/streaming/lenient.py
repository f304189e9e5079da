"""aiokafka raises on a header name that is not UTF-8, and would on every restart. Kafka accepts such records.

Like Kafka's Java client, the services read the bad bytes as U+FFFD. That takes aiokafka's private parts.
"""

from typing import Any

from aiokafka.consumer import fetcher
from aiokafka.record.default_records import DefaultRecordBatch, _DefaultRecordBatchPy
from aiokafka.record.memory_records import _MemoryRecordsPy


class _Buffer(bytearray):
    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        return _Buffer(part) if isinstance(index, slice) else part

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)


class _Batch(_DefaultRecordBatchPy):  # type: ignore[misc]
    _buffer: bytearray

    def _read_msg(self) -> Any:
        if not isinstance(self._buffer, _Buffer):  # only now is it uncompressed
            self._buffer = _Buffer(self._buffer)
        return super()._read_msg()


class _Records(_MemoryRecordsPy):  # type: ignore[misc]
    def next_batch(self) -> Any:
        raw, batch = self._next_slice, super().next_batch()
        try:
            if isinstance(batch, DefaultRecordBatch):
                list(DefaultRecordBatch(raw))
        except UnicodeDecodeError:
            return _Batch(raw)  # in pure Python, so only where it is needed
        return batch


def read_header_names_leniently() -> None:
    fetcher.MemoryRecords = _Records
