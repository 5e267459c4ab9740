"""The formats with one record a line: JSON Lines, plain text and fastText's."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from streamtext.errors import BadRecord
from streamtext.records import decoding
from streamtext.records.layout import Layout
from streamtext.records.messages import Messages
from streamtext.records.streams import split_lines, whole_lines

FASTTEXT_PREFIX = "__label__"


def numbered(name: str, values: list[Any], lines: Sequence[int], **more: Any) -> Messages:
    """Records of the file `name` that begin on these lines."""
    return Messages(values, lambda index: f"{name}:{lines[index]}", lines=lines, **more)


def read(pieces: Iterator[bytes], name: str, layout: Layout, form: str) -> Iterator[Messages]:
    line = 1
    for block in whole_lines(pieces):
        if block is None:
            yield numbered(name, [decoding.too_large()], [line])
            line += 1
        elif form != "text" and block.isspace():
            line += block.count(b"\n")
        else:
            rows = split_lines(block)
            values: list[Any] = rows
            if form == "text":
                values = _decoded(block, rows)
            elif form == "fasttext":
                values = [_fasttext(text, layout) for text in _decoded(block, rows)]
            content = partial(block.removesuffix, b"\n")
            yield numbered(name, values, range(line, line + len(rows)), rows=rows, content=content)
            line += len(rows)


def _decoded(block: bytes, rows: list[bytes]) -> list[Any]:
    try:
        return block.decode().removesuffix("\n").split("\n")
    except UnicodeDecodeError:
        return [text_or_error(row.removesuffix(b"\n")) for row in rows]


def text_or_error(raw: bytes) -> str | BadRecord:
    try:
        return decoding.as_text(raw)
    except BadRecord as error:
        return error


def _fasttext(line: str | BadRecord, layout: Layout) -> Any:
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
    return {layout.text_field: text, layout.label_field: label}
