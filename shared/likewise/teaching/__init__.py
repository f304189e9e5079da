"""Changing a sparse model's landmarks, which needs no training."""
