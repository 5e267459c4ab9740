"""Reads the training topic from a model's positions."""
