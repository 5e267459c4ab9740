"""Test-then-train figures of a stream, over its lifetime and its latest examples."""

from collections import deque
from operator import eq
from typing import Any

from streamtext.models.results import Outcomes

RECENT = 1000


class Scoreboard:
    """Takes bounded memory however long the stream is."""

    def __init__(self, state: dict[str, Any] | None = None) -> None:
        self.count: int = state["count"] if state else 0
        self._correct: int = state["correct"] if state else 0
        self._recent: deque[bool] = deque(state["recent"] if state else (), RECENT)

    def add(self, outcomes: Outcomes) -> None:
        hits = list(map(eq, outcomes.truths, outcomes.choices))
        self.count += len(hits)
        self._correct += sum(hits)
        self._recent.extend(hits)

    @property
    def accuracy(self) -> float | None:
        return self._correct / self.count if self.count else None

    @property
    def recent_accuracy(self) -> float | None:
        return sum(self._recent) / len(self._recent) if self._recent else None

    def state(self) -> dict[str, Any]:
        return {"count": self.count, "correct": self._correct, "recent": list(self._recent)}
