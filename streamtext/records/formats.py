"""Tells a file's format, and hands it to that format's reader."""

from collections.abc import Iterator, Sequence

from streamtext.records import lines
from streamtext.records.layout import Layout
from streamtext.records.messages import Messages
from streamtext.records.streams import Stream, as_utf8


def read(
    stream: Stream, layout: Layout, columns: Sequence[str], labelled: bool
) -> Iterator[Messages]:
    yield from lines.read(
        as_utf8(stream.pieces(), layout, stream.name), stream.name, layout, "jsonl"
    )
