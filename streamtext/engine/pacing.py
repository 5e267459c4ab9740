"""Shares the event loop: work goes in short slices."""

import asyncio
from time import perf_counter

SLICE_S = 0.0005
_MOST_TURNS = 32
_LONGEST_FAIR_SLICE_S = 0.005
_BUSY_TURN = 2.0  # a turn in which others ran takes at least so many times an idle one


class Pacer:
    """Learns how many characters fit in a slice, and when the loop is due a turn.

    Work in the `background` gives way for several turns: a reply takes some twenty inside a
    Kafka client, and should not wait for a slice at each. While `fair` is set, it then works for
    as long as it has waited, so that a busy loop leaves it about half of the time.
    """

    def __init__(self, background: bool = False) -> None:
        self._more_turns = _MOST_TURNS if background else 0
        self.budget = 2000
        self.fair = False
        self._busy_s = 0.0
        self._idle_turn_s = SLICE_S  # the quickest turn so far, in which nothing else ran

    def spent(self, started: float, size: int = 0) -> None:
        """Note work on `size` characters that began at `started`."""
        elapsed = perf_counter() - started
        self._busy_s += elapsed
        if 2 * size >= self.budget:
            fits = size * SLICE_S / max(elapsed, 1e-6)
            self.budget = int(max(self.budget / 2, min(fits, self.budget * 2), 200))

    def force_yield(self) -> None:
        """Make the loop due a turn."""
        self._busy_s = SLICE_S

    @property
    def due(self) -> bool:
        return self._busy_s >= SLICE_S / 2

    async def maybe_yield(self) -> None:
        """Let the loop run if it is due."""
        if self.due:
            self._busy_s = 0.0
            now = began = perf_counter()
            until = now + 2 * SLICE_S  # so that a loop which is always busy leaves us a share
            for _ in range(1 + self._more_turns):
                await asyncio.sleep(0)
                turn_s, now = perf_counter() - now, perf_counter()
                self._idle_turn_s = min(self._idle_turn_s, turn_s)
                if turn_s <= _BUSY_TURN * self._idle_turn_s or now > until:
                    break
            if self.fair:
                self._busy_s = -min(now - began, _LONGEST_FAIR_SLICE_S)
