"""The gateway: HTTP, the audit trail and the console."""
