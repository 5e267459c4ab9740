"""Writes replies as Avro, with a schema that is registered for the reply topic."""

import json
import re
from io import BytesIO
from typing import Any

import fastavro
from confluent_kafka.schema_registry import Schema
from confluent_kafka.schema_registry.serde import SchemaId

from streamtext.errors import BadRecord, ConfigError
from streamtext.kafka.registry.client import Registered
from streamtext.kafka.registry.codec import VALUE_HEADER, RegistryCodec, header_of
from streamtext.models.core.label_rule import text_of
from streamtext.records import Requests, decoding
from streamtext.records.codecs import ReplyFormat

_NAME = re.compile("[A-Za-z_][A-Za-z0-9_]*")


def _optional(name: str, kind: Any) -> dict[str, Any]:
    return {"name": name, "type": ["null", kind], "default": None}


def _record(name: str, multi: bool, *more: dict[str, Any]) -> dict[str, Any]:
    """An error has only its `error`, so every field is optional."""
    parts = [{"name": "feature", "type": "string"}, {"name": "contribution", "type": "double"}]
    contribution = {"type": "record", "name": f"{name}_contribution", "fields": parts}
    fields = [
        *more,
        _optional("label", {"type": "array", "items": "string"} if multi else "string"),
        _optional("probability", "double"),
        _optional("probabilities", {"type": "map", "values": "double"}),
        _optional("known", "long"),
        _optional("examples", "long"),
        {"name": "unsure", "type": "boolean", "default": False},
        _optional("explanation", {"type": "array", "items": contribution}),
        _optional("model", "string"),
        _optional("error", "string"),
    ]
    return {"type": "record", "name": name, "namespace": "streamtext", "fields": fields}


def _as_strings(fields: dict[str, Any]) -> dict[str, Any]:
    """An Avro field has one type, and its strings are strictly UTF-8."""
    if (label := fields.get("label")) is not None:
        fields["label"] = list(map(_string, label)) if type(label) is list else _string(label)
    if "probabilities" in fields:
        fields["probabilities"] = {_string(k): v for k, v in fields["probabilities"].items()}
    for name in fields.keys() & ("id", "error"):
        value = fields[name]
        fields[name] = _string(value if type(value) is str else decoding.encode(value).decode())
    for each in fields.get("explanation", ()):
        each["feature"] = _string(each["feature"])
    return fields


def _string(value: Any) -> str:
    return text_of(value).encode(errors="replace").decode()


def _written(start: bytes, schema: Any, fields: dict[str, Any]) -> bytes:
    out = BytesIO()
    out.write(start)
    fastavro.schemaless_writer(out, schema, fields)
    return out.getvalue()


class AvroReplies(ReplyFormat):
    """Each reply is a `streamtext.Reply`. `multi` is whether the model gives lists of labels."""

    def __init__(self, codec: RegistryCodec, topic: str, multi: bool) -> None:
        self._registry = codec.registry
        self._subject = f"{topic}-value"
        self._schema = _record("Reply", multi, {"name": "id", "type": "string"})
        self._parsed = fastavro.parse_schema(self._schema)
        self._prefix = b""

    async def encode(self, requests: Requests) -> list[bytes | None]:
        if not self._prefix:
            schema_id = await self._registry.register(
                self._subject, Schema(json.dumps(self._schema))
            )
            self._prefix = SchemaId("AVRO", schema_id).id_to_bytes()
        return [self._reply(requests, at) for at in range(len(requests))]

    def _reply(self, requests: Requests, at: int) -> bytes | None:
        try:
            return _written(self._prefix, self._parsed, _as_strings(requests.reply(at)))
        except BadRecord as error:  # its id cannot be written
            requests.errors[at] = error
            return self.error_reply(
                requests, requests.messages.origin(requests.places[at]), str(error)
            )

    def error_reply(self, requests: Requests, named: Any, error: str) -> bytes | None:
        return _written(self._prefix, self._parsed, _as_strings({"id": named, "error": error}))


class EnrichedAvro(ReplyFormat):
    """Each reply has its request's schema with one more field.

    A record's bytes are its fields' in turn, so the request's stay as they are.
    """

    def __init__(self, codec: RegistryCodec, topic: str, multi: bool, field: str) -> None:
        if not _NAME.fullmatch(field):
            raise ConfigError(f"{field!r} cannot be an Avro field; use letters, digits and _")
        self._codec = codec
        self._subject = f"{topic}-value"
        self._field = _optional(field, _record(f"Answer_{field}", multi))
        holder = {"type": "record", "name": "Holder", "fields": [self._field]}
        self._parsed = fastavro.parse_schema(holder)
        self._prefixes: dict[Schema, bytes] = {}

    async def encode(self, requests: Requests) -> list[bytes | None]:
        messages = requests.messages
        assert messages.rows is not None
        replies: list[bytes | None] = []
        last, prefix = None, b""
        for at, index in enumerate(requests.places):
            if type(messages.values[index]) is not dict:  # it has no schema to add to
                requests.errors.setdefault(at, BadRecord("the value is no Avro record", "schema"))
                replies.append(None)
                continue
            header = header_of(messages, index, VALUE_HEADER)
            known, body = self._codec.locate(messages.rows[index], header)
            if known is not last:
                last, prefix = known, await self._prefix_for(known.registered)
            answer = {self._field["name"]: _as_strings(requests.fill(at, {}))}
            replies.append(_written(prefix + body.read(), self._parsed, answer))
        return replies

    async def _prefix_for(self, registered: Registered) -> bytes:
        if registered.schema not in self._prefixes:
            record, name = json.loads(registered.text), self._field["name"]
            fields = record.get("fields") if type(record) is dict else None
            if fields is None or any(field["name"] == name for field in fields):
                raise ConfigError(
                    f"a request's schema is no record, or has a field {name!r} already; "
                    "enrich under another name, or as JSON"
                )
            text = json.dumps(record | {"fields": [*fields, self._field]})
            schema = Schema(text, "AVRO", registered.schema.references)
            schema_id = await self._codec.registry.register(self._subject, schema)
            self._prefixes[registered.schema] = SchemaId("AVRO", schema_id).id_to_bytes()
        return self._prefixes[registered.schema]

    def error_reply(self, requests: Requests, named: Any, error: str) -> bytes | None:
        return None
