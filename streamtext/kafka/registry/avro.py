"""Reads Avro, with fastavro, as the values that JSON has."""

import json
from collections.abc import Callable
from io import BytesIO
from typing import Any

import fastavro

from streamtext.kafka.registry.client import Registered


def _without_logical_type(part: dict[str, Any]) -> dict[str, Any]:
    """A time stays the number that was sent, whatever its range. A decimal's bytes say nothing."""
    if part.get("logicalType") != "decimal":
        part.pop("logicalType", None)
    return part


def reader(registered: Registered) -> Callable[[BytesIO], Any]:
    """Raises if the schema is not valid, as the reader does if the bytes are not."""
    named: dict[str, Any] = {}
    for text in registered.imports.values():
        fastavro.parse_schema(json.loads(text, object_hook=_without_logical_type), named)
    # Only a record carries the names that it refers to. One with one field has that field's bytes.
    field = {
        "name": "value",
        "type": json.loads(registered.text, object_hook=_without_logical_type),
    }
    holder = fastavro.parse_schema({"type": "record", "name": "_Holder", "fields": [field]}, named)
    read: Callable[..., Any] = fastavro.schemaless_reader

    def value_in(body: BytesIO) -> Any:
        value = read(body, holder)["value"]
        if body.read(1):
            raise ValueError("bytes are left over")
        return value

    return value_in
