"""A vocabulary and its tables as plain lists, and back. Nothing that is read back is trusted."""

from functools import partial
from typing import Any

from streamtext.text.buffers import Buffer, zeros
from streamtext.text.slices import Slices
from streamtext.text.table import Table
from streamtext.text.vocabulary import Vocabulary

LARGEST = 1e30
_LONGEST_NGRAM = 16


def number(value: Any) -> float:
    """A count read from a snapshot."""
    if type(value) not in (int, float) or not 0 <= value <= LARGEST:
        raise ValueError(f"{str(value)[:40]!r} is not a count")
    return float(value)


def names(vocabulary: Vocabulary, counted: Table | None = None) -> Slices:
    """Every feature's name in id order; None for those whose row in `counted` starts with 0."""
    return Slices(vocabulary.size, 2048, partial(_names, vocabulary, counted))


def _names(vocabulary: Vocabulary, table: Table | None, start: int, stop: int) -> list[Any]:
    return [
        vocabulary.name(row) if table is None or table.cells[row * table.stride] else None
        for row in range(start, stop)
    ]


def read_names(vocabulary: Vocabulary, names: Any) -> Buffer:
    """Add the named features. Returns the id of each in turn, and -1 for None."""
    listed = list(names)
    count = len(listed)
    ids = zeros("i", count)
    for i in range(count):
        name = listed[i]
        feature = -1
        if name is not None:
            if type(name) is str and (len(name) < 32 or name.count(" ") < _LONGEST_NGRAM):
                feature = vocabulary.id_of(name, True)
            if feature < 0:
                raise ValueError(f"feature {i} has no valid name")
        ids[i] = feature
    return memoryview(ids)[:count]


def counts(table: Table, column: int, rows: int) -> Slices:
    """A column in id order. A negative number stands for a run of so many zeros."""
    return Slices(rows, 8192, partial(_counts, table, column))


def _counts(table: Table, column: int, start: int, stop: int) -> list[Any]:
    items: list[Any] = []
    gap = 0
    for row in range(start, stop):
        value = table.cells[row * table.stride + column]
        if value == 0:
            gap -= 1
            continue
        if gap:
            items.append(gap)
            gap = 0
        whole = int(min(value, 1e18))
        if whole == value:
            items.append(whole)
        else:
            items.append(value)
    if gap:
        items.append(gap)
    return items


def add_counts(table: Table, column: int, ids: Buffer, count: int, items: Any) -> None:
    """Add a column that `counts` wrote to the rows of the `count` features in `ids`."""
    features = ids if count else zeros("i", 0)
    row = 0
    for item in items:
        value = item
        if -count <= value <= -1:
            skip = int(-value)
            row += skip
        elif 0 <= value <= LARGEST and row < count and features[row] >= 0:
            table.cells[features[row] * table.stride + column] += value
            row += 1
        else:
            raise ValueError(f"the count of feature {row} is out of range")
    if row != count:
        raise ValueError(f"a column has {row} counts for {count} features")
