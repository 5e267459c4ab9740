"""Tries examples and corrections against a model's own rules, without changing the model."""

from typing import Any

from streamtext.models.core import example_weight
from streamtext.models.core.pipeline import Pipeline


class Validator:
    """It has a model's calls, which raise as the model's would if made in the same order.

    Whether the example of a correction was learned shows only when the model tries it.
    """

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.labels = pipeline.labels  # copied before its first change
        self.learned: list[int] = []  # the labels of the examples before that copy

    def learn_one(self, x: object, y: Any, weight: Any) -> None:
        example_weight.checked(weight)
        label = self.pipeline.find(y, self.labels)
        self.pipeline.scanner.check(x)
        if label < 0:
            self._own_labels()
            label = self.pipeline.admit(y, self.labels)
        self.learned += self.pipeline.numbers_of(label)

    def unlearn(self, x: object, y: Any, weight: Any) -> None:
        found = self.pipeline.check_unlearn(x, y, weight, self.labels)
        for label in sorted(self.pipeline.numbers_of(found) if found >= 0 else (), reverse=True):
            self._own_labels()
            self.labels.tally(label, -1, 0.0)
            if self.labels.examples[label] <= 0:
                self.labels.drop(label)

    def relabel(self, x: object, old: Any, new: Any, weight: Any) -> None:
        self.pipeline.check_relabel(new, self.labels)
        self.unlearn(x, old, weight)
        self.learn_one(x, new, weight)

    def drop_label(self, y: Any) -> None:
        if self.labels.find(y) >= 0:
            self._own_labels()
            self.labels.drop(self.labels.find(y))

    def rename_label(self, old: Any, new: Any) -> None:
        target, label = self.labels.find(new), self.labels.find(old)
        if label >= 0:
            self._own_labels()
            if target in (-1, label):
                self.labels.rename(label, new)
            else:
                self.labels.tally(target, self.labels.examples[label], 0.0)
                self.labels.drop(label)

    def _own_labels(self) -> None:
        if self.labels is self.pipeline.labels:
            self.labels = self.labels.copy(self.labels.limit)
        while self.learned:
            self.labels.tally(self.learned.pop(), 1, 0.0)
