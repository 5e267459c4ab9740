"""Starts and stops aiokafka's clients, and sorts their errors into passing and lasting ones."""

import asyncio
import random
import ssl
from collections.abc import AsyncIterator, Awaitable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from typing import Any

from aiokafka import errors
from aiokafka.abc import AbstractTokenProvider
from aiokafka.conn import collect_hosts, create_conn
from aiokafka.protocol.metadata import MetadataRequest

from streamtext.errors import ConfigError, SourceError, StreamtextError
from streamtext.kafka.client import workarounds
from streamtext.kafka.client.racing import first_answer
from streamtext.kafka.settings import Cluster

REQUEST_TIMEOUT_S = 15.0
"""How long brokers may take over a small request before they count as not answering."""
SHUTDOWN_TIMEOUT_S = 1.0
"""How long a step of a shutdown may wait for them."""

_NEXT_ADDRESS_S = 0.25
_METADATA_AGE_MS = 1000  # how soon a client learns that a broker has been replaced
_REFUSALS = (
    errors.ClusterAuthorizationFailedError,
    errors.GroupAuthorizationFailedError,
    errors.InconsistentGroupProtocolError,
    errors.InvalidTopicError,
    errors.TopicAuthorizationFailedError,
    errors.UnsupportedCodecError,
)
_stopping: set[asyncio.Task[None]] = set()


class Unavailable(SourceError):
    """The cluster, or a topic, cannot be used just now. Trying again may work."""


class SessionTimeoutRefused(ConfigError):
    """The brokers do not allow a group's members that session timeout."""


class _NoToken(errors.KafkaConnectionError):  # type: ignore[misc]
    """Carries our own error through aiokafka, whose tasks would die of any other kind."""


class _TokenProvider(AbstractTokenProvider):  # type: ignore[misc]
    """A cluster's tokens, as the class that aiokafka asks for."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster

    async def token(self) -> str:
        try:
            return await self._cluster.tokens.get()
        except StreamtextError as error:
            raise _NoToken from error

    def extensions(self) -> dict[str, str]:
        return dict(self._cluster.oauth_extensions)


def _security(cluster: Cluster) -> dict[str, Any]:
    return {**cluster.security, "sasl_oauth_token_provider": _TokenProvider(cluster)}


@contextmanager
def translated(cluster: Cluster) -> Iterator[None]:
    """Raise aiokafka's errors as our own."""
    try:
        yield
    except _REFUSALS as error:
        raise ConfigError(f"Kafka at {cluster.brokers} refuses: {error}") from error
    except errors.InvalidSessionTimeoutError:
        raise SessionTimeoutRefused from None
    except TimeoutError:
        raise Unavailable(f"Kafka at {cluster.brokers} is not answering") from None
    except errors.KafkaError as error:
        raise Unavailable(f"Kafka at {cluster.brokers} failed: {error}") from error


async def probe(cluster: Cluster) -> str:
    """An address at which a broker answers.

    The clients' own start waits for a silent address, and hides why it failed.
    """
    causes: list[str] = []
    addresses = random.sample(cluster.addresses, len(cluster.addresses))
    if address := await first_answer(partial(_try, cluster, causes), addresses, _NEXT_ADDRESS_S):
        return address
    cause = "; ".join(sorted({cause or "no answer" for cause in causes}))
    raise Unavailable(f"cannot connect to Kafka at {cluster.brokers}: {cause}")


async def _try(cluster: Cluster, causes: list[str], address: str) -> str | None:
    try:
        if await _is_let_in(cluster, address):
            return address
        cluster.tokens.forget()  # it may have been revoked, or the broker may be stopping
        if await _is_let_in(cluster, address):
            return address
        raise ConfigError(f"{address} refuses the token; check its issuer, audience and scope")
    except ssl.SSLCertVerificationError as error:
        raise ConfigError(
            f"the certificate of {address} is not trusted: {error.verify_message}; "
            "check --tls-ca and the broker's name"
        ) from None
    except errors.SaslAuthenticationFailed:
        what = (
            "the token"
            if cluster.sasl_mechanism == "OAUTHBEARER"
            else "the username and the password"
        )
        raise ConfigError(f"{address} refuses the SASL login; check {what}") from None
    except (errors.UnsupportedSaslMechanismError, errors.IllegalSaslStateError):
        raise ConfigError(f"{address} does not offer SASL {cluster.sasl_mechanism}") from None
    except _NoToken as error:
        if isinstance(error.__cause__, ConfigError):
            raise error.__cause__ from None
        causes.append(str(error.__cause__))
    except (errors.KafkaError, ssl.SSLError, ConnectionResetError):
        causes.append(
            f"{address} hung up (is it stopping, or does it expect other TLS or SASL "
            "settings, or a client certificate?)"
        )
    except OSError as error:
        causes.append("refused" if isinstance(error, ConnectionRefusedError) else str(error))
    return None


async def _is_let_in(cluster: Cluster, address: str) -> bool:
    """aiokafka takes a token's refusal for a welcome, so that shows only at the next request."""
    ((host, port, _),) = collect_hosts([address])
    connection = await create_conn(
        host, port, client_id="streamtext", request_timeout_ms=5000, **_security(cluster)
    )
    try:
        if not (await connection.send(MetadataRequest([]))).brokers:
            raise errors.KafkaConnectionError
    except errors.KafkaError:
        if cluster.sasl_mechanism != "OAUTHBEARER":
            raise
        return False
    finally:
        connection.close()
    return True


@asynccontextmanager
async def running(cluster: Cluster, kind: Any, **options: Any) -> AsyncIterator[Any]:
    """A started client of this kind. Errors in the block are `translated`."""
    usual = {"client_id": "streamtext", "metadata_max_age_ms": _METADATA_AGE_MS}
    address = await probe(cluster) if len(cluster.addresses) > 1 else cluster.addresses[0]
    client = kind(bootstrap_servers=address, **usual | _security(cluster) | options)
    workarounds.change_connecting(client)
    starting = asyncio.create_task(client.start())
    try:
        with translated(cluster):
            try:
                async with asyncio.timeout(REQUEST_TIMEOUT_S):
                    await asyncio.shield(starting)  # cut short, it would leave a socket open
            except errors.KafkaConnectionError:
                await probe(cluster)
                raise
            yield client
    finally:
        task = asyncio.create_task(_stop(client, starting))
        _stopping.add(task)
        task.add_done_callback(_stopping.discard)
        await asyncio.wait([task])


async def _stop(client: Any, starting: Awaitable[None]) -> None:
    """With the brokers down, a client's own stop may hang, or raise CancelledError."""
    for step in (lambda: starting, *workarounds.stopping_steps(client)):
        with suppress(Exception, asyncio.CancelledError):
            async with asyncio.timeout(SHUTDOWN_TIMEOUT_S):
                await step()
