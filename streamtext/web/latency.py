"""A histogram of durations, cheap enough for every request. /metrics reads it when scraped."""

from bisect import bisect_left
from itertools import accumulate

_BOUNDS_S = [
    0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5,
    1.0, 2.5, 10.0, 60.0,
]  # fmt: skip


class Latency:
    """Counts durations in fixed buckets."""

    def __init__(self) -> None:
        self.total_s = 0.0
        self._counts = [0] * (len(_BOUNDS_S) + 1)

    def add(self, seconds: float) -> None:
        self._counts[bisect_left(_BOUNDS_S, seconds)] += 1
        self.total_s += seconds

    def buckets(self) -> list[tuple[str, int]]:
        """Each upper bound, with how many durations were within it."""
        return list(zip([*map(str, _BOUNDS_S), "+Inf"], accumulate(self._counts), strict=True))
