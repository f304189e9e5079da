"""Kafka, and what makes a stage a service on it."""
