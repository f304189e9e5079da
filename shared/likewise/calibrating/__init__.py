"""Fitting a model's confidence and threshold to real traffic, and promising a precision."""
