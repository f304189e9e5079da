"""Training a model of commands."""
