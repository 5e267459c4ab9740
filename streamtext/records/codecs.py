"""Turns the values of Kafka messages into what the parsers read: JSON's bytes, dicts or strings."""

from dataclasses import replace
from typing import Any, Protocol

from streamtext.records import decoding
from streamtext.records.layout import MAX_RECORD, Layout
from streamtext.records.messages import Messages


class Codec(Protocol):
    """One format of values. It may wait, as for a schema."""

    async def decode(self, messages: Messages) -> Messages:
        """A value that cannot be decoded becomes its `BadRecord`; `rows` keeps it as it came."""


class JsonCodec:
    """Leaves the bytes to the parsers, which decode and read each record in one pass."""

    async def decode(self, messages: Messages) -> Messages:
        return messages


class TextCodec:
    """Each value is a text in UTF-8."""

    async def decode(self, messages: Messages) -> Messages:
        return replace(messages, values=list(map(_text, messages.values)), rows=messages.values)


def _text(value: bytes | None) -> Any:
    if value is None:
        return None
    return decoding.too_large() if len(value) > MAX_RECORD else decoding.text_or_error(value)


def codec_for(layout: Layout) -> Codec:
    return TextCodec() if layout.format == "text" else JsonCodec()
