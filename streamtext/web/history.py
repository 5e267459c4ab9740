"""The service's last ten minutes, a point a second, so that a page opens with its charts full."""

import asyncio
import time
from collections import Counter, deque
from typing import Any, NamedTuple

from streamtext.models.core.label_rule import Label, text_of
from streamtext.web.backend import Backend

_POINTS = 600
_LABELS_A_POINT = 100


class _Totals(NamedTuple):
    """The engine's counters at one moment."""

    clock: float
    learned: int
    answered: int
    alarms: int
    predicted: Counter[Label]


class History:
    """The points of the live page's charts."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._points: deque[dict[str, Any]] = deque(maxlen=_POINTS)
        self._last = self._totals()

    def after(self, moment: float) -> list[dict[str, Any]]:
        return [point for point in self._points if point["time"] > moment]

    async def record(self) -> None:
        while True:
            self.add_point()
            await asyncio.sleep(1)

    def add_point(self) -> None:
        last, now = self._last, self._totals()
        self._last = now
        elapsed = max(now.clock - last.clock, 1.0)
        predicted = now.predicted - last.predicted
        mix: list[tuple[str | None, int]] = [
            (text_of(label), count) for label, count in predicted.most_common(_LABELS_A_POINT)
        ]
        if rest := predicted.total() - sum(count for _, count in mix):
            mix.append((None, rest))
        self._points.append(
            {
                "time": time.time(),
                "learned": round(max(now.learned - last.learned, 0) / elapsed, 1),
                "answered": round((now.answered - last.answered) / elapsed, 1),
                "lag": dict(self._backend.lag()),
                "accuracy": self._backend.engine.metrics.recent_accuracy,
                "alarms": max(now.alarms - last.alarms, 0),
                "mix": mix,
            }
        )

    def _totals(self) -> _Totals:
        engine = self._backend.engine
        metrics = engine.metrics
        return _Totals(
            time.monotonic(), metrics.count, engine.answered, metrics.alarms, +engine.predicted
        )
