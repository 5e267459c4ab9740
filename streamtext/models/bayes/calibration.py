"""Fits the temperature t and the biases b that make naive Bayes's probabilities honest.

    logit[c] = t * evidence[c] + b[c] + log prior[c]

They minimise the log loss of held-out examples plus 5(t - 0.5)^2 + 2 sum(b^2). The fit starts from
the same point each time, on a sample that is the same in any order. Online gradient steps would
follow the order instead, and collapse on a file sorted by label.
"""

import math
from typing import Any

from streamtext.base.buffers import yield_gil, zeros
from streamtext.models.core.labels import Labels
from streamtext.models.core.learner import Scores
from streamtext.text.vocabulary import columns

START = 0.5
_LOWEST = 0.1
_HIGHEST = 9.0
_PULL = 10.0
_BIAS_PULL = 4.0
_GROWTH = 0.25  # the share of change at which a fit is due; fitting more often gains nothing


class Calibration:
    """A cache: call `begin`, `add` and `fit` when it is `stale`."""

    def __init__(self, labels: Labels) -> None:
        self.labels = labels
        self.temperature = START
        self.biases = zeros("d", labels.limit)
        self.changes = 0.0  # mass learned or unlearned since the fit
        self.fitted_mass = 0.0
        self.fitted_version = -1
        self.slopes = zeros("d", labels.limit)
        self.curvatures = zeros("d", labels.limit)
        self.couplings = zeros("d", labels.limit)
        self.probabilities = Scores(labels.limit)
        self.slope = self.curvature = 0.0
        self.begin(0)

    def stale(self, more: float) -> bool:
        """Whether a fit is due, or will be after `more` mass."""
        changes = self.changes + more
        return self.fitted_version != self.labels.version or changes > _GROWTH * self.fitted_mass

    def begin(self, rows: int) -> None:
        self.rows = 0
        self.evidence = zeros("d", rows * self.labels.count)
        self.priors = zeros("d", rows * self.labels.count)
        self.truths = zeros("i", rows)
        self.weights = zeros("d", rows)

    def add(self, evidence: Scores, scale: float, truth: int, weight: float) -> None:
        """Add an example, scored while the counts and `labels` are without it."""
        at = self.rows * self.labels.count
        self.labels.take_logs(1.0)
        for c in range(self.labels.count):
            self.evidence[at + c] = scale * (evidence.of[c] - evidence.of[0])
            self.priors[at + c] = self.labels.log_mass[c]
        self.truths[self.rows] = truth
        self.weights[self.rows] = weight
        self.rows += 1

    def fit(self) -> None:
        """Newton's method, with a diagonal bound on the biases' curvature to keep steps cheap."""
        count = self.labels.count
        typical = 0.0
        for row in range(self.rows):
            typical += self.weights[row] / self.rows
        for row in range(self.rows):  # one viral post must not be the whole sample
            self.weights[row] = min(self.weights[row] / typical, 10.0)
        self.temperature = START
        for c in range(count):
            self.biases[c] = 0.0
        limit = 1.0
        for _ in range(25):
            self._measure()
            slope, curvature = self.slope, self.curvature
            for c in range(count):
                slope -= self.couplings[c] * self.slopes[c] / self.curvatures[c]
                curvature -= self.couplings[c] * self.couplings[c] / self.curvatures[c]
            step = -slope / max(curvature, _PULL)
            # Far from the optimum the loss is nearly straight, and Newton overshoots.
            step = max(-self.temperature * limit / (1 + limit), min(step, self.temperature * limit))
            step = max(_LOWEST, min(self.temperature + step, _HIGHEST)) - self.temperature
            self.temperature += step
            largest = math.fabs(step)
            mean = 0.0
            for c in range(count):
                change = -(self.slopes[c] + self.couplings[c] * step) / self.curvatures[c]
                self.biases[c] += max(-limit, min(change, limit))
                largest = max(largest, math.fabs(change))
                mean += self.biases[c] / count
            for c in range(count):
                self.biases[c] -= mean
            if largest < 0.01:
                break
            limit *= 0.9
            yield_gil()
        self.begin(0)
        self.changes = 0.0
        self.fitted_mass = self.labels.total_mass
        self.fitted_version = self.labels.version

    def _measure(self) -> None:
        """The objective's derivatives at the current t and b."""
        count = self.labels.count
        self.slope = _PULL * (self.temperature - START)
        self.curvature = _PULL
        for c in range(count):
            self.slopes[c] = _BIAS_PULL * self.biases[c]
            self.curvatures[c] = _BIAS_PULL
            self.couplings[c] = 0.0
        for row in range(self.rows):
            at = row * count
            weight = self.weights[row]
            for c in range(count):
                self.probabilities.of[c] = (
                    self.temperature * self.evidence[at + c] + self.biases[c] + self.priors[at + c]
                )
            self.probabilities.softmax(self.probabilities, count)
            mean = 0.0
            for c in range(count):
                mean += self.probabilities.of[c] * self.evidence[at + c]
            self.slope += weight * (mean - self.evidence[at + self.truths[row]])
            self.slopes[self.truths[row]] -= weight
            for c in range(count):
                probability = self.probabilities.of[c]
                gap = self.evidence[at + c] - mean
                self.slopes[c] += weight * probability
                self.curvatures[c] += 2 * weight * probability * (1 - probability)
                self.couplings[c] += weight * probability * gap
                self.curvature += weight * probability * gap * gap

    def state(self) -> dict[str, Any] | None:
        if self.fitted_version != self.labels.version:
            return None
        return {
            "temperature": self.temperature,
            "biases": [self.biases[c] for c in range(self.labels.count)],
            "mass": self.fitted_mass,
            "changes": self.changes,
        }

    def restore(self, state: dict[str, Any] | None, labels: list[int]) -> None:
        self.fitted_version = -1
        if state is not None:
            self.temperature = columns.number(state["temperature"])
            for c, bias in zip(labels, state["biases"], strict=True):
                self.biases[c] = columns.weight(bias)
            self.fitted_mass = columns.number(state["mass"])
            self.changes = columns.number(state["changes"])
            self.fitted_version = self.labels.version
