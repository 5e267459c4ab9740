"""Noticing drift, and replacing a model after it."""
