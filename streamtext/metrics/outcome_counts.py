"""The counts from which every figure but the ROC curve follows."""

import math
import sys
from typing import Any

from streamtext.base.buffers import resized, zeros
from streamtext.models.results import Outcomes

_BINS = 10
_LEAST = sys.float_info.epsilon  # a probability of 0 would make the log loss infinite
_MOST_MISTAKES = 1 << 62  # of one kind, in a snapshot: they are counted in 64 bits
_ROW = 3  # for each label: how often it was right, was chosen, and was both


class OutcomeCounts:
    """Counts outcomes that are all numbered alike.

    It tells at most `most_pairs` kinds of mistake apart. Later kinds are missing from the
    confusion matrix, and from nothing else.
    """

    def __init__(self, most_pairs: int) -> None:
        self.most_pairs = most_pairs
        self.multi = False
        self.examples = self.correct = self.repeats = 0
        self.previous = -1
        self.loss = 0.0
        self.bins = zeros("d", 3 * _BINS)  # for each: examples, right answers, summed confidence
        self.clear_labels()

    def clear_labels(self) -> None:
        """Start the figures that depend on the labels' numbers anew."""
        self.width = 0
        self.labelled = 0  # the examples that `rows` covers
        self.rows = zeros("q", 0)
        self.pairs: dict[int, int] = {}

    def add(self, outcomes: Outcomes) -> None:
        self._widen(len(outcomes.labels))
        self.multi = self.multi or outcomes.multi
        for i in range(len(outcomes.truths)):
            if outcomes.multi:
                label = hash(outcomes.truths[i])
                right = self._count_sets(outcomes.truths[i], outcomes.choices[i])
            else:
                label = outcomes.truths[i]
                right = self._count(label, outcomes.choices[i])
            self.correct += right
            self.repeats += label == self.previous
            self.previous = label
            confidence = outcomes.confidences[i]
            likelihood = outcomes.likelihoods[i]
            self.loss -= math.log(max(likelihood, _LEAST))
            at = int(confidence * _BINS)
            at = 3 * max(0, min(at, _BINS - 1))
            self.bins[at] += 1
            self.bins[at + 1] += right
            self.bins[at + 2] += confidence
        self.examples += len(outcomes.truths)
        self.labelled += len(outcomes.truths)

    def _count(self, truth: int, choice: int) -> bool:
        self._bump(truth, 0)
        if choice < 0:
            return False
        self._bump(choice, 1)
        if truth == choice:
            self._bump(truth, 2)
            return True
        pair = truth << 24 | choice
        seen = self.pairs.get(pair, 0)
        if seen or len(self.pairs) < self.most_pairs:
            self.pairs[pair] = seen + 1
        return False

    def _count_sets(self, truth: Any, choice: Any) -> bool:
        for label in truth:
            self._bump(label, 0)
        for label in choice:
            self._bump(label, 1)
            if label in truth:
                self._bump(label, 2)
        return bool(truth == choice)

    def _bump(self, label: int, column: int) -> None:
        if not 0 <= label < self.width:
            raise ValueError(f"an outcome has label number {label}, of {self.width} labels")
        self.rows[_ROW * label + column] += 1

    def _widen(self, width: int) -> None:
        if width > self.width:
            self.rows = resized(self.rows, _ROW * width, _ROW * self.width)
            self.width = width

    def state(self) -> dict[str, Any]:
        """`rows` and `bins` are flat, in threes; so is `pairs`: truth, choice, count."""
        pairs: list[int] = []
        for pair, count in self.pairs.items():
            pairs += (pair >> 24, pair & 0xFFFFFF, count)
        return {
            "multi": self.multi,
            "examples": self.examples,
            "correct": self.correct,
            "repeats": self.repeats,
            "previous": self.previous,
            "loss": self.loss,
            "labelled": self.labelled,
            "bins": [self.bins[i] for i in range(3 * _BINS)],
            "rows": [self.rows[i] for i in range(_ROW * self.width)],
            "pairs": pairs,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.multi, self.loss, self.labelled = state["multi"], state["loss"], state["labelled"]
        self.examples, self.correct = state["examples"], state["correct"]
        self.repeats, self.previous = state["repeats"], state["previous"]
        for i, value in zip(range(3 * _BINS), state["bins"], strict=True):
            self.bins[i] = value
        self._widen(len(state["rows"]) // _ROW)
        for i in range(_ROW * self.width):
            self.rows[i] = state["rows"][i]
        self.pairs = {a << 24 | b: count for a, b, count in threes(state["pairs"])}
        for count in self.pairs.values():
            if type(count) is not int or not 0 <= count < _MOST_MISTAKES:
                raise ValueError("a count of mistakes is out of range")


def threes(flat: list[Any]) -> list[tuple[Any, Any, Any]]:
    return list(zip(flat[::3], flat[1::3], flat[2::3], strict=True))
