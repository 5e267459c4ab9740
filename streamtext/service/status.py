"""The line that a service logs about itself."""

import time
from collections.abc import Iterable, Mapping

from streamtext.engine import Engine


class Status:
    """Rates are since the previous line."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._before = self._counts()

    def _counts(self) -> tuple[float, int, int]:
        return time.monotonic(), self._engine.model.examples, self._engine.answered

    def line(self, lag: Mapping[str, int | None], troubles: Iterable[str]) -> str:
        now = self._counts()
        elapsed, learned, answered = (a - b for a, b in zip(now, self._before, strict=True))
        self._before = now
        engine = self._engine
        lags = {topic: "unknown" if count is None else f"{count:,}" for topic, count in lag.items()}
        parts = [
            f"learned {engine.model.examples:,} ({max(learned, 0) / elapsed:,.0f}/s, "
            f"lag {lags['training']})",
            f"answered {engine.answered:,} ({answered / elapsed:,.0f}/s"
            + (f", lag {lags['requests']})" if "requests" in lag else ")"),
        ]
        metrics = engine.metrics
        if metrics.accuracy is not None:
            parts.append(f"accuracy {metrics.accuracy:.1%} (recent {metrics.recent_accuracy:.1%})")
        if set_aside := engine.rejections.by_reason.total():
            parts.append(f"set aside {set_aside:,}")
        return "; ".join([", ".join(parts), *troubles])
