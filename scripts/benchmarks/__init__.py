"""Benchmarks. A module's `run` yields `Row`s measured side by side; its `tables`, other figures."""
