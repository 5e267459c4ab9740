"""Per-class feature counts, and their totals."""

from functools import partial
from typing import Any

from streamtext.base import buffers
from streamtext.base.buffers import Buffer, yield_gil, zeros
from streamtext.base.lazy_list import JsonList, LazyList
from streamtext.models.bayes.count_rows import CountRows
from streamtext.models.core import example_weight
from streamtext.models.core.labels import Labels
from streamtext.text.vocabulary import columns
from streamtext.text.vocabulary.json_items import JsonItems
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
        self.rows = CountRows(vocabulary, self.table, labels.limit)
        self.tokens = zeros("d", labels.limit)  # each label's column, summed
        self.all_tokens = 0.0
        self.live = 0  # features whose total is not 0
        self.version = 0  # rises with every change
        self.generation = 0  # rises when the whole table changes
        self.amounts = zeros("d", 0)

    def total(self, feature: int) -> float:
        return self.table.cells[feature * self.table.stride]  # type: ignore[no-any-return]

    def of(self, feature: int, label: int) -> float:
        return self.rows.get(feature, label)

    def add(self, vector: Vector, label: int, weight: float) -> None:
        if vector.unit:
            fresh = self.rows.add_each(vector, label, weight)
            self._total(label, weight * vector.size, fresh)
        else:
            self._hold(vector, weight)
            added, fresh = 0.0, 0
            for i in range(vector.size):
                fresh += self.rows.add(vector.ids[i], label, self.amounts[i])
                added += self.amounts[i]
            self._total(label, added, fresh)

    def take(self, vector: Vector, label: int, weight: float) -> bool:
        """Subtract what `add` adds, stopping each count at zero. True if none had to stop.

        Either `give_back` or `keep_taken` must follow.
        """
        if self.rows.pooled:
            self.rows.prefetch_lists(vector, 0, vector.size)
        self._hold(vector, weight)
        return self._shift(vector, label, -1.0)

    def give_back(self, vector: Vector, label: int) -> None:
        """Undo the last `take`."""
        self._shift(vector, label, 1.0)

    def keep_taken(self, vector: Vector) -> None:
        for i in range(vector.size if self.rows.pooled else 0):
            self.rows.replace(vector.ids[i], self.rows.unpack(vector.ids[i]))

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
        added, fresh, whole = 0.0, 0, True
        for i in range(vector.size):
            wanted = sign * self.amounts[i]
            fresh -= self.total(vector.ids[i]) > 0
            change = self.rows.shift(vector.ids[i], label, wanted)
            fresh += self.total(vector.ids[i]) > 0
            whole &= change <= wanted
            self.amounts[i] = sign * change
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
            size = self.rows.unpack(feature)
            for at in range(size):
                count = self.rows.counts[at]
                self.rows.counts[at] = example_weight.quantised(count / 2) if count > 0.002 else 0
            self.rows.replace(feature, size)
            if feature & buffers.YIELD_MASK == buffers.YIELD_MASK:
                yield_gil()
        self.recount()

    def widen(self) -> None:
        """Catch up with new labels."""
        if not self.rows.fits(self.labels.count):
            self.rows.rebuild(self.labels.count, -1)
        self.version += 1

    def move_label(self, source: int, target: int) -> None:
        """Add one label's counts to another's. The first is dropped next."""
        for feature in range(self.vocabulary.size):
            self.rows.add(feature, target, self.rows.get(feature, source))

    def by_label(self) -> list[LazyList]:
        """Each label's counts, as a snapshot has them."""
        size, labels = self.vocabulary.size, list(range(self.labels.count))
        if not self.rows.pooled:
            return [columns.counts(self.table, 1 + c, size) for c in labels]
        writers = [JsonItems() for _ in labels]
        texts: dict[int, list[str]] = {}
        write = partial(self._slice, writers, texts)
        return [JsonList(size, columns.COUNTS_AT_ONCE, partial(write, c)) for c in labels]

    def _slice(
        self, writers: list[JsonItems], texts: dict[int, list[str]], c: int, start: int, stop: int
    ) -> str:
        """Every label's slice is written at once, or the time would be features times labels."""
        if start not in texts:
            for feature in range(start, stop):
                for at in range(self.rows.unpack(feature)):
                    items = writers[self.rows.labels[at]]
                    items.add_count(feature - start, self.rows.counts[at])
            texts[start] = []
            for items in writers:
                texts[start].append(items.end_column(stop - start))
        return texts[start][c]

    def add_column(self, label: int, ids: Buffer, items: Any) -> None:
        """Add a list of `by_label` to the features `ids`. Call `recount` after the last."""
        features, counts, size = columns.read_counts(ids, len(ids), items)
        self.rows.add_counts(features, counts, size, label)

    def recount(self) -> None:
        """Work out every total afresh, after the labels' columns were changed directly."""
        self.live = 0
        self.all_tokens = 0.0
        for c in range(self.labels.limit):
            self.tokens[c] = 0
        for feature in range(self.vocabulary.size):
            for at in range(self.rows.unpack(feature)):
                self.tokens[self.rows.labels[at]] += self.rows.counts[at]
            total = self.total(feature)
            self.all_tokens += total
            self.live += total != 0
            if feature & buffers.YIELD_MASK == buffers.YIELD_MASK:
                yield_gil()
        self.version += 1
        self.generation += 1

    def rank(self, feature: int) -> float:
        """The feature's total, counted more the further its labels are from those of all text."""
        total = self.total(feature)
        if total <= 0:
            return 0.0
        distance = 0.0
        if total > self.labels.scale:  # one occurrence says nothing yet, whichever label it had
            # Shares sum to 1, so those that are too high make up half the distance.
            for at in range(self.rows.unpack(feature)):
                usual = self.tokens[self.rows.labels[at]] / self.all_tokens
                distance += max(self.rows.counts[at] / total - usual, 0.0)
        return total * (1 + 2 * distance)
