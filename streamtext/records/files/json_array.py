"""A JSON array, or JSON values spread over lines, read a block at a time."""

import codecs
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

from streamtext.errors import SourceError
from streamtext.records import decoding
from streamtext.records.layout import MAX_RECORD
from streamtext.records.messages import Messages

_BETWEEN = re.compile(r"[\s,]*")


class _Reader:
    """Holds the text that is not yet a whole value."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.text = ""
        self.line = 1  # on which `text` begins
        self.items = 0
        self.in_array = False
        self.problem = ""  # why `text` does not begin with a whole value

    def take(self, final: bool) -> Messages:
        """The whole values at the start of `text`, which keeps the rest."""
        text, at = self.text, 0
        values: list[Any] = []
        spans: list[tuple[int, int]] = []
        while (at := _BETWEEN.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            if text[at] == ("]" if self.in_array else "["):
                self.in_array, at = not self.in_array, at + 1
                continue
            try:
                value, end = decoding.lenient.raw_decode(text, at)
            except (ValueError, RecursionError) as error:
                self.problem = self._describe(error, at)
                break
            if end == len(text) and not final and text[-1] not in '}"':
                break  # a number may go on in the next block
            values.append(decoding.undecodable() if decoding.is_undecoded(text[at:end]) else value)
            spans.append((at, end))
            at = end
        found = _Pieces(self.name, text, spans, self.line, self.items)
        items = range(self.items + 1, self.items + 1 + len(values))
        self.text, self.line = text[at:], self.line + text.count("\n", 0, at)
        self.items += len(values)
        return Messages(values, found.origin, lines=items, content=found.content)

    def _describe(self, error: Exception, at: int) -> str:
        line = self.line + self.text.count("\n", 0, getattr(error, "pos", at))
        if isinstance(error, RecursionError):
            return f"{self.name}:{line}: {decoding.too_deep()}"
        cause = error.msg if isinstance(error, json.JSONDecodeError) else "too many digits"
        return f"{self.name}:{line}: not valid JSON: {cause}"


def read(pieces: Iterator[bytes], name: str) -> Iterator[Messages]:
    """A fault in the JSON itself ends the reading, since nothing marks where the next record is."""
    reader = _Reader(name)
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    tried = 0
    while True:
        piece = next(pieces, b"")
        reader.text += decoder.decode(piece, final=not piece)
        if piece and tried > 1 << 16 and len(reader.text) < min(2 * tried, MAX_RECORD):
            continue  # trying again at every block would take quadratic time
        messages = reader.take(final=not piece)
        if messages.values:
            yield messages
        tried = len(reader.text)
        if tried > MAX_RECORD:
            raise SourceError(f"{reader.problem}; or {decoding.too_large()}")
        if not piece:
            break
    if reader.text:
        raise SourceError(reader.problem)
    if reader.in_array:
        raise SourceError(f"{name} is cut short: its array does not close")


@dataclass
class _Pieces:
    """Where in `text`, which begins on `line` and after so many `items`, each value is."""

    name: str
    text: str
    spans: list[tuple[int, int]]
    line: int
    items: int

    @cached_property
    def lines(self) -> list[int]:
        starts = pairwise([0, *(start for start, _ in self.spans)])
        return list(accumulate(self.text.count("\n", *between) for between in starts))

    def origin(self, index: int) -> str:
        return f"{self.name}:{self.line + self.lines[index]}, item {self.items + index + 1}"

    def content(self) -> bytes:
        joined = "\n".join([self.text[start:end] for start, end in self.spans])
        return joined.encode(errors="surrogateescape")
