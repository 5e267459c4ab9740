"""Replies as CSV, after the columns that the requests had."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

from streamtext.records import decoding
from streamtext.records.requests import Requests
from streamtext.text import documents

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
    """A table keeps its columns. Other input gives the id, the text and the copied fields."""

    def __init__(self, copied: Sequence[str], unsure: bool, explained: bool) -> None:
        self.copied = list(copied)
        self.answers = ["label", "probability", "known"]
        self.answers += ["unsure"] * unsure + ["explanation"] * explained + ["error"]
        self.begun = False

    def encode(self, requests: Requests) -> bytes:
        """The rows of answered requests, after the header if these are the first."""
        header, table = requests.messages.header, requests.messages.rows
        rows = [] if self.begun else [self._header(header)]
        self.begun = True
        for at in range(len(requests)):
            reply = requests.reply(at)
            if header is not None and table is not None:
                cells = table[requests.places[at]]
                row = cells[: len(header)] if type(cells) is list else [""] * len(header)
            else:
                row = [reply["id"], documents.text_of(requests.documents[at])]
                row.extend(map(reply.get, self.copied))
            if "error" not in reply:
                reply.setdefault("unsure", False)
            for name in self.answers:
                row.append(reply.get(name))
            rows.append([_cell(value) for value in row])
        out = io.StringIO()
        csv.writer(out).writerows(rows)
        return out.getvalue().encode(errors="replace")

    def _header(self, header: list[str] | None) -> list[Any]:
        names = list(header or ["id", "text", *self.copied])
        for name in self.answers:
            name = "predicted_label" if name == "label" else name
            while name.casefold() in map(str.casefold, names):
                name += "_"
            names.append(name)
        return list(map(_cell, names))
