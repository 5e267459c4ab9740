"""Starts and stops aiokafka's clients, and sorts their errors into passing and lasting ones."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Awaitable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any

from aiokafka import errors
from aiokafka.conn import collect_hosts, create_conn
from aiokafka.protocol.metadata import MetadataRequest

from streamtext.errors import ConfigError, SourceError
from streamtext.kafka.client import workarounds
from streamtext.kafka.settings import Cluster

REQUEST_TIMEOUT_S = 15.0
"""How long brokers may take over a small request before they count as not answering."""
SHUTDOWN_TIMEOUT_S = 1.0
"""How long a step of a shutdown may wait for them."""

_REFUSALS = (
    errors.ClusterAuthorizationFailedError,
    errors.GroupAuthorizationFailedError,
    errors.InconsistentGroupProtocolError,
    errors.InvalidSessionTimeoutError,
    errors.InvalidTopicError,
    errors.TopicAuthorizationFailedError,
    errors.UnsupportedCodecError,
)
_stopping: set[asyncio.Task[None]] = set()


class Unavailable(SourceError):
    """The cluster, or a topic, cannot be used just now. Trying again may work."""


@contextmanager
def translated(cluster: Cluster) -> Iterator[None]:
    """Raise aiokafka's errors as our own."""
    try:
        yield
    except _REFUSALS as error:
        raise ConfigError(f"Kafka at {cluster.brokers} refuses: {error}") from error
    except TimeoutError:
        raise Unavailable(f"Kafka at {cluster.brokers} is not answering") from None
    except errors.KafkaError as error:
        raise Unavailable(f"Kafka at {cluster.brokers} failed: {error}") from error


async def probe(cluster: Cluster) -> None:
    """Log in to one broker. The clients' own start hides why it failed."""
    causes = []
    for host, port, _ in collect_hosts(cluster.addresses):
        try:
            connection = await create_conn(
                host, port, client_id="streamtext", request_timeout_ms=5000, **cluster.security
            )
            try:
                await connection.send(MetadataRequest([]))
                return
            finally:
                connection.close()
        except ssl.SSLCertVerificationError as error:
            raise ConfigError(
                f"the certificate of {host}:{port} is not trusted: {error.verify_message}; "
                "check --tls-ca and the broker's name"
            ) from None
        except errors.SaslAuthenticationFailed:
            raise ConfigError(
                f"{host}:{port} refuses the SASL login; check the username and the password"
            ) from None
        except (errors.UnsupportedSaslMechanismError, errors.IllegalSaslStateError):
            raise ConfigError(
                f"{host}:{port} does not offer SASL {cluster.sasl_mechanism}"
            ) from None
        except (errors.KafkaError, ssl.SSLError, ConnectionResetError):
            causes.append(
                f"{host}:{port} hung up (is it stopping, or does it expect other TLS or SASL "
                "settings, or a client certificate?)"
            )
        except OSError as error:
            causes.append("refused" if isinstance(error, ConnectionRefusedError) else str(error))
    cause = "; ".join(dict.fromkeys(cause or "no answer" for cause in causes))
    raise Unavailable(f"cannot connect to Kafka at {cluster.brokers}: {cause}")


@asynccontextmanager
async def running(cluster: Cluster, kind: Any, **options: Any) -> AsyncIterator[Any]:
    """A started client of this kind. Errors in the block are `translated`."""
    options = {"client_id": "streamtext", **cluster.security, **options}
    client = kind(bootstrap_servers=cluster.addresses, **options)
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
