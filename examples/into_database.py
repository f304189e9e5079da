"""Copy Likewise's decisions into a database, each once: python examples/into_database.py FILE"""

import asyncio
import json
import os
import sqlite3
import sys

from aiokafka import AIOKafkaConsumer

TABLE = """
    CREATE TABLE IF NOT EXISTS decisions (
        source TEXT PRIMARY KEY, id TEXT, decided_at TEXT,
        label TEXT, confidence REAL, abstained BOOLEAN, reason TEXT
    )
"""
INSERT = "INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"


def row(decision):
    # With the timestamp, since a topic that is made anew repeats its offsets.
    source = "{topic}:{partition}:{offset}@{timestamp}".format(**decision["source"])
    own = (decision[name] for name in ("id", "decided_at", "label", "confidence", "abstained"))
    return source, *own, decision["explanation"]["text"]


async def copy(database):
    database.execute(TABLE)
    async with AIOKafkaConsumer(
        "likewise.explanations",
        bootstrap_servers=os.environ.get("LIKEWISE_KAFKA_BOOTSTRAP", "127.0.0.1:9092"),
        group_id="decisions-into-database",
        auto_offset_reset="earliest",
        enable_auto_commit=False,
    ) as consumer:
        while True:
            for partition, records in (await consumer.getmany(timeout_ms=1_000)).items():
                decisions = (json.loads(record.value) for record in records)
                # The console's follow-up questions are not tickets.
                database.executemany(
                    INSERT, [row(one) for one in decisions if "asked_again" not in (one["meta"] or ())]
                )
                database.commit()
                await consumer.commit({partition: records[-1].offset + 1})


if __name__ == "__main__":
    asyncio.run(copy(sqlite3.connect(sys.argv[1])))
