"""Per-class feature counts. A row is a feature's total, then its count for each label."""

import math

from streamtext.base import buffers
from streamtext.base.buffers import yield_gil, zeros
from streamtext.models.core import example_weight
from streamtext.models.core.labels import Labels
from streamtext.text.vocabulary.table import Table
from streamtext.text.vocabulary.vector import Vector
from streamtext.text.vocabulary.vocabulary import Vocabulary


class Counts:
    """The table of counts, with its totals by label."""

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
        self.amounts = zeros("d", 0)

    def total(self, feature: int) -> float:
        return self.table.cells[feature * self.table.stride]  # type: ignore[no-any-return]

    def of(self, feature: int, label: int) -> float:
        return self.table.cells[feature * self.table.stride + 1 + label]  # type: ignore[no-any-return]

    def add(self, vector: Vector, label: int, weight: float) -> None:
        if not vector.unit:
            self._hold(vector, weight)
            self._shift(vector, label, 1.0)
            return
        table, fresh = self.table, 0
        for i in range(vector.size):
            row = vector.ids[i] * table.stride
            fresh += table.cells[row] <= 0
            table.cells[row] += weight
            table.cells[row + 1 + label] += weight
        self._total(label, weight * vector.size, fresh)

    def take(self, vector: Vector, label: int, weight: float) -> bool:
        """Subtract what `add` adds, stopping each count at zero. True if none had to stop."""
        self._hold(vector, weight)
        return self._shift(vector, label, -1.0)

    def give_back(self, vector: Vector, label: int) -> None:
        """Undo the last `take`."""
        self._shift(vector, label, 1.0)

    def _hold(self, vector: Vector, weight: float) -> None:
        """Put what each feature counts for in `amounts`."""
        if vector.size > len(self.amounts):
            self.amounts = zeros("d", 2 * vector.size)
        if vector.unit:
            for i in range(vector.size):
                self.amounts[i] = weight
        else:
            for i in range(vector.size):
                self.amounts[i] = example_weight.quantised(weight * max(vector.values[i], 0.0))

    def _shift(self, vector: Vector, label: int, sign: float) -> bool:
        """Add or subtract `amounts`, and cut them to what the counts could give. True if uncut."""
        table, added, fresh, whole = self.table, 0.0, 0, True
        for i in range(vector.size):
            row, wanted = vector.ids[i] * table.stride, sign * self.amounts[i]
            total, count = table.cells[row], table.cells[row + 1 + label]
            change = max(wanted, -count)
            whole &= change <= wanted
            self.amounts[i] = sign * change
            table.cells[row], table.cells[row + 1 + label] = total + change, count + change
            fresh += (total + change > 0) - (total > 0)
            added += change
        self._total(label, added, fresh)
        return whole

    def _total(self, label: int, added: float, fresh: int) -> None:
        self.tokens[label] += added
        self.all_tokens += added
        self.live += fresh
        self.version += 1

    def halve(self) -> None:
        """Halve every count. One that has faded to a thousandth of an occurrence becomes 0."""
        for feature in range(self.vocabulary.size):
            for c in range(self.labels.count):
                at = feature * self.table.stride + 1 + c
                if self.table.cells[at] > 0.002:
                    self.table.cells[at] = example_weight.quantised(self.table.cells[at] / 2)
                else:
                    self.table.cells[at] = 0
            if feature & buffers.YIELD_MASK == buffers.YIELD_MASK:
                yield_gil()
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
            if feature & buffers.YIELD_MASK == buffers.YIELD_MASK:
                yield_gil()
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
