"""The weights with which the encoder's scores, the words' and the prior add up to logits."""

from typing import Any

import numpy as np

from streamtext.encoder import arrays
from streamtext.encoder.arrays import Array

ENCODER, WORDS, PRIOR = range(3)
_START = (0.7, 0.37, 0.8)
_RATE = 0.05
_LEAST_WEIGHT = 0.02
_RUN_CHANCE = 0.005  # a run of one label that is less likely than this shows a sorted input


def softmax(logits: Array) -> Array:
    shares: Array = np.exp(logits - logits.max())
    shares /= shares.sum()
    return shares


class Mix:
    """Learned by AdaGrad on the log loss, from scores that were made before their example came.

    It rests during a run of one label, which would teach it to trust whatever came last.
    """

    def __init__(self) -> None:
        self.weights = np.array(_START)
        self._squares = np.ones(len(_START))
        self._last, self._chance = -1, 1.0  # the label of the current run, and the run's chance
        self._share = 1.0  # that label's, when the run began

    def note(self, label: int, share: float) -> None:
        """Every example's label, and its share of the examples before it."""
        if label == self._last:
            self._chance *= self._share
        else:
            self._last, self._chance, self._share = label, 1.0, share

    def learn(self, inputs: Array, weight: float) -> None:
        """From the example last noted. `inputs` has a row of scores for each weight."""
        if self._chance < _RUN_CHANCE or not self._share:
            return
        errors = softmax(self.weights @ inputs)
        errors[self._last] -= 1
        slopes = weight * (inputs @ errors)
        self._squares += slopes * slopes
        steps = _RATE * slopes / np.sqrt(self._squares)
        self.weights = np.maximum(self.weights - steps, _LEAST_WEIGHT)

    def state(self) -> dict[str, Any]:
        return {
            "weights": self.weights.tolist(),
            "squares": self._squares.tolist(),
            "run": [self._last, self._chance, self._share],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.weights = arrays.amounts(state["weights"], len(_START))
        self._squares = np.maximum(arrays.amounts(state["squares"], len(_START)), 1.0)
        self._last = int(state["run"][0])
        self._chance, self._share = arrays.amounts(state["run"][1:], 2).tolist()
