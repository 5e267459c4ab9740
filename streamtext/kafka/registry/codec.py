"""Decodes the values and keys that carry a schema's id, before them or in a header."""

import struct
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from io import BytesIO
from typing import Any, NamedTuple
from uuid import UUID

from confluent_kafka.schema_registry.serde import SchemaId
from confluent_kafka.serialization import SerializationError

from streamtext.errors import BadRecord
from streamtext.kafka.registry import avro, protobuf
from streamtext.kafka.registry.client import Registered, Registry
from streamtext.records import Layout, Messages, decoding
from streamtext.records.codecs import Codec
from streamtext.records.layout import MAX_RECORD

VALUE_HEADER, KEY_HEADER = "__value_schema_id", "__key_schema_id"
_PREFIXES = (b"\0", b"\1")  # of an id, and of a GUID. No JSON begins so.
_MOST_SCHEMAS = 1000


class Known(NamedTuple):
    """A schema, and what reads its values."""

    registered: Registered
    kind: str
    read: Callable[..., Any]


class _NotFetched(Exception):
    """Its argument is the id of a schema that must first be looked up."""


def header_of(messages: Messages, index: int, name: str) -> bytes | None:
    headers = messages.headers(index)
    return dict(headers).get(name) if headers else None


def _split(raw: bytes, header: bytes | None, kind: str) -> tuple[SchemaId, BytesIO]:
    schema_id, body = SchemaId(kind), BytesIO(raw)
    try:
        schema_id.from_bytes(body if header is None else BytesIO(header))
    except (SerializationError, EOFError, ValueError, struct.error):
        raise BadRecord("the schema's id is cut short or malformed", "schema") from None
    return schema_id, body


class RegistryCodec(Codec):
    """Values with no schema's id are read as they would be without a registry."""

    def __init__(self, registry: Registry, layout: Layout) -> None:
        self.registry = registry
        self._is_text = layout.format == "text"
        self._avro_only = layout.reply_format == "avro" and layout.enrich is not None
        # Other keys are left alone: a number's bytes may look like a schema's id.
        self._reads_keys = any(name.partition(".")[0] == "@key" for name in layout.fields)
        self._schemas: dict[int | UUID, Known | BadRecord] = {}

    async def recover(self) -> None:
        await self.registry.recover()

    async def decode(self, messages: Messages) -> Messages:
        # An id that was unknown may have been registered since.
        kept = self._schemas if len(self._schemas) < _MOST_SCHEMAS else {}
        self._schemas = {key: each for key, each in kept.items() if isinstance(each, Known)}
        values = await self._each(messages, self._value)
        decoded = replace(messages, values=values, rows=messages.values)
        if self._reads_keys:
            decoded.key = partial(_key_or_raise, await self._each(messages, self._key))
        return decoded

    async def _each(self, messages: Messages, read: Callable[[Messages, int], Any]) -> list[Any]:
        results: list[Any] = []
        while len(results) < len(messages.values):
            try:
                for index in range(len(results), len(messages.values)):
                    results.append(read(messages, index))
            except BadRecord as error:
                results.append(error)
            except _NotFetched as missing:
                self._schemas[missing.args[0]] = await self._fetch(missing.args[0])
        return results

    async def _fetch(self, schema_id: int | UUID) -> Known | BadRecord:
        registered = await self.registry.find(schema_id)
        if registered is None:
            return BadRecord(f"the registry has no schema {schema_id}", "schema")
        try:
            return Known(registered, registered.kind, _READERS[registered.kind](registered))
        except Exception as error:  # each library has many kinds
            return BadRecord(f"schema {schema_id} cannot be used: {error!r:.200}", "schema")

    def _value(self, messages: Messages, index: int) -> Any:
        raw, header = messages.values[index], header_of(messages, index, VALUE_HEADER)
        if raw is None:
            return None
        if len(raw) > MAX_RECORD:
            raise decoding.too_large()
        framed = header is not None or raw.startswith(_PREFIXES)
        if self._avro_only and not (framed and self.locate(raw, header)[0].kind == "AVRO"):
            raise BadRecord("the value is not Avro, so it cannot be enriched as Avro", "schema")
        if framed:
            return self._read(raw, header)
        return decoding.as_text(raw) if self._is_text else raw

    def _key(self, messages: Messages, index: int) -> bytes | None:
        """As JSON, if it has a schema."""
        raw, header = messages.key(index), header_of(messages, index, KEY_HEADER)
        if raw is None or not (header is not None or raw.startswith(_PREFIXES)):
            return raw
        key = self._read(raw, header)
        return key if key is None or type(key) is bytes else decoding.encode(key)

    def locate(self, raw: bytes, header: bytes | None) -> tuple[Known, BytesIO]:
        """The schema of a value of the batch that was last decoded, and what follows its id."""
        schema_id, body = _split(raw, header, "AVRO")
        key = schema_id.guid or schema_id.id or 0
        known = self._schemas.get(key)
        if known is None:
            raise _NotFetched(key)
        if isinstance(known, BadRecord):
            raise BadRecord(str(known), known.reason)
        return known, body

    def _read(self, raw: bytes, header: bytes | None) -> Any:
        known, body = self.locate(raw, header)
        try:
            if known.kind == "PROTOBUF":
                schema_id, body = _split(raw, header, known.kind)
                return known.read(schema_id.message_indexes, body.read())
            return known.read(body)
        except Exception:  # each library has many kinds, and their messages may quote the text
            raise BadRecord("the bytes do not fit the schema that they name", "schema") from None


def _key_or_raise(keys: list[Any], index: int) -> bytes | None:
    key: bytes | BadRecord | None = keys[index]
    if isinstance(key, BadRecord):
        raise BadRecord(f"in the key, {key}", key.reason)
    return key


_READERS: dict[str, Callable[[Registered], Callable[..., Any]]] = {
    "AVRO": avro.reader,
    "PROTOBUF": protobuf.reader,
    "JSON": lambda _: BytesIO.read,  # the parsers read JSON's bytes, and need no schema for it
}
