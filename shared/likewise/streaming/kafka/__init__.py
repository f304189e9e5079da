"""Likewise's topics, and how its clients and services reach them."""
