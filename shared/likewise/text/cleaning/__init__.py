"""Finding what the sender of a message wrote. Text is blanked, never removed, so that offsets still hold."""
