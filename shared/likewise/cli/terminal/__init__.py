"""Showing results in a terminal."""
