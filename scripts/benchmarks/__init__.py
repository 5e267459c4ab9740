"""Benchmarks. Each module with a `run` yields `Row`s, measured side by side in one run."""
