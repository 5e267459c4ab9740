"""NumPy's values as Python's, without importing NumPy."""

from typing import Any


def plain(value: Any) -> Any:
    """A NumPy scalar as a number, and an array as a list. Anything else stays as it is."""
    return value.tolist() if hasattr(value, "tolist") else value
