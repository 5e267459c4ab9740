"""Where each feature's counts by label are kept, so that they cost about what they hold.

A feature's row in the table starts with its total. With few labels, their counts follow. With more,
one cell follows: the label itself if only one has had the feature, else the place of a list in
`pool` and how many labels have. A short list has (label, count) pairs, and a long one a count for
every label. The form depends on the counts alone, so a loaded model takes what the saved one did.
"""

from streamtext.base import buffers, machine
from streamtext.base.buffers import Buffer, resized, yield_gil, zeros
from streamtext.text.vocabulary.table import BLOCK, Table
from streamtext.text.vocabulary.vector import Vector
from streamtext.text.vocabulary.vocabulary import Vocabulary

FEW_LABELS = 7  # with the total, they fill a cache line
LABEL_BITS = 17  # a cell is a list's place above so many bits, and its length in them
LABEL_MASK = (1 << 17) - 1
_FULL = 31  # the class of the lists with every label; the others have 2 ** class pairs


class CountRows:
    """`unpack` and `pack` move a feature's counts to and from `labels` and `counts`."""

    def __init__(self, vocabulary: Vocabulary, table: Table, limit: int) -> None:
        self.vocabulary = vocabulary
        self.table = table
        self.labels = zeros("i", limit + 1)
        self.counts = zeros("d", limit + 1)
        self._start(0)

    def _start(self, label_count: int) -> None:
        self.pooled = label_count > FEW_LABELS
        self.width = self._width_for(label_count)
        self.pool = zeros("d", 0)
        self.longest_short = self.width // 4  # a list for more labels has a count for every label
        self.used = BLOCK  # no list starts at 0
        self.free = zeros("q", _FULL + 1)  # by class; a freed list starts with the next one's place

    def _width_for(self, label_count: int) -> int:
        if label_count <= FEW_LABELS:
            return label_count
        return (self.table.stride_for(label_count) + BLOCK - 1) // BLOCK * BLOCK

    def fits(self, label_count: int) -> bool:
        return self._width_for(label_count) == self.width

    def is_full(self, size: int) -> bool:
        return size > self.longest_short

    def _class_of(self, size: int) -> int:
        if self.is_full(size):
            return _FULL
        found = 1
        while 1 << found < size:
            found += 1
        return found

    def _cells_of(self, kind: int) -> int:
        return self.width if kind == _FULL else 2 << kind

    def _place_of(self, feature: int, label: int) -> int:
        """Where in `pool` a count is, or would be in a full list; else 0."""
        cell = int(self.table.cells[2 * feature + 1])
        place, size = cell >> LABEL_BITS, cell & LABEL_MASK
        if not place:
            return 0
        if self.is_full(size):
            return place + label
        found = 0
        for pair in range(size):  # to the end, since where it would stop cannot be predicted
            found += (place + 2 * pair + 1) * (self.pool[place + 2 * pair] == label)
        return found

    def get(self, feature: int, label: int) -> float:
        if not self.pooled:
            return self.table.cells[feature * self.table.stride + 1 + label]  # type: ignore[no-any-return]
        if self.table.cells[2 * feature + 1] == label:
            return self.table.cells[2 * feature]  # type: ignore[no-any-return]
        place = self._place_of(feature, label)
        return self.pool[place] if place else 0.0

    def add(self, feature: int, label: int, change: float) -> int:
        """Add to a count. Returns 1 if the feature had none before and has now."""
        if change <= 0:
            return 0
        row = feature * self.table.stride
        before = self.table.cells[row]
        self.table.cells[row] = before + change
        if not self.pooled:
            self.table.cells[row + 1 + label] += change
        elif before <= 0 or self.table.cells[row + 1] == label:
            self.table.cells[row + 1] = label
        elif place := self._place_of(feature, label):
            self.table.cells[row + 1] += self.pool[place] <= 0  # a full list stays one
            self.pool[place] += change
        elif self._has_room(cell := int(self.table.cells[row + 1])):
            place = (cell >> LABEL_BITS) + 2 * (cell & LABEL_MASK)
            self.pool[place], self.pool[place + 1] = label, change
            self.table.cells[row + 1] += 1
        else:
            self.table.cells[row] = before
            self.replace(feature, self.merge(self.unpack(feature), label, change))
        return before <= 0  # type: ignore[no-any-return]

    def shift(self, feature: int, label: int, change: float) -> float:
        """Lower a count, to no less than 0, or put that back. Returns the change that was made.

        The row keeps its form. If the change is to stay, `replace` the row by what it unpacks to.
        """
        row = feature * self.table.stride
        if not self.pooled:
            change = max(change, -self.table.cells[row + 1 + label])
            self.table.cells[row + 1 + label] += change
        elif place := self._place_of(feature, label):
            change = max(change, -self.pool[place])
            self.pool[place] += change
        else:
            change = max(change, -self.table.cells[row]) * (self.table.cells[row + 1] == label)
        self.table.cells[row] += change
        return change

    def _has_room(self, cell: int) -> bool:
        """Whether it is of a short list that one more pair leaves in its class."""
        size = cell & LABEL_MASK
        return cell > LABEL_MASK and size & (size - 1) != 0 and not self.is_full(size + 1)

    def add_each(self, vector: Vector, label: int, change: float) -> int:
        """`add` a positive `change` for each of a vector's ids."""
        table, fresh, left = self.table, 0, 0
        if not self.pooled:
            for i in range(vector.size):
                row = vector.ids[i] * table.stride
                fresh += table.cells[row] <= 0
                table.cells[row] += change
                table.cells[row + 1 + label] += change
            return fresh
        # First the features that need no list, while the lists are fetched. Which form of row
        # comes next cannot be predicted, so each has a loop without branches.
        full = 0
        for i in range(vector.size):
            row = 2 * vector.ids[i]
            total = table.cells[row]
            cell = int(table.cells[row + 1])
            alone = (total <= 0) | (cell == label)
            is_full = self.is_full(cell & LABEL_MASK) & (cell > LABEL_MASK)
            table.cells[row] = total + change * (alone | is_full)
            table.cells[row + 1] = cell + (label - cell) * alone
            fresh += total <= 0
            vector.spare[left] = vector.hashes[full] = vector.ids[i]
            left += 1 - (alone | is_full)
            full += is_full
            self._prefetch(cell, label)
        for i in range(full):
            row = 2 * vector.hashes[i]
            cell = int(table.cells[row + 1])
            place = (cell >> LABEL_BITS) + label
            table.cells[row + 1] = cell + (self.pool[place] <= 0)
            self.pool[place] += change
        for i in range(left):
            self.add(vector.spare[i], label, change)
        return fresh

    def _prefetch(self, cell: int, label: int) -> None:
        """The part of a list where a label's count may be."""
        place, size = cell >> LABEL_BITS, (cell & LABEL_MASK) * (cell > LABEL_MASK)
        full = self.is_full(size)
        machine.prefetch_double(self.pool, place + label * full)
        machine.prefetch_double(self.pool, place + label * full + 2 * size * (1 - full))

    def prefetch_lists(self, vector: Vector, start: int, stop: int) -> int:
        """The start, middle and end of the lists of a range of `vector`. Returns `stop`."""
        for i in range(start, stop):
            cell = int(self.table.cells[2 * vector.ids[i] + 1])
            place, size = cell >> LABEL_BITS, (cell & LABEL_MASK) * (cell > LABEL_MASK)
            size = 2 * size + (self.width - 2 * size) * self.is_full(size)
            machine.prefetch_double(self.pool, place)
            machine.prefetch_double(self.pool, place + (size >> 1))
            machine.prefetch_double(self.pool, place + size - 1)
        return stop

    def add_counts(self, ids: Buffer, counts: Buffer, size: int, label: int) -> None:
        for i in range(size):
            self.add(ids[i], label, counts[i])

    def replace(self, feature: int, count: int) -> None:
        """Free a feature's list, and `pack` its new counts."""
        cell = 0
        if self.pooled:
            cell = int(self.table.cells[2 * feature + 1])
        place = cell >> LABEL_BITS
        if place:
            kind = self._class_of(cell & LABEL_MASK)
            self.pool[place] = self.free[kind]
            self.free[kind] = place
            self.vocabulary.extra_bytes -= 8 * self._cells_of(kind)
        self.pack(feature, count)

    def merge(self, size: int, label: int, change: float) -> int:
        """Add to one of the `size` counts that are unpacked. Returns how many there are now."""
        for at in range(size):
            if self.labels[at] == label:
                self.counts[at] += change
                return size
        self.labels[size], self.counts[size] = label, change
        return size + 1

    def unpack(self, feature: int) -> int:
        """Returns how many labels have had the feature."""
        row = feature * self.table.stride
        if not self.pooled:
            return self._unpack_full(self.table.cells, row + 1)
        cell = int(self.table.cells[row + 1])
        place, size = cell >> LABEL_BITS, cell & LABEL_MASK
        if not place:
            self.labels[0], self.counts[0] = size, self.table.cells[row]
            return 1 if self.counts[0] else 0
        if self.is_full(size):
            return self._unpack_full(self.pool, place)
        for at in range(size):
            label = int(self.pool[place + 2 * at])
            self.labels[at] = label
            self.counts[at] = self.pool[place + 2 * at + 1]
        return size

    def _unpack_full(self, cells: Buffer, start: int) -> int:
        size = 0
        for c in range(self.width):
            self.labels[size], self.counts[size] = c, cells[start + c]
            size += cells[start + c] != 0
        return size

    def pack(self, feature: int, count: int) -> None:
        """Write a feature's counts and total. Any list that it had is the caller's to free."""
        row, size, total = feature * self.table.stride, 0, 0.0
        for at in range(count):
            self.labels[size], self.counts[size] = self.labels[at], self.counts[at]
            total += self.counts[at]
            size += self.counts[at] != 0
        self.table.cells[row] = total
        if not self.pooled:
            self._pack_full(self.table.cells, row + 1, size)
        elif size < 2:
            self.table.cells[row + 1] = self.labels[0] if size else 0
        else:
            place = self._allocate(self._class_of(size))
            self.table.cells[row + 1] = place << LABEL_BITS | size
            if self.is_full(size):
                self._pack_full(self.pool, place, size)
                return
            for at in range(size):
                self.pool[place + 2 * at] = self.labels[at]
                self.pool[place + 2 * at + 1] = self.counts[at]

    def _pack_full(self, cells: Buffer, start: int, size: int) -> None:
        for c in range(self.width):
            cells[start + c] = 0
        for at in range(size):
            cells[start + self.labels[at]] = self.counts[at]

    def _allocate(self, kind: int) -> int:
        cells = self._cells_of(kind)
        self.vocabulary.extra_bytes += 8 * cells
        place: int = self.free[kind]
        if place:
            following = int(self.pool[place])
            self.free[kind] = following
            return place
        if self.used + cells > len(self.pool):
            # Unwritten pages are free, so once it is large the pool moves for the last time.
            room = max(self.vocabulary.max_bytes // 8 if self.used > 1 << 16 else 0, 4 * self.used)
            self.pool = resized(
                self.pool, min(room, 256 * self.used) + cells, min(self.used, len(self.pool))
            )
        self.used += cells
        return self.used - cells

    def rebuild(self, label_count: int, dropped: int) -> None:
        """Lay all rows out afresh, without the label `dropped` unless that is -1."""
        table = self.table
        old = CountRows(self.vocabulary, Table(table.width), len(self.labels))
        old.table.cells, old.pool = table.cells, self.pool
        old.pooled, old.width, old.longest_short = self.pooled, self.width, self.longest_short
        self._start(label_count)
        self.vocabulary.extra_bytes = 0
        stride = 2 if self.pooled else 1 + label_count
        if stride != table.stride:
            table.width = table.stride = stride
            table.reserve(table.capacity, 0)
            self.vocabulary.measure()
        for feature in range(self.vocabulary.size):
            size = old.unpack(feature)
            for at in range(size):
                label = old.labels[at]
                self.labels[at] = label - (0 <= dropped < label)
                self.counts[at] = old.counts[at] * (label != dropped)
            self.pack(feature, size)
            if feature & buffers.YIELD_MASK == buffers.YIELD_MASK:
                yield_gil()
