"""What makes a stage a service: the worker loop, health checks, logs and metrics."""
