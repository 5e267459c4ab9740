"""A few learned weights that turn several sets of scores into one set of honest logits."""

import math
from typing import Any

from streamtext.base.buffers import zeros
from streamtext.models.core.learner import Scores
from streamtext.text.vocabulary import columns

_RATE = 0.1


class Mixer:
    """It must learn only from scores that were made without the example's own help."""

    def __init__(self, start: list[float], limit: int) -> None:
        self.size = len(start)
        self.stride = limit
        self.inputs = zeros("d", self.size * limit)  # set k, label c: k * stride + c
        self.weights = zeros("d", self.size)
        self.squares = zeros("d", self.size)
        self.errors = Scores(limit)
        self.restore({"weights": start, "squares": [1.0] * self.size})

    def put(self, k: int, scores: Scores, count: int) -> None:
        for c in range(count):
            self.inputs[k * self.stride + c] = scores.of[c]

    def mix(self, out: Scores, count: int) -> None:
        for c in range(count):
            out.of[c] = 0.0
        for k in range(self.size):
            for c in range(count):
                out.of[c] += self.weights[k] * self.inputs[k * self.stride + c]

    def learn(self, mixed: Scores, count: int, label: int, weight: float) -> None:
        """One AdaGrad step on the log loss of what `mix` last gave."""
        self.errors.softmax(mixed, count)
        self.errors.of[label] -= 1
        for k in range(self.size):
            slope = 0.0
            for c in range(count):
                slope += weight * self.errors.of[c] * self.inputs[k * self.stride + c]
            self.squares[k] += slope * slope
            step = _RATE * slope / math.sqrt(self.squares[k])
            self.weights[k] = max(self.weights[k] - step, 0.02)

    def state(self) -> dict[str, Any]:
        return {
            "weights": [self.weights[k] for k in range(self.size)],
            "squares": [self.squares[k] for k in range(self.size)],
        }

    def restore(self, state: dict[str, Any]) -> None:
        for k, weight, square in zip(
            range(self.size), state["weights"], state["squares"], strict=True
        ):
            self.weights[k] = columns.weight(weight)
            self.squares[k] = max(columns.number(square), 1.0)
