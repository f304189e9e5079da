"""Producers whose requests every broker accepts."""

from typing import Any

from aiokafka import AIOKafkaProducer

from likewise.streaming.kafka import patches

# Azure Event Hubs hangs up on a request above 1,046,528 bytes, and a producer would send it again for ever.
MAX_REQUEST_BYTES = 1_046_000  # of records, with room for the request's own fields


def new_producer(**options: Any) -> AIOKafkaProducer:
    """`options` are aiokafka's."""
    producer = AIOKafkaProducer(**options, max_request_size=MAX_REQUEST_BYTES)
    patches.cap_requests(producer, MAX_REQUEST_BYTES)
    return producer
