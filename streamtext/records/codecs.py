"""The formats of Kafka values: what the parsers get to read, and how replies are written."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from streamtext.errors import BadRecord
from streamtext.records import decoding
from streamtext.records.layout import MAX_RECORD, Layout
from streamtext.records.messages import Messages
from streamtext.records.requests import Requests


class Codec:
    """One format of values. This one is JSON, whose bytes the parsers decode as they read."""

    async def decode(self, messages: Messages) -> Messages:
        """Each value becomes JSON's bytes, a dict, a text or a `BadRecord`; `rows` keeps the old.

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


class ReplyFormat:
    """One format of replies. This one is JSON. A None is a reply that the format cannot express."""

    async def encode(self, requests: Requests) -> Sequence[bytes | None]:
        return requests.replies()

    def error_reply(self, requests: Requests, named: Any, error: str) -> bytes | None:
        """What stands in for one of the encoded replies that cannot be sent."""
        return requests.error_reply(named, error)


def codec_for(layout: Layout) -> Codec:
    decoder = layout.decoder or (decoding.as_text if layout.format == "text" else None)
    return Codec() if decoder is None else FunctionCodec(decoder)
