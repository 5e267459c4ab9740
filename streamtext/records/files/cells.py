"""Splits lines into rows of cells. The csv module sees only the lines with a quote."""

import csv
import re
from typing import Any

from streamtext.errors import BadRecord

_ESCAPE = re.compile(r'\\(["\\])')


def with_doubled_quotes(line: str) -> str:
    """The line as CSV, if it escapes quotes with a backslash, as Spark, Hive and R do."""
    return _ESCAPE.sub(_unescaped, line) if "\\" in line else line


def _unescaped(escape: re.Match[str]) -> str:
    return '""' if escape[1] == '"' else "\\"


class _Feed:
    """Gives the csv module the lines from `at`, up to `stop`."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.at = self.stop = 0
        self.ran_out = self.escaped = False

    def __iter__(self) -> "_Feed":
        return self

    def __next__(self) -> str:
        if self.at >= self.stop:
            self.ran_out = True
            raise StopIteration
        self.at += 1
        return self.line(self.at - 1) + "\n"

    def line(self, at: int) -> str:
        return with_doubled_quotes(self.lines[at]) if self.escaped else self.lines[at]


class Cells:
    """A splitter for a table with this delimiter and number of columns."""

    def __init__(self, delimiter: str, width: int) -> None:
        self.delimiter = delimiter
        self.width = width
        self.tabs = delimiter == "\t"  # most writers of TSV never quote
        self.escaped = False  # whether some row has made sense only with backslash escapes
        self.feed = _Feed()
        self.reader = csv.reader(self.feed, delimiter=delimiter, strict=True, skipinitialspace=True)

    def split(self, lines: list[str], first: int, final: bool) -> tuple[list[Any], list[int], int]:
        """The rows, the line that each begins on, and how many lines they take.

        The lines that are left begin with an open quote. `final` says that no more will come.
        """
        rows: list[Any] = []
        numbers: list[int] = []
        self.feed.lines = lines
        at = singly = 0  # the lines before `singly` are a row each
        while at < len(lines):
            line = lines[at]
            end = at + 1
            row: Any
            if '"' not in line:
                row = line.split(self.delimiter)
            elif at < singly:
                row = self._quoted(at, end, False) or self._literal(line)
            else:
                row = self._either_way(at, len(lines), final)
                end = self.feed.at
                if self.feed.ran_out and not (final and self.tabs):
                    if not final or end > at + 1:
                        break
                    row = BadRecord("a quote opens and does not close", "quote")
                elif row is None:
                    singly = max(at + 1, end - 1)  # the last line may open a sound quote
                    continue
                elif end > at + 1 and self._are_rows(lines[at:end], len(row)):
                    singly = end
                    continue
            rows.append(row)
            numbers.append(first + at)
            at = end
        return rows, numbers, at

    def _either_way(self, start: int, stop: int, final: bool) -> list[str] | None:
        """As `_quoted`. Valid CSV is read as CSV, until the file has shown that it is not."""
        row = self._quoted(start, stop, self.escaped)
        if (row is not None and len(row) == self.width) or (self.feed.ran_out and not final):
            return row
        if '\\"' not in "".join(self.feed.lines[start : self.feed.at]):
            return row
        other = self._quoted(start, stop, not self.escaped)
        if other is not None and len(other) == self.width:
            self.escaped = not self.tabs
            return other
        if self.feed.ran_out and not final:
            return None
        return self._quoted(start, stop, self.escaped)

    def _quoted(self, start: int, stop: int, escaped: bool) -> list[str] | None:
        self.feed.at, self.feed.stop, self.feed.ran_out = start, stop, False
        self.feed.escaped = escaped
        try:
            row: list[str] = next(self.reader)
        except csv.Error:
            return None
        if self.delimiter != " ":
            self._restore_spaces(row, start)
        return row

    def _restore_spaces(self, row: list[str], start: int) -> None:
        """The reader skips spaces to find a cell's quote. A cell without one keeps them."""
        text = self.feed.line(start)
        if self.feed.at > start + 1:
            text = "\n".join(map(self.feed.line, range(start, self.feed.at)))
        at = 0
        for index in range(len(row)):
            cell, begin = row[index], at
            while at < len(text) and text[at] == " ":
                at += 1
            if at < len(text) and text[at] == '"':
                at += cell.count('"') + 2
            elif at > begin:
                row[index] = text[begin:at] + cell
            at += len(cell) + 1

    def _are_rows(self, lines: list[str], cells: int) -> bool:
        """Whether two stray quotes have joined lines that are each a whole row."""
        if self.width == 1 or (cells == self.width and not self.tabs):
            return False
        for line in lines:  # noqa: SIM110, as Cython compiles no generator here
            if line and line.count(self.delimiter) + 1 != self.width:
                return False
        return True

    def _literal(self, line: str) -> list[str] | BadRecord:
        row = line.split(self.delimiter)
        if len(row) != self.width:
            return BadRecord("a quote is out of place; inside a quoted cell, double it", "quote")
        return list(map(_unquoted, row))


def _unquoted(cell: str) -> str:
    inner = cell.strip()
    return inner.strip('"') if inner.startswith('"') and inner.endswith('"') else cell
