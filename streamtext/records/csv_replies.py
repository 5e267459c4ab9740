"""Replies as CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from typing import Any, BinaryIO

from streamtext.records import decoding
from streamtext.records.reply_rows import ReplyRows
from streamtext.records.requests import Requests

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_HARMLESS = 64  # no character after "@" in ASCII can begin a formula


def _cell(value: Any) -> Any:
    """A spreadsheet shows a cell that begins with an apostrophe as text."""
    if type(value) is not str:
        if value is None or type(value) is int or type(value) is float:
            return value
        value = decoding.encode(value).decode()
    if not value or _HARMLESS < ord(value[0]) < 128:
        return value
    return "'" + value if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value


class CsvReplies:
    """Writes answered requests to `out`, after a header."""

    def __init__(self, out: BinaryIO, rows: ReplyRows) -> None:
        self.out = out
        self.rows = rows
        self.begun = False

    def write(self, requests: Requests) -> None:
        rows = self.rows.inputs(requests)
        for at in range(len(rows)):
            rows[at] += self.rows.answer(requests, at)
        if not self.begun:
            rows.insert(0, self.rows.header(requests))
            self.begun = True
        text = io.StringIO()
        csv.writer(text).writerows([[_cell(value) for value in row] for row in rows])
        self.out.write(text.getvalue().encode(errors="replace"))
