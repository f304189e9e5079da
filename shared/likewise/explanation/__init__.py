"""The explanatory models (section 5)."""
