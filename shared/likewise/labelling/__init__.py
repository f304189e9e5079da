"""Unlabelled texts: guessing their labels, choosing which to ask about, and finding new kinds."""
