"""Reads Protobuf by a registered schema, as its own mapping to JSON gives it."""

import base64
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

# Loads the well-known types, which schemas import without registering them.
import confluent_kafka.schema_registry.protobuf  # noqa: F401
from google.protobuf import descriptor_pool, json_format, message_factory
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from streamtext.kafka.registry.client import Registered

_OWN_NAME = "streamtext/value.proto"


def reader(registered: Registered) -> Callable[[Sequence[int], bytes], Any]:
    """It takes the indexes of a message's type within the schema, and the message."""
    pool = descriptor_pool.DescriptorPool()
    file = _add(pool, _OWN_NAME, registered.imports | {_OWN_NAME: registered.text}, set())

    @lru_cache(256)
    def class_at(*indexes: int) -> Any:
        names, types = [file.package] if file.package else [], file.message_type
        for index in indexes:
            names.append(types[index].name)
            types = types[index].nested_type
        return message_factory.GetMessageClass(pool.FindMessageTypeByName(".".join(names)))

    def value_in(indexes: Sequence[int], body: bytes) -> Any:
        return json_format.MessageToDict(
            class_at(*indexes).FromString(body),
            # Or an empty text, and a label that is an enum's first, would be missing.
            always_print_fields_with_no_presence=True,
            preserving_proto_field_name=True,
            descriptor_pool=pool,
        )

    return value_in


def _add(pool: Any, name: str, texts: dict[str, str], added: set[str]) -> Any:
    """Add a file to the pool, after those that it imports."""
    if name in texts:
        serialized = base64.b64decode(texts[name], validate=True)
    else:
        serialized = descriptor_pool.Default().FindFileByName(name).serialized_pb
    file = FileDescriptorProto.FromString(serialized)
    file.name = name
    added.add(name)
    for dependency in file.dependency:
        if dependency not in added:
            _add(pool, dependency, texts, added)
    pool.Add(file)
    return file
