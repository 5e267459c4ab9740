"""Which labels have a column of weights in a linear model's table.

A column costs 8 bytes for every feature, however few examples its label has. So rare labels
together get only a share of the memory cap. One without a column is scored by its bias alone, and
gets one as soon as there is room or it is no longer rare.
"""

from typing import Any

from streamtext.base.buffers import zeros
from streamtext.models.core.labels import Labels
from streamtext.text.vocabulary.table import Table
from streamtext.text.vocabulary.vocabulary import Vocabulary

_RARE = 4.0  # a label with fewer examples
_CAP_PER_RARE_BYTE = 16


class LabelColumns:
    """Column n of the weights is the table's n + 1, and that of the label `owners[n]`."""

    def __init__(self, vocabulary: Vocabulary, table: Table, labels: Labels) -> None:
        self.vocabulary = vocabulary
        self.table = table
        self.labels = labels
        self.count = 0
        self.owners = zeros("i", labels.limit)
        self.places = zeros("i", labels.limit)  # by label: its column in the table, or 0

    def is_due(self, label: int) -> bool:
        """Whether a label that is being learned should now get a column."""
        return not self.places[label] and (
            self.labels.examples[label] >= _RARE or self._rare_ones_fit(1)
        )

    def _rare_ones_fit(self, more: int) -> bool:
        for n in range(self.count):
            more += self.labels.examples[self.owners[n]] < _RARE
        return 8 * more * self.vocabulary.size * _CAP_PER_RARE_BYTE <= self.vocabulary.max_bytes

    def add(self, label: int) -> None:
        self.owners[self.count] = label
        self.count += 1
        self.places[label] = self.count
        self.table.widen(1 + self.count, self.vocabulary.size)
        self.vocabulary.measure()

    def release_rare(self) -> None:
        """If the rare labels' columns have outgrown their share, they all go."""
        if not self._rare_ones_fit(0):
            for label in range(self.labels.count):
                if self.labels.examples[label] < _RARE:
                    self.places[label] = 0
            self._close_gaps(-1)

    def drop_label(self, label: int) -> None:
        """Follow `labels`, which has just dropped this one."""
        self.places[label] = 0
        self._close_gaps(label)

    def _close_gaps(self, dropped: int) -> None:
        sources, kept = zeros("i", self.count + 1), 0
        for n in range(self.count):
            label = self.owners[n]
            if self.places[label]:
                self.owners[kept] = label - (0 <= dropped < label)
                kept += 1
                sources[kept] = 1 + n
        self.count = kept
        for label in range(self.labels.limit):
            self.places[label] = 0
        for n in range(kept):
            self.places[self.owners[n]] = 1 + n
        self.table.keep_columns(sources, 1 + kept, self.vocabulary.size)
        self.vocabulary.measure()

    def state(self) -> list[int]:
        return [self.owners[n] for n in range(self.count)]

    def restore(self, owners: Any, labels: list[int]) -> None:
        for owner in owners:
            if owner not in range(len(labels)) or self.places[labels[owner]]:
                raise ValueError("a column of weights has no label of its own")
            self.owners[self.count] = labels[owner]
            self.count += 1
            self.places[labels[owner]] = self.count
        self.table.widen(1 + self.count, 0)  # all its cells are 0 yet
        self.vocabulary.measure()
