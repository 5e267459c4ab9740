"""Per-class feature counts. A row is a feature's total, then its count for each label."""

import math

from streamtext.models import learner
from streamtext.models.labels import Labels
from streamtext.text import table as rows
from streamtext.text.buffers import breathe, zeros
from streamtext.text.table import Table
from streamtext.text.vector import Vector
from streamtext.text.vocabulary import Vocabulary


class Counts:
    def __init__(self, vocabulary: Vocabulary, labels: Labels) -> None:
        self.vocabulary = vocabulary
        self.labels = labels
        self.table = Table(1)
        vocabulary.attach(self.table)
        self.tokens = zeros("d", labels.limit)  # each label's column, summed
        self.all_tokens = 0.0
        self.live = 0  # features whose total is not 0
        self.version = 0  # rises with every change
        self.generation = 0  # rises when the whole table changes
        self.taken = zeros("d", 0)

    def total(self, feature: int) -> float:
        return self.table.cells[feature * self.table.stride]  # type: ignore[no-any-return]

    def of(self, feature: int, label: int) -> float:
        return self.table.cells[feature * self.table.stride + 1 + label]  # type: ignore[no-any-return]

    def add(self, vector: Vector, label: int, weight: float) -> None:
        table = self.table
        stride = table.stride
        added = 0.0
        fresh = 0
        if vector.unit:
            for i in range(vector.size):
                row = vector.ids[i] * stride
                fresh += table.cells[row] <= 0
                table.cells[row] += weight
                table.cells[row + 1 + label] += weight
            added = weight * vector.size
        else:
            for i in range(vector.size):
                amount = learner.quantised(weight * max(vector.values[i], 0.0))
                self._change(vector.ids[i] * stride, label, amount)
        self.tokens[label] += added
        self.all_tokens += added
        self.live += fresh
        self.version += 1

    def take(self, vector: Vector, label: int, weight: float) -> bool:
        """Subtract what `add` adds, stopping each count at zero. True if none had to stop."""
        if vector.size > len(self.taken):
            self.taken = zeros("d", 2 * vector.size)
        whole = True
        wanted = weight
        for i in range(vector.size):
            if not vector.unit:
                wanted = learner.quantised(weight * max(vector.values[i], 0.0))
            row = vector.ids[i] * self.table.stride
            amount = min(wanted, self.table.cells[row + 1 + label])
            whole &= amount == wanted
            self.taken[i] = amount
            self._change(row, label, -amount)
        self.version += 1
        return whole

    def give_back(self, vector: Vector, label: int) -> None:
        """Undo the last `take`."""
        for i in range(vector.size):
            self._change(vector.ids[i] * self.table.stride, label, self.taken[i])
        self.version += 1

    def _change(self, row: int, label: int, amount: float) -> None:
        self.live -= self.table.cells[row] != 0
        self.table.cells[row] += amount
        self.live += self.table.cells[row] != 0
        self.table.cells[row + 1 + label] += amount
        self.tokens[label] += amount
        self.all_tokens += amount

    def halve(self) -> None:
        """Halve every count. One that has faded to a thousandth of an occurrence becomes 0."""
        for feature in range(self.vocabulary.size):
            for c in range(self.labels.count):
                at = feature * self.table.stride + 1 + c
                if self.table.cells[at] > 0.002:
                    self.table.cells[at] = learner.quantised(self.table.cells[at] / 2)
                else:
                    self.table.cells[at] = 0
            if feature & rows.BREATH == rows.BREATH:
                breathe()
        self.recount()

    def recount(self) -> None:
        """Work out every total afresh, after the labels' columns were changed directly."""
        self.live = 0
        self.all_tokens = 0.0
        for c in range(self.labels.limit):
            self.tokens[c] = 0
        for feature in range(self.vocabulary.size):
            row = feature * self.table.stride
            total = 0.0
            for c in range(self.labels.count):
                total += self.table.cells[row + 1 + c]
                self.tokens[c] += self.table.cells[row + 1 + c]
            self.table.cells[row] = total
            self.all_tokens += total
            self.live += total != 0
            if feature & rows.BREATH == rows.BREATH:
                breathe()
        self.version += 1
        self.generation += 1

    def rank(self, feature: int) -> float:
        """The feature's total, counted more the further its labels are from those of all text."""
        row = feature * self.table.stride
        total = self.table.cells[row]
        if total <= 0:
            return 0.0
        distance = 0.0
        if total > self.labels.scale:  # one occurrence says nothing yet, whichever label it had
            for c in range(self.labels.count):
                distance += math.fabs(
                    self.table.cells[row + 1 + c] / total - self.tokens[c] / self.all_tokens
                )
        return total * (1 + distance)  # type: ignore[no-any-return]
