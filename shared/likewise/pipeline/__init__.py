"""The four stages, each a function from a batch to a batch that knows nothing of Kafka."""
