"""Test-then-train figures of a stream, over its lifetime and its latest examples."""

import logging
from operator import eq
from typing import Any

from streamtext.base.plugins import Plugin
from streamtext.errors import SnapshotError
from streamtext.metrics.figures import Figures, figures
from streamtext.metrics.outcome_counts import OutcomeCounts
from streamtext.models.core.numbering import Numbering
from streamtext.models.drift.monitor import Alarm, DriftMonitor
from streamtext.models.results import Outcomes

log = logging.getLogger("streamtext")

RECENT = 1000
"""How many examples the recent figures cover."""

_COLUMNS = ("truths", "choices", "confidences", "likelihoods")
_MOST_PAIRS = 6000  # every mistake that 77 labels allow, and a millisecond to save
_MOST_CONFUSED = 100
_MOST_DEPARTED = 1000
_SLACK = 2 * RECENT  # the window is cut back now and then, not for each example


class StreamMetrics:
    """Takes bounded memory however long the stream is. With a `detector`, it raises alarms."""

    def __init__(self, state: dict[str, Any] | None = None, detector: Plugin | None = None) -> None:
        self._counts = OutcomeCounts(_MOST_PAIRS)
        self._numbering = Numbering()
        self._window = Outcomes(False)
        self._drift = None
        try:
            if state:
                self._restore(state)
            self._monitor = None if detector is None else DriftMonitor(detector, self._drift)
        except (LookupError, TypeError, ValueError, ArithmeticError, AttributeError) as error:
            raise SnapshotError(f"the snapshot's metrics are not valid: {error!r}") from error
        if self._monitor is not None:
            self._monitor.prepare()

    def _restore(self, state: dict[str, Any]) -> None:
        self._numbering = Numbering(names=state["labels"])
        self._drift = state["drift"]
        self._counts.restore(state["lifetime"])
        self._window.multi = state["lifetime"]["multi"]
        for name in _COLUMNS:
            items = [tuple(x) if isinstance(x, list) else x for x in state["recent"][name]]
            setattr(self._window, name, items)
            if len(items) != len(self._window.truths):
                raise ValueError("the recent outcomes differ in length")
        # Whatever else is wrong shows now, rather than in the middle of a stream.
        self.lifetime()
        self.recent()

    def add(self, outcomes: Outcomes) -> None:
        if len(self._numbering.names) > len(outcomes.labels) + _MOST_DEPARTED:
            # Labels that come and go without end must not fill the memory.
            self._numbering, self._window = Numbering(), Outcomes(False)
            self._counts.clear_labels()
        outcomes = self._numbering.align(outcomes)
        self._counts.add(outcomes)
        self._window.extend(outcomes)
        if len(self._window.truths) > _SLACK:
            self._trim()
        if self._monitor is not None and self._monitor.add(outcomes):
            _, before, after = self._monitor.latest[len(self._monitor.latest) - 1]
            log.warning("drift: errors rose from %.0f%% to %.0f%%", 100 * before, 100 * after)

    def _trim(self) -> Outcomes:
        excess = max(0, len(self._window.truths) - RECENT)
        for name in _COLUMNS:
            del getattr(self._window, name)[:excess]
        self._window.labels = self._numbering.names
        return self._window

    @property
    def count(self) -> int:
        """How many examples were tested."""
        return self._counts.examples

    @property
    def accuracy(self) -> float | None:
        return self._counts.correct * 1.0 / self._counts.examples if self.count else None

    @property
    def recent_accuracy(self) -> float | None:
        window = self._trim()
        return sum(map(eq, window.truths, window.choices)) * 1.0 / len(window) if window else None

    def lifetime(self) -> Figures:
        """The figures of all examples. They are None until there is one."""
        return figures(self._counts, self._numbering.names, _MOST_CONFUSED)

    def recent(self) -> Figures:
        """The figures of the latest `RECENT` examples."""
        tally = OutcomeCounts(RECENT)
        tally.add(self._trim())
        return figures(tally, self._numbering.names, _MOST_CONFUSED)

    @property
    def alarms(self) -> int:
        """How many drift alarms there have been."""
        return 0 if self._monitor is None else self._monitor.count

    @property
    def latest_alarms(self) -> list[Alarm]:
        return [] if self._monitor is None else list(self._monitor.latest)

    def state(self) -> dict[str, Any]:
        window = self._trim()
        return {
            "labels": list(self._numbering.names),
            "lifetime": self._counts.state(),
            "recent": {name: list(getattr(window, name)) for name in _COLUMNS},
            "drift": self._drift if self._monitor is None else self._monitor.state(),
        }
