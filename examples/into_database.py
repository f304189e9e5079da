"""Copy Likewise's decisions into a database, each once: python examples/into_database.py FILE"""

import asyncio
import os
import sqlite3
import sys

from aiokafka import AIOKafkaConsumer
from pydantic import ValidationError

from likewise import Decision

TABLE = """
    CREATE TABLE IF NOT EXISTS decisions (
        source TEXT PRIMARY KEY, id TEXT, decided_at TEXT,
        label TEXT, confidence REAL, abstained BOOLEAN, reason TEXT
    )
"""
INSERT = "INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"


def rows(records):
    for record in records:
        try:
            one = Decision.model_validate_json(record.value or b"")
        except ValidationError:
            print(f"Skipping {record.partition}:{record.offset}, which is not a decision.", file=sys.stderr)
            continue
        if one.source and "asked_again" not in (one.meta or ()):  # the console's follow-ups are not tickets
            # With the timestamp, since a topic that is made anew repeats its offsets.
            source, time = f"{one.source.id}@{one.source.timestamp}", one.decided_at.isoformat()
            yield source, one.id, time, one.label, one.confidence, one.abstained, one.explanation.text


async def copy(database):
    database.execute(TABLE)
    async with AIOKafkaConsumer(
        "likewise.explanations",
        bootstrap_servers=os.environ.get("LIKEWISE_KAFKA_BOOTSTRAP", "127.0.0.1:9092"),
        group_id="decisions-into-database",
        auto_offset_reset="earliest",
        enable_auto_commit=False,
        isolation_level="read_committed",
    ) as consumer:
        while True:
            for partition, records in (await consumer.getmany(timeout_ms=1_000)).items():
                database.executemany(INSERT, rows(records))
                database.commit()
                await consumer.commit({partition: records[-1].offset + 1})


if __name__ == "__main__":
    asyncio.run(copy(sqlite3.connect(sys.argv[1])))
