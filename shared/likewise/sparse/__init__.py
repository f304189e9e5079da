"""The sparse network: five landmarks vote, and are the whole decision."""
