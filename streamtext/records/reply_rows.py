"""Replies as the rows of a table, after the columns that the requests had."""

from collections.abc import Sequence
from typing import Any

from streamtext.records.requests import Requests
from streamtext.text import documents


class ReplyRows:
    """A table keeps its columns. Other input gives the id, the text and the copied fields.

    `answers` are the fields of a reply that follow them.
    """

    def __init__(self, copied: Sequence[str], answers: Sequence[str]) -> None:
        self.copied = list(copied)
        self.answers = list(answers)

    def header(self, requests: Requests) -> list[str]:
        names = list(requests.messages.header or ["id", "text", *self.copied])
        for name in self.answers:
            name = "predicted_label" if name == "label" else name
            while name.casefold() in map(str.casefold, names):
                name += "_"
            names.append(name)
        return names

    def inputs(self, requests: Requests) -> list[list[Any]]:
        """For each request, the cells before its answer."""
        header, table = requests.messages.header, requests.messages.rows
        rows = []
        for at in range(len(requests)):
            if header is not None and table is not None:
                cells = table[requests.places[at]]
                row = cells[: len(header)] if type(cells) is list else [""] * len(header)
            else:
                row = [requests.ids[at], documents.text_of(requests.documents[at])]
                if self.copied:
                    row.extend(map(requests.copies.get(at, {}).get, self.copied))
            rows.append(row)
        return rows

    def answer(self, requests: Requests, at: int) -> list[Any]:
        reply = requests.reply(at)
        if "error" not in reply:
            reply.setdefault("unsure", False)
        return [reply.get(name) for name in self.answers]
