"""Excel's xlsx workbooks."""

import re
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain, islice
from typing import IO, Any

from streamtext.errors import SourceError, StreamtextError, needs_extra
from streamtext.records import decoding
from streamtext.records.files.problems import FieldsNotFound
from streamtext.records.files.tables import TOP, TableReader
from streamtext.records.messages import Messages

MAX_WORKBOOK = 1 << 30
"""The most bytes in a workbook, unpacked. Its strings are all held in memory."""
_MAX_RATIO = 100  # real sheets pack about tenfold
_SMALL = 1 << 25
_ROWS = 1000
_ESCAPES = re.compile(r"(?:_x[0-9A-Fa-f]{4}_)+")  # how the format spells control characters


def read(pieces: Iterator[bytes], table: TableReader) -> Iterator[Messages]:
    with needs_extra("xlsx"):
        import openpyxl

    with tempfile.TemporaryFile() as file:  # a zip file is read from its end, which a pipe is not
        for piece in pieces:
            file.write(piece)
            _require_size(file.tell(), MAX_WORKBOOK, table.name)
        with _reading(table.name):
            _require_modest(file, table.name)
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        with closing(book):
            with _reading(table.name):
                rows, line = _body(book, table)
            while True:
                with _reading(table.name):
                    part = list(islice(rows, _ROWS))
                if not part:
                    return
                lines = list(range(line, line + len(part)))
                cells = [list(map(_unescaped, row)) for row in part]
                yield table.messages(cells, lines, partial(_content, part))
                line += len(part)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    """openpyxl warns of styles that it drops, and raises nearly anything for a damaged file."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")
            yield
    except StreamtextError:
        raise
    except Exception as error:
        raise SourceError(
            f"{name} is not an xlsx workbook, or is damaged ({type(error).__name__})"
        ) from None


def _require_modest(file: IO[bytes], name: str) -> None:
    limit = min(MAX_WORKBOOK, max(_SMALL, _MAX_RATIO * file.tell()))
    with zipfile.ZipFile(file) as archive:
        _require_size(sum(member.file_size for member in archive.infolist()), limit, name)


def _require_size(size: int, limit: int, name: str) -> None:
    if size > limit:
        raise SourceError(f"{name} unpacks to over the limit of {limit >> 20} MiB; save it as CSV")


def _body(book: Any, table: TableReader) -> tuple[Iterator[list[str]], int]:
    """The rows of the one sheet that has the columns, and the number of the first."""
    wanted = table.layout.sheet
    sheets = [
        s for s in book.worksheets if wanted is None or s.title.casefold() == wanted.casefold()
    ]
    if not sheets:
        raise SourceError(f"{table.name} has no sheet {wanted!r}; it has {book.sheetnames}")
    found, seen = {}, {}
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs state them wrongly
        rows = (list(map(_text, row)) for row in sheet.iter_rows(values_only=True))
        top = list(islice(rows, TOP))
        if any(map(any, top)):
            seen[sheet.title] = top
        for at, row in enumerate(top):
            if table.begins_at(row):
                before = at + 1 if table.headed else 0
                found[sheet.title] = top[at:], chain(top[before:], rows), before + 1
                break
    if not found:
        raise _no_header(table, seen)
    if len(found) > 1:
        raise SourceError(f"{table.name} has the sheets {list(found)}; choose one with --sheet")
    [(top, body, line)] = found.values()
    table.begin(top[0])
    table.note_header(top)
    return body, line


def _no_header(table: TableReader, sheets: dict[str, list[list[str]]]) -> SourceError:
    fullest = max(sheets, key=lambda title: len(str(sheets[title])), default="")
    error = table.no_header(sheets.get(fullest, []))
    if isinstance(error, FieldsNotFound) and error.options and len(sheets) > 1:
        return FieldsNotFound(error.cause, {**error.options, "--sheet": fullest})
    return error


def _unescaped(cell: str) -> str:
    if "_x" not in cell:
        return cell
    return _ESCAPES.sub(_characters, cell).replace("\r\n", "\n").replace("\r", "\n")


def _characters(escapes: re.Match[str]) -> str:
    units = bytes.fromhex(escapes[0].replace("_x", "").replace("_", ""))
    return units.decode("utf-16-be", "replace")


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def _content(rows: list[list[str]]) -> bytes:
    return b"\n".join([decoding.encode("\t".join(row).rstrip()) for row in rows])
