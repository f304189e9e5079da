"""Kafka, Redis and the services as local processes."""
