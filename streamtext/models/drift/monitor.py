"""Watches a model's mistakes for drift, and compares a challenger's mistakes with them."""

import math
from typing import Any, NamedTuple

from streamtext.base.plugins import Plugin, resolve
from streamtext.models.results import Outcomes

_BLOCK = 32  # a detector is told the number of mistakes in each block of so many examples
_HISTORY = 512  # blocks; a detector knows between this many and twice as many
_KEPT_ALARMS = 20
_FADE = 0.75  # of a contest's score each round, so that the challenger outlives its cold start
_SIGMAS = 3.0


class Alarm(NamedTuple):
    """After `example` examples, the error rate had risen from `before` to `after`."""

    example: int
    before: float
    after: float


class DriftMonitor:
    """Raises an alarm when a detector finds a change, and the change is for the worse.

    `detector` makes an object with River's `update(x)` and `drift_detected`. Its state is never
    saved: the blocks that it was told of are, and a new one is told of them again.
    """

    def __init__(self, detector: Plugin, state: dict[str, Any] | None = None) -> None:
        state = state or {}
        self._plugin = detector
        self._make: Any = None
        self.count = int(state.get("count", 0))
        """How many alarms there have been."""
        self.latest = [Alarm(*alarm) for alarm in state.get("latest", ())]
        self._examples, self._mistakes, self._switches, self._previous = state.get("block", [0] * 4)
        self._history = [int(mistakes) for mistakes in state.get("history", ())]

    def prepare(self) -> None:
        """Call before `add`. Importing a detector is slow, and answering needs none."""
        if self._make is None:
            self._make = resolve(self._plugin, "detector")
            self._restart_with(self._history)

    def add(self, outcomes: Outcomes) -> int:
        """Returns the number of new alarms."""
        earlier = self.count
        for i in range(len(outcomes.truths)):
            truth = outcomes.truths[i]
            label = hash(truth)
            self._mistakes += truth != outcomes.choices[i]
            self._switches += label != self._previous
            self._previous = label
            self._examples += 1
            if self._examples % _BLOCK == 0:
                # Within a run of one label, the error rate tells of that label and not of drift.
                if self._switches > 1:
                    self._report(self._mistakes)
                self._mistakes = self._switches = 0
        return self.count - earlier

    def restart(self) -> None:
        """Forget the error rate so far, as that of another model."""
        self._restart_with([])

    def _report(self, mistakes: int) -> None:
        self._history.append(mistakes)
        self._detector.update(mistakes)
        if self._detector.drift_detected:
            split, before, after = _likeliest_change(self._history)
            if after > before:
                self.count += 1
                self.latest.append(Alarm(self._examples, before / _BLOCK, after / _BLOCK))
                if len(self.latest) > _KEPT_ALARMS:
                    del self.latest[0]
            self._restart_with(self._history[split:])
        elif len(self._history) >= 2 * _HISTORY:
            self._restart_with(self._history[_HISTORY:])

    def _restart_with(self, history: list[int]) -> None:
        self._history = history
        self._detector = self._make()
        for mistakes in history:
            self._detector.update(mistakes)

    def state(self) -> dict[str, Any]:
        return {
            "count": self.count,
            "latest": [list(alarm) for alarm in self.latest],
            "block": [self._examples, self._mistakes, self._switches, self._previous],
            "history": list(self._history),
        }


def _likeliest_change(values: list[int]) -> tuple[int, float, float]:
    """The split that best explains `values` as two levels, and those levels."""
    total = float(sum(values))
    found = (len(values), 0.0, 0.0)
    best = head = 0.0
    for split in range(1, len(values)):
        head += values[split - 1]
        before, after = head / split, (total - head) / (len(values) - split)
        explained = (after - before) * (after - before) * split * (len(values) - split)
        if explained > best:
            best, found = explained, (split, before, after)
    return found


class SignTest:
    """A sign test on the examples that just one of two models gets right.

    A challenger that has only learned to repeat the latest label wins every run of one label. So
    it must also win on the examples whose label differs from the one before.
    """

    def __init__(self, state: list[Any] | None = None) -> None:
        state = state or [0.0, 0.0, 0.0, 0.0, 0]
        self._lead, self._games, self._switch_lead, self._switch_games, self._previous = state

    def add(self, champion: Outcomes, challenger: Outcomes) -> None:
        for i in range(min(len(champion.truths), len(challenger.truths))):
            truth = champion.truths[i]
            label = hash(truth)
            gain = 1 if challenger.truths[i] == challenger.choices[i] else 0
            if truth == champion.choices[i]:
                gain -= 1
            self._lead += gain
            self._games += gain * gain
            if label != self._previous:
                self._switch_lead += gain
                self._switch_games += gain * gain
            self._previous = label

    def end_round(self) -> bool:
        """Whether the challenger is measurably better."""
        won = self._lead > _SIGMAS * math.sqrt(self._games)
        won = won and self._switch_lead > _SIGMAS * math.sqrt(self._switch_games)
        self._lead *= _FADE
        self._switch_lead *= _FADE
        self._games *= _FADE * _FADE  # the variance of the lead, were the two equally good
        self._switch_games *= _FADE * _FADE
        return bool(won)

    def state(self) -> list[Any]:
        return [self._lead, self._games, self._switch_lead, self._switch_games, self._previous]
