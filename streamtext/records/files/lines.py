"""The formats with one record a line: JSON Lines, plain text and fastText's."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from streamtext.errors import BadRecord
from streamtext.records import decoding
from streamtext.records.files.byte_stream import split_lines, whole_lines
from streamtext.records.layout import Layout
from streamtext.records.messages import Messages, at_line, numbered

FASTTEXT_PREFIX = "__label__"


def read(pieces: Iterator[bytes], name: str, layout: Layout, form: str) -> Iterator[Messages]:
    line = 1
    for block in whole_lines(pieces):
        if block is None:
            yield numbered(name, [decoding.too_large()], [line])
            line += 1
        elif form != "text" and block.isspace():
            line += block.count(b"\n")
        else:
            messages = _Block(block, name, line, layout, form)
            yield messages
            line += len(messages.values)


class _Block(Messages):
    """Travels to another process as the one block of bytes that it was made from."""

    def __init__(self, block: bytes, name: str, line: int, layout: Layout, form: str) -> None:
        self.made_from = block, name, line, layout, form
        rows = split_lines(block)
        values: list[Any] = rows
        if form != "jsonl":
            # Text is only a guess, which one bad line at the start of a pipe must not settle.
            values = _decoded(rows, form == "text" and layout.format is None)
        if form == "fasttext":
            values = [_fasttext(text, layout.text_field, layout.label_field) for text in values]
        lines = range(line, line + len(rows))
        content = partial(block.removesuffix, b"\n")
        super().__init__(
            values, partial(at_line, name, lines), lines=lines, rows=rows, content=content
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _Block, self.made_from


def _decoded(rows: list[bytes], keep_json: bool) -> list[Any]:
    values: list[Any] = []
    for row in rows:
        end = len(row) - row.endswith(b"\n")
        values.append(
            row if keep_json and row.startswith(b'{"') else decoding.text_or_error(row[:end])
        )
    return values


def _fasttext(line: str | BadRecord, text_field: str, label_field: str) -> Any:
    if isinstance(line, BadRecord):
        return line
    if not line or line.isspace():
        return b"\n"
    first, _, text = line.partition(" ")
    label: Any = first.removeprefix(FASTTEXT_PREFIX)
    if len(label) == len(first) or FASTTEXT_PREFIX in text or not first.isprintable():
        # A label may stand anywhere in the line, and there may be several.
        words = line.split()
        labels = [w.removeprefix(FASTTEXT_PREFIX) for w in words if w.startswith(FASTTEXT_PREFIX)]
        text = " ".join([word for word in words if not word.startswith(FASTTEXT_PREFIX)])
        label = labels if len(labels) > 1 else labels[0] if labels else None
    return {text_field: text, label_field: label}
