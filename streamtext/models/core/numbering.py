"""One numbering for the labels of outcomes that come from different models or moments."""

from collections.abc import Iterable
from typing import Any

from streamtext.models.core.label_rule import Label, key_of
from streamtext.models.results import Outcomes


class Numbering:
    """Numbers never change, although a model's do when it drops a label or is replaced."""

    def __init__(self, exact: bool = True, names: Iterable[Label] = ()) -> None:
        self.exact = exact
        self.names: list[Label] = []
        self._by_key: dict[str, int] = {}
        self._last: list[Label] = []  # the latest outcomes' labels, and their numbers here
        self._targets: list[int] = []
        self._same = True
        for name in names:
            self.number(name)

    def number(self, label: Label) -> int:
        number = self._by_key.setdefault(key_of(label, self.exact), len(self.names))
        if number == len(self.names):
            self.names.append(label)
        return number

    def align(self, outcomes: Outcomes) -> Outcomes:
        """`outcomes` with this numbering's numbers; the same object if it has them already."""
        self._follow(outcomes.labels)
        if self._same:
            return outcomes
        aligned = Outcomes(False)
        aligned.labels, aligned.multi = self.names, outcomes.multi
        aligned.truths = self._renumbered(outcomes.truths)
        aligned.choices = self._renumbered(outcomes.choices)
        aligned.confidences, aligned.likelihoods = outcomes.confidences, outcomes.likelihoods
        aligned.skipped = outcomes.skipped
        if outcomes.probabilities is not None:
            aligned.probabilities = []
            for probabilities in outcomes.probabilities:
                row = [0.0] * len(self.names)
                for i in range(len(probabilities)):
                    row[self._targets[i]] = probabilities[i]
                aligned.probabilities.append(row)
        return aligned

    def _follow(self, labels: list[Label]) -> None:
        kept = 0
        most = min(len(labels), len(self._last))
        while kept < most and labels[kept] is self._last[kept]:  # `is`, since 1 == True
            kept += 1
        if kept == len(labels) == len(self._last):
            return
        del self._targets[kept:]
        for label in labels[kept:]:
            self._targets.append(self.number(label))
        self._last = labels[:]
        self._same = self._targets == list(range(len(labels)))

    def _renumbered(self, numbers: list[Any]) -> list[Any]:
        result: list[Any] = []
        for item in numbers:
            if type(item) is tuple:
                result.append(tuple(sorted([self._targets[number] for number in item])))
            else:
                result.append(item if item < 0 else self._targets[item])
        return result
