"""Stands for your help desk: it publishes the tickets of a CSV file in Avro, with Confluent's serialiser."""

import csv
import os
import sys
from pathlib import Path

from confluent_kafka import Producer
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

topic = os.environ["LIKEWISE_INPUT_TOPIC"]
registry = SchemaRegistryClient({"url": os.environ["LIKEWISE_SCHEMA_REGISTRY_URL"]})
serialise = AvroSerializer(registry, Path(__file__).with_name("ticket.avsc").read_text(encoding="utf-8"))
producer = Producer({"bootstrap.servers": os.environ.get("LIKEWISE_KAFKA_BOOTSTRAP", "127.0.0.1:9092")})
with Path(sys.argv[1]).open(encoding="utf-8-sig", newline="") as file:
    for number, row in enumerate(csv.DictReader(file), start=1):
        ticket = {"ticket_id": f"T-{number}", "subject": row["Message"]}
        producer.produce(topic, serialise(ticket, SerializationContext(topic, MessageField.VALUE)))
sys.exit(producer.flush(60))
