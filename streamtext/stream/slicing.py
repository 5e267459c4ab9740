"""Cuts a list of texts into slices that each take about as long."""

from typing import Any

_PER_TEXT = 30  # what any text costs, in characters


def cut(texts: list[Any], start: int, stop: int, budget: int) -> tuple[int, int]:
    """Where a slice from `start` ends if it is to hold about `budget` characters, and its size."""
    size = 0
    while start < min(stop, len(texts)) and size < budget:
        text = texts[start]
        if type(text) is tuple and text:
            text = text[0]
        size += _PER_TEXT + (len(text) if type(text) is str else 0)
        start += 1
    return start, size
