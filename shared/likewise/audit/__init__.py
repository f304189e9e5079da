"""The audit trail, which the gateway fills and serves, and `likewise forget` erases from."""
