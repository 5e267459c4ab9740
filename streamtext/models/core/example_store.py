"""Learned examples kept as feature ids, for calibration and for replay."""

from array import array
from typing import Any

from streamtext.base.buffers import Buffer, resized, yield_gil, zeros
from streamtext.base.lazy_list import Packed, unpack
from streamtext.text.vocabulary import columns
from streamtext.text.vocabulary.table import Table
from streamtext.text.vocabulary.vector import Vector


def add_column(table: Table, source: int, target: int, rows: int) -> None:
    for row in range(rows):
        table.cells[row * table.stride + target] += table.cells[row * table.stride + source]


def _thinning(size: int, most: int) -> int:
    return 1 if size <= most else (size + most - 1) // most


class ExampleStore:
    """To remove examples, set their weights to 0 and call `compact`."""

    def __init__(self) -> None:
        self.count = self.used = 0
        self.valued = False  # `values` is kept only once some value is not 1
        self.ids = zeros("i", 0)
        self.values = zeros("d", 0)
        self.ends = zeros("q", 0)
        self.lengths = zeros("i", 0)
        self.labels = zeros("i", 0)
        self.weights = zeros("d", 0)
        self.keys = zeros("Q", 0)
        self.notes = Table(0)  # a row for each example, for the owner to widen and use

    def bytes_used(self) -> int:
        return (32 + 8 * self.notes.width) * self.count + (12 if self.valued else 4) * self.used

    def start(self, index: int) -> int:
        return self.ends[index - 1] if index else 0

    def _reserve(self, size: int, valued: bool) -> None:
        if self.count == self.notes.capacity:
            capacity = 4 * self.count + 256
            self.ends = resized(self.ends, capacity, self.count)
            self.lengths = resized(self.lengths, capacity, self.count)
            self.labels = resized(self.labels, capacity, self.count)
            self.weights = resized(self.weights, capacity, self.count)
            self.keys = resized(self.keys, capacity, self.count)
            self.notes.reserve(capacity, self.count)
        if self.used + size > len(self.ids):
            self.ids = resized(self.ids, 4 * (self.used + size), self.used)
            if self.valued:
                self.values = resized(self.values, len(self.ids), self.used)
        if valued and not self.valued:
            self.values = zeros("d", len(self.ids))
            self.valued = True
            for at in range(self.used):
                self.values[at] = 1.0

    def add(self, vector: Vector, most: int, label: int, weight: float, key: int) -> int:
        """Keep an example, thinned evenly to at `most` so many features. Returns its index."""
        step = _thinning(vector.size, most)
        size = (vector.size + step - 1) // step
        self._reserve(size, not vector.unit)
        at = self.used
        for i in range(size):
            self.ids[at + i] = vector.ids[i * step]
        if self.valued:
            for i in range(size):
                self.values[at + i] = vector.values[i * step]
        self.used = at + size
        self.ends[self.count] = self.used
        self.lengths[self.count] = vector.length // step
        self.labels[self.count] = label
        self.weights[self.count] = weight
        self.keys[self.count] = key
        self.count += 1
        return self.count - 1

    def load(self, index: int, vector: Vector) -> None:
        start = self.start(index)
        vector.reserve(self.ends[index] - start)
        vector.size = self.ends[index] - start
        vector.length = self.lengths[index]
        vector.first_new, vector.singles = 1 << 30, -1
        vector.unit = not self.valued
        for i in range(vector.size):
            vector.ids[i] = self.ids[start + i]
        for i in range(vector.size if self.valued else 0):
            vector.values[i] = self.values[start + i]

    def compact(self) -> Buffer:
        """Drop the examples that weigh nothing. Returns each one's new index, or -1."""
        targets = zeros("i", self.count)
        kept = used = end = 0
        for index in range(self.count):
            start, end = end, self.ends[index]
            if self.weights[index] <= 0:
                targets[index] = -1
                continue
            targets[index] = kept
            for at in range(end - start):
                self.ids[used + at] = self.ids[start + at]
            for at in range(end - start if self.valued else 0):
                self.values[used + at] = self.values[start + at]
            used += end - start
            self.ends[kept] = used
            self.lengths[kept] = self.lengths[index]
            self.labels[kept] = self.labels[index]
            self.weights[kept] = self.weights[index]
            self.keys[kept] = self.keys[index]
            kept += 1
        self.notes.remap(targets, self.count)
        self.count = kept
        self.used = used
        return targets

    def remap(self, targets: Buffer) -> None:
        """Follow the vocabulary's new ids, and drop the features that have none."""
        used = end = 0
        for index in range(self.count):
            start, end = end, self.ends[index]
            for at in range(start, end):
                self.ids[used] = targets[self.ids[at]]
                if self.valued:
                    self.values[used] = self.values[at]
                used += self.ids[used] >= 0
            self.ends[index] = used
        self.used = used

    def move_label(self, source: int, target: int) -> None:
        for index in range(self.count):
            if self.labels[index] == source:
                self.labels[index] = target
        if self.notes.width:
            add_column(self.notes, source, target, self.count)

    def find(self, key: int, label: int) -> int:
        """The latest example with this key and label, or with -1 any label; -1 if there is none."""
        for index in range(self.count - 1, -1, -1):
            if (
                self.keys[index] == key
                and self.weights[index] > 0
                and label in (-1, self.labels[index])
            ):
                return index
        return -1

    def find_by_features(self, vector: Vector, most: int, label: int) -> int:
        """The example that `add` made of this one, even if pruned since; -1 if there is none."""
        length = vector.length // _thinning(vector.size, most)
        features = set(memoryview(vector.ids)[: vector.size])
        found, largest = -1, -1
        for index in range(self.count):
            if self.labels[index] == label and self.lengths[index] == length:
                stored = set(memoryview(self.ids)[self.start(index) : self.ends[index]])
                if stored <= features and len(stored) > largest and self.weights[index] > 0:
                    found, largest = index, len(stored)
        return found

    def drop_label(self, label: int) -> None:
        """Renumber the labels, and leave the examples of `label` for `compact`."""
        for index in range(self.count):
            if self.labels[index] == label:
                self.weights[index] = 0
            elif self.labels[index] > label:
                self.labels[index] -= 1

    def state(self, examples: bool) -> dict[str, Any]:
        count = self.count if examples else 0
        used = self.used if examples else 0
        return {
            "ends": Packed(self.ends, count),
            "lengths": Packed(self.lengths, count),
            "labels": Packed(self.labels, count),
            "weights": Packed(self.weights, count),
            "keys": Packed(self.keys, count),
            "notes": columns.packed_rows(self.notes, count if self.notes.width else 0),
            "features": Packed(self.ids, used),
            "values": Packed(self.values, used) if self.valued else None,
        }

    def add_state(self, state: dict[str, Any], ids: Buffer, labels: list[int]) -> None:
        """Append the examples of a `state`, renumbered by `ids` and `labels`."""
        positions = unpack("i", state["features"])
        values = None if state["values"] is None else unpack("d", state["values"])
        if values is not None and len(values) != len(positions):
            raise ValueError("the stored examples' values do not match their features")
        count = len(ids)
        features = ids if count else zeros("i", 0)
        stored = positions if len(positions) else zeros("i", 0)
        vector = Vector()
        start = 0
        for end, length, label, weight, key in zip(
            unpack("q", state["ends"]),
            unpack("i", state["lengths"]),
            unpack("i", state["labels"]),
            unpack("d", state["weights"]),
            unpack("Q", state["keys"]),
            strict=True,
        ):
            if not (start <= end <= len(positions) and 0 <= label < len(labels) and length >= 0):
                raise ValueError("a stored example is out of range")
            vector.reserve(end - start)
            vector.size, vector.length, vector.unit = end - start, length, values is None
            for at in range(start, end):
                position = stored[at]
                value = 1.0 if values is None else values[at]
                if not (0 <= position < count and abs(value) <= 1e30):
                    raise ValueError("a stored example's feature is out of range")
                vector.ids[at - start] = features[position]
                vector.values[at - start] = value
            vector.drop_unknown()
            self.add(vector, vector.size, labels[label], columns.number(weight), key)
            start = end
            if self.count & 255 == 0:
                yield_gil()
        if self.notes.width:
            columns.read_rows(self.notes, array("i", range(self.count)), self.count, state["notes"])
