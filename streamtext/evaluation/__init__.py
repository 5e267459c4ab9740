"""Measures models: running figures for a stream, and full evaluations of a data set."""
