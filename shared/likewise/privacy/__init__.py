"""Marks of privacy, the ledger of what is forgotten, and forgetting."""
