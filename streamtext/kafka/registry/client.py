"""Confluent's client for a Schema Registry, with its errors sorted into passing and lasting."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar
from uuid import UUID

from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.error import SchemaRegistryError

from streamtext.errors import ConfigError
from streamtext.kafka.client import Unavailable
from streamtext.kafka.settings import Cluster

T = TypeVar("T")

_TIMEOUT_S = 5.0
_NOT_REGISTERED = (40401, 40402, 40403)  # a subject, a version, a schema; not a wrong path
_REFUSALS = (401, 403, 409, 422)


@dataclass(frozen=True)
class Registered:
    """A schema, with the text of each one that it refers to: by name, and after its own."""

    schema: Schema
    imports: dict[str, str]

    @property
    def kind(self) -> str:
        return self.schema.schema_type or "AVRO"

    @property
    def text(self) -> str:
        return self.schema.schema_str or ""


class Registry:
    """Its calls raise `Unavailable` while it is down, and `ConfigError` when it refuses."""

    def __init__(self, cluster: Cluster) -> None:
        self.url = cluster.schema_registry
        self._cluster = cluster
        self._client: SchemaRegistryClient | None = None
        self._failed: Callable[[SchemaRegistryClient], Any] | None = None

    async def find(self, schema_id: int | UUID) -> Registered | None:
        """None if the registry says that it has no such schema."""
        return await self._call(lambda client: _find(client, schema_id))

    async def register(self, subject: str, schema: Schema) -> int:
        return await self._call(lambda client: client.register_schema(subject, schema))

    async def recover(self) -> None:
        """Repeat the last call, if it failed."""
        if self._failed is not None:
            await self._call(self._failed)

    async def _call(self, call: Callable[[SchemaRegistryClient], T]) -> T:
        self._failed = call
        self._client = client = self._client or await asyncio.to_thread(self._connect)
        try:
            result = await asyncio.to_thread(call, client)
        except SchemaRegistryError as error:
            status = f"HTTP {error.http_status_code}"
            if error.http_status_code not in _REFUSALS:
                raise Unavailable(f"Schema Registry at {self.url} fails: {status}") from None
            hint = "check the username, the password and the rights"
            cause = hint if error.http_status_code in (401, 403) else error.error_message
            raise ConfigError(
                f"Schema Registry at {self.url} refuses ({status}): {cause}"
            ) from None
        except Exception as error:  # its HTTP library's, or an answer that is no registry's
            cause = str(error) or type(error).__name__
            raise Unavailable(f"cannot use Schema Registry at {self.url}: {cause}") from None
        self._failed = None
        return result

    def _connect(self) -> SchemaRegistryClient:
        cluster = self._cluster
        settings: dict[str, Any] = {"url": self.url, "timeout": _TIMEOUT_S, "max.retries": 0}
        if cluster.schema_registry_username:
            login = f"{cluster.schema_registry_username}:{cluster.schema_registry_password}"
            settings["basic.auth.user.info"] = login
        client = SchemaRegistryClient(settings)
        # It takes no TLS context of ours, so its own is given the same trust and leniency.
        cluster.configure_tls(client._rest_client.verify)
        return client


def _find(client: SchemaRegistryClient, schema_id: int | UUID) -> Registered | None:
    def fetch(form: str | None) -> Schema:
        # Its caches do not tell one form from another.
        client.clear_caches()  # type: ignore[no-untyped-call]
        if isinstance(schema_id, UUID):
            return client.get_schema_by_guid(str(schema_id), fmt=form)
        return client.get_schema(schema_id, fmt=form)

    try:
        schema = fetch(None)
        # Protobuf's usual form is source code, which only its compiler reads.
        form = "serialized" if schema.schema_type == "PROTOBUF" else None
        schema = fetch(form) if form else schema
        return Registered(schema, _imports(client, schema, form, {}))
    except SchemaRegistryError as error:
        if error.error_code in _NOT_REGISTERED:
            return None
        raise


def _imports(
    client: SchemaRegistryClient, schema: Schema, form: str | None, found: dict[str, str]
) -> dict[str, str]:
    for reference in schema.references or ():
        if reference.name and reference.name not in found:
            subject, version = str(reference.subject), reference.version or "latest"
            referred = client.get_version(subject, version, True, form).schema  # type: ignore[arg-type]
            _imports(client, referred, form, found)
            found[reference.name] = referred.schema_str or ""
    return found
