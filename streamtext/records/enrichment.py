"""Writes a request's own message back, whole, with the answer in one more field."""

from typing import Any

from streamtext.errors import BadRecord
from streamtext.records import decoding
from streamtext.records.messages import Messages


class Enricher:
    """`text_field` names the text of a message that is a text alone."""

    def __init__(self, field: str, text_field: str) -> None:
        self.field = field
        self.text_field = text_field
        self.joint = b"," + decoding.encode(field) + b":"

    def splice(self, value: Any, answer: bytes) -> bytes | None:
        """Add to a valid JSON object that has fields, but not ours. Its own bytes stay as they are.

        None unless `value` is such an object's bytes, on one line.
        """
        if type(value) is not bytes:
            return None
        raw: bytes = value.rstrip()
        if not raw.startswith(b"{") or not raw.endswith(b"}") or b"\n" in raw:
            return None
        return b"".join((raw[: len(raw) - 1], self.joint, answer, b"}"))

    def rewrite(self, messages: Messages, index: int, answer: dict[str, Any], named: Any) -> bytes:
        """For any message. One with no fields to keep gives only the answer, with its id."""
        fields = self._fields(messages, index)
        if fields is None:
            return decoding.encode({self.field: {"id": named, **answer}})
        return decoding.encode({**fields, self.field: answer})

    def _fields(self, messages: Messages, index: int) -> dict[str, Any] | None:
        if messages.header is not None and messages.rows is not None:
            row = messages.rows[index]  # its record has only the columns that were asked for
            return dict(zip(messages.header, row, strict=False)) if type(row) is list else None
        value = messages.values[index]
        if type(value) is bytes:
            try:
                value = decoding.decode_exactly(value)
            except BadRecord:
                return None
        if type(value) is str:
            return {self.text_field: value}
        return value if type(value) is dict else None
