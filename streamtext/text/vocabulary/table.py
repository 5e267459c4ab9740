"""Numbers by feature id: one row each, so that a feature's values share a cache line."""

from streamtext.base import buffers, machine
from streamtext.base.buffers import Buffer, resized, yield_gil, zeros
from streamtext.text.vocabulary.vector import Vector

BLOCK = 4  # kernels take so many labels at once in registers, and may overshoot a row's end
_PAGE = 512
_PREFETCHED_COLUMNS = 80


class Table:
    """Its vocabulary keeps it as long as there are features. Cells out of use are zero."""

    def __init__(self, width: int) -> None:
        self.width = self.stride = width
        self.capacity = 0
        self.cells = zeros("d", 0)

    def reserve(self, capacity: int, rows: int) -> None:
        self.cells = resized(self.cells, capacity * self.stride + BLOCK, rows * self.stride)
        self.capacity = capacity

    def prepare(self, start: int, stop: int) -> None:
        """Write to unused rows: a fresh page that is read first costs two faults, not one."""
        at = start * self.stride
        while at < stop * self.stride:
            self.cells[at] = 0
            at += max(self.stride, _PAGE)

    def prefetch(self, vector: Vector, start: int) -> None:
        """The rows of a vector's ids from `start` on."""
        # Kernels read past a short row's end, and a row may start anywhere in a cache line.
        last = min(max(self.width, 4), _PREFETCHED_COLUMNS) - 1 if self.stride > 2 else 0
        for i in range(start, vector.size):
            machine.prefetch_double(self.cells, vector.ids[i] * self.stride)
            machine.prefetch_double(self.cells, vector.ids[i] * self.stride + last)
        for column in range(8, last, 8):
            for i in range(start, vector.size):
                machine.prefetch_double(self.cells, vector.ids[i] * self.stride + column)

    def stride_for(self, width: int) -> int:
        """Wide rows get spare columns, so that each new label does not move the whole table.

        It depends on the width alone, so a loaded model takes the memory that the saved one did.
        """
        stride = 0
        while stride < width:
            stride += 1
            stride += stride // 8 if stride > 8 else 0
        return stride

    def widen(self, width: int, rows: int) -> None:
        stride = self.stride_for(width)
        if stride != self.stride:
            cells = zeros("d", self.capacity * stride + BLOCK)
            for row in range(rows):
                for column in range(self.width):
                    cells[row * stride + column] = self.cells[row * self.stride + column]
                if row & buffers.YIELD_MASK == buffers.YIELD_MASK:
                    yield_gil()
            self.cells = cells
            self.stride = stride
        self.width = width

    def drop_column(self, column: int, rows: int) -> None:
        sources = zeros("i", self.width)
        for at in range(self.width - 1):
            sources[at] = at + (at >= column)
        self.keep_columns(sources, self.width - 1, rows)

    def keep_columns(self, sources: Buffer, width: int, rows: int) -> None:
        """Keep the first `width` columns of `sources`, which are in rising order."""
        for row in range(rows):
            start = row * self.stride
            for column in range(width):
                self.cells[start + column] = self.cells[start + sources[column]]
            for column in range(width, self.width):
                self.cells[start + column] = 0
            if row & buffers.YIELD_MASK == buffers.YIELD_MASK:
                yield_gil()
        self.width = width
        self.widen(width, rows)

    def remap(self, targets: Buffer, rows: int) -> None:
        """Move each row to its target, which is never later; -1 drops it."""
        for row in range(rows):
            target = targets[row]
            if target != row:
                for column in range(self.width):
                    value = self.cells[row * self.stride + column]
                    self.cells[row * self.stride + column] = 0
                    if target >= 0:
                        self.cells[target * self.stride + column] = value
            if row & buffers.YIELD_MASK == buffers.YIELD_MASK:
                yield_gil()
