"""CSV and TSV. A quote that breaks the rules is taken as text, and swallows no other row."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

from streamtext.errors import BadRecord, SourceError
from streamtext.records import decoding
from streamtext.records.files import suggestions
from streamtext.records.files.byte_stream import BLOCK, whole_lines
from streamtext.records.files.cells import Cells, with_doubled_quotes
from streamtext.records.files.encodings import wrong_encoding
from streamtext.records.files.tables import TOP, TableReader
from streamtext.records.layout import MAX_RECORD
from streamtext.records.messages import Messages

DELIMITERS = "\t;,|"
_QUOTED_NAMES = re.compile(r'"[^"]*"( "[^"]*")+')  # the header that R's write.table gives


def read(pieces: Iterator[bytes], table: TableReader, usual: str) -> Iterator[Messages]:
    """`usual` is the delimiter that the file's name suggests."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_RECORD))
    blocks = _lines(pieces, table)
    top: list[str] = []
    found = None
    while found is None:
        block = next(blocks, None) if len(top) < TOP else None
        if block is None:
            if decoding.is_undecoded("".join(top[:1])) or "\0" in "".join(top[:1]):
                raise wrong_encoding(table.name, table.layout)
            raise _no_header(top, table, usual)
        if isinstance(block, BadRecord):
            raise SourceError(f"{table.name}:{len(top) + 1}: {block}")
        top += block
        found = find_start(top, table, usual)
    delimiter, row, before = found
    rows = [each for each, start, _ in _top_rows(top, delimiter) if start >= before and any(each)]
    if table.headed and not table.by_number and suggestions.has_row_names(row, rows):
        row = ["", *row]
    table.begin(row)
    table.note_header(rows)
    table.note_short_rows = not table.headed
    yield from _body(
        chain([top[before:]], blocks), table, Cells(delimiter, table.width), before + 1
    )


def _lines(pieces: Iterator[bytes], table: TableReader) -> Iterator[list[str] | BadRecord]:
    for block in whole_lines(pieces):
        if block is None:
            yield decoding.too_large()
            continue
        try:
            text = block.decode()
        except UnicodeDecodeError:
            text, table.undecoded = block.decode(errors="surrogateescape"), True
        yield text.removesuffix("\n").split("\n")


def _top_rows(
    lines: list[str], delimiter: str, most: int = TOP
) -> Iterator[tuple[list[str], int, int]]:
    """The first rows, each with the number of lines before it and through it."""
    lines = lines[:most]
    if not _is_csv(lines, delimiter) and _is_csv(list(map(with_doubled_quotes, lines)), delimiter):
        lines = list(map(with_doubled_quotes, lines))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    before = 0
    for row in reader:
        yield row, before, reader.line_num
        before = reader.line_num


def _is_csv(lines: list[str], delimiter: str) -> bool:
    try:
        list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def _delimiters(lines: list[str], table: TableReader, usual: str) -> str:
    spaced = " " if lines and _QUOTED_NAMES.fullmatch(lines[0]) else ""
    return table.layout.delimiter or spaced or usual + DELIMITERS.replace(usual, "")


def find_start(
    lines: list[str], table: TableReader, usual: str
) -> tuple[str, list[str], int] | None:
    """The delimiter, the header or first row, and how many lines come before the records."""
    best: Any = None
    for delimiter in _delimiters(lines, table, usual):
        rows = [found for found in _top_rows(lines, delimiter) if any(found[0])]
        for row, before, through in rows:
            if table.begins_at(row):
                # Names give the delimiter away. Numbers do not, but rows of equal width do.
                alike = sum(len(other) == len(row) for other, _, _ in rows)
                rank = (len(row) > 1, alike if table.by_number else -before)
                if best is None or rank > best[0]:
                    best = rank, (delimiter, row, through if table.headed else before)
                break
    if best and not table.headed and any(lines[: best[1][2]]):
        return best[1][0], best[1][1], 0  # with no header, a short row is no title
    return best[1] if best else None


def _no_header(lines: list[str], table: TableReader, usual: str) -> SourceError:
    def rows(delimiter: str, most: int) -> list[list[str]]:
        return [row for row, _, _ in _top_rows(lines, delimiter, most)]

    def alike(delimiter: str) -> int:
        """How many rows it splits into the same number of cells."""
        widths = Counter(len(row) for row in rows(delimiter, TOP) if len(row) > 1)
        return max(widths.values(), default=0)

    return table.no_header(
        rows(max(_delimiters(lines, table, usual), key=alike), suggestions.SAMPLE)
    )


def _body(
    blocks: Iterator[list[str] | BadRecord], table: TableReader, cells: Cells, line: int
) -> Iterator[Messages]:
    held: list[str] = []  # from a quote that is still open
    size = tried = 0
    for block in chain(blocks, [None]):
        if isinstance(block, list):
            size += sum(map(len, block)) + len(block) if held else 0
            held += block
            if 8 * BLOCK < size < min(2 * tried, MAX_RECORD):
                continue  # trying again at every block would take quadratic time
        last = not isinstance(block, list)
        for give_up in (False, True):
            if held and (last or size > MAX_RECORD or not give_up):
                rows, lines, used = cells.split(held, line, give_up)
                if used:
                    yield table.messages(rows, lines, partial(_joined, held[:used]))
                held, line = held[used:], line + used
                size = tried = sum(map(len, held)) + len(held)
        if held and (last or size > MAX_RECORD):
            within = f" within {MAX_RECORD >> 20} MiB" if block is not None else ""
            raise SourceError(f"{table.name}:{line}: a quote opens and does not close{within}")
        if isinstance(block, BadRecord):
            yield table.messages([block], [line], bytes)
            line += 1


def _joined(lines: list[str]) -> bytes:
    return "\n".join(lines).encode(errors="surrogateescape")
