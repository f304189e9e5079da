"""Steady traffic, and the account of what became of each request."""

import asyncio
import itertools
import json
from collections import defaultdict
from contextlib import asynccontextmanager

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition

from tests.support import questions

KEYS = 7


class Load:
    def __init__(self, fields):
        self.fields, self.sent, self.results = fields, [], defaultdict(list)

    async def send(self, producer, per_second, texts):
        for number, text in enumerate(itertools.cycle(texts or [text for text, _ in questions(500)])):
            request = {"id": number, "text": "" if number % 50 == 7 else text, **self.fields}
            key = b"%d" % (number % KEYS)
            self.sent.append(await producer.send("likewise.sentences", json.dumps(request).encode(), key))
            await asyncio.sleep(1 / per_second)

    async def read(self, reader):
        async for record in reader:
            result = json.loads(record.value)
            if record.key is not None:  # the others are not this traffic
                self.results[result["source"]["partition"], result["source"]["offset"]].append(result)

    async def flowing(self, count=20):
        """Wait until so many requests sent from now on have been answered."""
        await asyncio.wait_for(self._answered(len(self.sent) + count), 180)

    async def _answered(self, count):
        while len(self.sent) < count:
            await asyncio.sleep(0.1)
        places = [(sent.partition, sent.offset) for sent in await asyncio.gather(*self.sent[:count])]
        while not all(place in self.results for place in places):
            await asyncio.sleep(0.1)

    @property
    def decisions(self):
        """Each request's first, in the order of arrival."""
        return [copies[0] for copies in self.results.values() if "label" in copies[0]]

    def account(self):
        assert sorted(int(copies[0]["id"]) for copies in self.results.values()) == list(range(len(self.sent)))
        for first, *copies in self.results.values():
            assert first.get("code") == ("empty_text" if int(first["id"]) % 50 == 7 else None), first
            for copy in copies:
                assert copy["source"] == first["source"]
                assert copy.get("model") != first.get("model") or copy.get("label") == first.get("label")
        for key in range(KEYS):
            order = [int(decision["id"]) for decision in self.decisions if int(decision["id"]) % KEYS == key]
            assert order == sorted(order)


@asynccontextmanager
async def load(stack, per_second=20, texts=None, **fields):
    """Traffic runs during the block. Afterwards each request must have its one outcome, a key's in order."""
    traffic, options = Load(fields), {"bootstrap_servers": stack.bootstrap}
    async with (
        AIOKafkaProducer(**options, enable_idempotence=True, request_timeout_ms=120_000) as producer,
        AIOKafkaConsumer(**options, isolation_level="read_committed") as reader,
    ):
        reader.assign(
            [TopicPartition(f"likewise.{t}", p) for t in ("explanations", "rejected") for p in range(4)]
        )
        await reader.seek_to_end()
        sending = asyncio.create_task(traffic.send(producer, per_second, texts))
        reading = asyncio.create_task(traffic.read(reader))
        try:
            await traffic.flowing()
            yield traffic
            await traffic.flowing()
            sending.cancel()
            await traffic.flowing(0)
        finally:
            sending.cancel()
            reading.cancel()
    traffic.account()
