"""Parts that are fetched on first use and kept in the user's cache folder."""
