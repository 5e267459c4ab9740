"""Shares the event loop: work goes in short slices, and some of it must survive cancellation."""

import asyncio
from collections.abc import Coroutine
from time import perf_counter
from typing import Any, TypeVar

T = TypeVar("T")

SLICE_S = 0.0005


class Pace:
    """Learns how many characters fit in a slice, and when the loop is due a turn."""

    def __init__(self) -> None:
        self.budget = 2000
        self._busy_s = 0.0

    def spent(self, started: float, size: int = 0) -> None:
        """Note work on `size` characters that began at `started`."""
        elapsed = perf_counter() - started
        self._busy_s += elapsed
        if 2 * size >= self.budget:
            fits = size * SLICE_S / max(elapsed, 1e-6)
            self.budget = int(max(self.budget / 2, min(fits, self.budget * 2), 200))

    @property
    def due(self) -> bool:
        return self._busy_s >= SLICE_S / 2

    async def rest(self) -> None:
        """Let the loop run if it is due."""
        if self.due:
            self._busy_s = 0.0
            await asyncio.sleep(0)


async def uninterrupted(work: Coroutine[Any, Any, T]) -> T:
    """Finish `work` even if the caller is cancelled meanwhile; the cancellation comes after it."""
    task = asyncio.ensure_future(work)
    cancelled: asyncio.CancelledError | None = None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancelled = error
    result = task.result()
    if cancelled is not None:
        raise cancelled
    return result
