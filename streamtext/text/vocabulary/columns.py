"""A vocabulary and its tables as plain lists, and back. Nothing that is read back is trusted."""

import base64
from functools import partial
from itertools import islice
from typing import Any

from streamtext.base.buffers import Buffer, resized, yield_gil, zeros
from streamtext.base.lazy_list import JsonList, LazyList, unpack
from streamtext.text.features import LONGEST_NGRAM
from streamtext.text.vocabulary.json_items import JsonItems
from streamtext.text.vocabulary.table import Table
from streamtext.text.vocabulary.vocabulary import Vocabulary

LARGEST = 1e60
COUNTS_AT_ONCE = 8192
_NAMES_AT_ONCE = 64  # whose slots are fetched together


def number(value: Any) -> float:
    """A count read from a snapshot."""
    if type(value) not in (int, float) or not 0 <= value <= LARGEST:
        raise ValueError(f"{str(value)[:40]!r} is not a count")
    return float(value)


def weight(value: Any) -> float:
    """A weight read from a snapshot."""
    number(abs(value))
    return float(value)


def names(
    vocabulary: Vocabulary, counted: Table | None = None, also: Table | None = None
) -> LazyList:
    """Every feature's name in id order; None where the rows of both tables start with 0."""
    return JsonList(vocabulary.size, 2048, partial(_names, vocabulary, counted, also or counted))


def _names(vocabulary: Vocabulary, one: Any, other: Any, start: int, stop: int) -> str:
    items = JsonItems()
    for row in range(start, stop):
        if one is None or one.cells[row * one.stride] or other.cells[row * other.stride]:
            items.add_sign(ord('"'))
            _write_name(vocabulary, row, items)
            items.add_sign(ord('"'))
        else:
            items.add_json("null")
        items.add_sign(ord(","))
    return items.text()


def _write_name(vocabulary: Vocabulary, feature: int, items: JsonItems) -> None:
    if (first := vocabulary.first(feature)) >= 0:
        _write_name(vocabulary, first, items)
        items.add_sign(ord(" "))
        _write_name(vocabulary, vocabulary.second(feature), items)
    else:
        vocabulary.spelling.write(vocabulary.keys[feature], items)


def read_names(vocabulary: Vocabulary, names: Any) -> Buffer:
    """Add the named features. Returns the id of each in turn, and -1 for None."""
    ids, count, names = zeros("i", 1024), 0, iter(names)
    while some := list(islice(names, _NAMES_AT_ONCE)):
        if count + len(some) > len(ids):
            ids = resized(ids, 4 * count, count)
        vocabulary.find_names([name if _is_name(name) else "" for name in some], True)
        for i in range(len(some)):
            ids[count] = vocabulary.named.ids[i]
            if ids[count] < 0 and some[i] is not None:
                raise ValueError(f"feature {count} has no valid name")
            count += 1
        if count & 2047 == 0:
            yield_gil()
    return memoryview(ids)[:count]


def _is_name(name: Any) -> bool:
    return type(name) is str and (len(name) < 32 or name.count(" ") < LONGEST_NGRAM)


def counts(table: Table, column: int, rows: int) -> LazyList:
    """A column in id order. A negative number stands for a run of so many zeros."""
    return JsonList(rows, COUNTS_AT_ONCE, partial(_counts, table, column))


def _counts(table: Table, column: int, start: int, stop: int) -> str:
    items = JsonItems()
    for row in range(start, stop):
        if value := table.cells[row * table.stride + column]:
            items.add_count(row - start, value)
    return items.end_column(stop - start)


def add_counts(table: Table, column: int, ids: Buffer, count: int, items: Any) -> None:
    """Add a column that `counts` wrote to the rows of the `count` features in `ids`."""
    features, values, size = read_counts(ids, count, items)
    for i in range(size):
        table.cells[features[i] * table.stride + column] += values[i]


def read_counts(ids: Buffer, count: int, items: Any) -> tuple[Buffer, Buffer, int]:
    """The features that a column has counts for, the counts, and how many there are."""
    features = ids if count else zeros("i", 0)
    found, values = zeros("i", count), zeros("d", count)
    row = size = 0
    for item in items:
        value = item
        if -count <= value <= -1:
            skip = int(-value)
            row += skip
        elif 0 <= value <= LARGEST and row < count and features[row] >= 0:
            found[size], values[size] = features[row], value
            row += 1
            size += 1
        else:
            raise ValueError(f"the count of feature {row} is out of range")
    if row != count:
        raise ValueError(f"a column has {row} counts for {count} features")
    return found, values, size


def packed_rows(table: Table, rows: int) -> LazyList:
    """A table's rows as base64 strings of doubles, without its spare columns."""
    return LazyList(rows, 1 + 12_000 // (table.width + 1), partial(_packed_rows, table))


def _packed_rows(table: Table, start: int, stop: int) -> list[Any]:
    cells = zeros("d", (stop - start) * table.width)
    for row in range(start, stop):
        for column in range(table.width):
            cells[(row - start) * table.width + column] = table.cells[row * table.stride + column]
    return [base64.b64encode(memoryview(cells)).decode()]


def read_rows(table: Table, ids: Buffer, count: int, strings: Any) -> None:
    """Add what `packed_rows` wrote to the rows of the `count` features in `ids`."""
    found = unpack("d", strings)
    if len(found) != count * table.width:
        raise ValueError(f"there are {len(found)} weights for {count} features")
    if not count:
        return
    features, cells = ids, found
    for row in range(count):
        if row & 4095 == 4095:
            yield_gil()
        for column in range(table.width):
            value = cells[row * table.width + column]
            if not -LARGEST <= value <= LARGEST:
                raise ValueError(f"a weight of feature {row} is out of range")
            if features[row] >= 0:
                before = table.cells[features[row] * table.stride + column]
                value = before + value if before else value  # 0.0 + -0.0 would lose the sign
                table.cells[features[row] * table.stride + column] = value
