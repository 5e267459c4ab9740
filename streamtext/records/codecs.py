"""Turns the values of Kafka messages into what the parsers read: JSON's bytes, dicts or strings."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from streamtext.errors import BadRecord
from streamtext.records import decoding
from streamtext.records.layout import MAX_RECORD, Layout
from streamtext.records.messages import Messages


class Codec:
    """One format of values. This one is JSON, whose bytes the parsers decode as they read."""

    async def decode(self, messages: Messages) -> Messages:
        """A value that cannot be decoded becomes its `BadRecord`; `rows` keeps it as it came.

        It may wait, as for a schema, and raises if it cannot tell whether a value is good.
        """
        return messages

    async def recover(self) -> None:
        """Raises for as long as whatever last made `decode` raise would do so again."""


class FunctionCodec(Codec):
    """Decodes each value that is still bytes with a function."""

    def __init__(self, decoder: Callable[[bytes], Any]) -> None:
        self._decoder = decoder

    async def decode(self, messages: Messages) -> Messages:
        values = [self._value(each) if type(each) is bytes else each for each in messages.values]
        return replace(messages, values=values, rows=messages.rows or messages.values)

    def _value(self, value: bytes) -> Any:
        if len(value) > MAX_RECORD:
            return decoding.too_large()
        try:
            return self._decoder(value)
        except BadRecord as error:
            return error
        except Exception as error:  # its message may quote the text
            return BadRecord(f"the decoder raised {type(error).__name__}", "binary")


def codec_for(layout: Layout) -> Codec:
    decoder = layout.decoder or (decoding.as_text if layout.format == "text" else None)
    return Codec() if decoder is None else FunctionCodec(decoder)
