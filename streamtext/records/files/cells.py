"""Splits lines into rows of cells. The csv module sees only the lines with a quote."""

import csv
from typing import Any

from streamtext.errors import BadRecord


class _Feed:
    """Gives the csv module the lines from `at`, up to `stop`."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.at = self.stop = 0
        self.ran_out = False

    def __iter__(self) -> "_Feed":
        return self

    def __next__(self) -> str:
        if self.at >= self.stop:
            self.ran_out = True
            raise StopIteration
        self.at += 1
        return self.lines[self.at - 1] + "\n"


class Cells:
    """A splitter for a table with this delimiter and number of columns."""

    def __init__(self, delimiter: str, width: int) -> None:
        self.delimiter = delimiter
        self.width = width
        self.tabs = delimiter == "\t"  # most writers of TSV never quote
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
                row = self._quoted(at, end) or self._literal(line)
            else:
                row = self._quoted(at, len(lines))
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

    def _quoted(self, start: int, stop: int) -> list[str] | None:
        self.feed.at, self.feed.stop, self.feed.ran_out = start, stop, False
        try:
            return next(self.reader)
        except csv.Error:
            return None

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
