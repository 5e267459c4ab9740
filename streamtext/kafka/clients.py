"""Starts and stops aiokafka's clients, and sorts their errors into passing and lasting ones."""

import asyncio
import logging
import ssl
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, NoReturn

from aiokafka import AIOKafkaProducer, errors
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.conn import collect_hosts, create_conn
from aiokafka.protocol.metadata import MetadataRequest

from streamtext.errors import ConfigError, SourceError
from streamtext.kafka.fetching import Consumer
from streamtext.kafka.settings import Cluster

log = logging.getLogger("streamtext")

REQUEST_TIMEOUT_S = 15.0
"""How long brokers may take over a small request before they count as not answering."""
SHUTDOWN_TIMEOUT_S = 1.0
"""How long a step of a shutdown may wait for them."""
STALL_S = 30.0
"""How long a consumer may bring nothing of what is there before it is replaced."""
METADATA_AGE_MS = 2000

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
async def _running(cluster: Cluster, kind: Any, **options: Any) -> AsyncIterator[Any]:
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
    for step in (lambda: starting, *_steps(client)):
        with suppress(Exception, asyncio.CancelledError):
            async with asyncio.timeout(SHUTDOWN_TIMEOUT_S):
                await step()


def _steps(client: Any) -> Iterator[Callable[[], Awaitable[None]]]:
    yield client.close if isinstance(client, AIOKafkaAdminClient) else client.stop
    # A stop that was cut short leaves these parts retrying for ever, and will not run twice.
    for name in ("_sender", "_fetcher", "_client", "client"):
        if (part := getattr(client, name, None)) is not None:
            yield part.close


def admin(cluster: Cluster) -> Any:
    """These three are async context managers, in which errors are `translated`."""
    return _running(cluster, AIOKafkaAdminClient, request_timeout_ms=int(REQUEST_TIMEOUT_S * 1000))


def consumer(cluster: Cluster, **options: Any) -> Any:
    safe = {
        "enable_auto_commit": False,
        "isolation_level": "read_committed",
        "auto_offset_reset": "none",
        "metadata_max_age_ms": METADATA_AGE_MS,
    }
    return _running(cluster, Consumer, **safe | options)


def producer(cluster: Cluster, **options: Any) -> Any:
    # Idempotent, so that a retry after a lost acknowledgement does not write an example twice.
    return _running(cluster, AIOKafkaProducer, acks="all", enable_idempotence=True, **options)


class Health:
    """What keeps a part of the service from working, if anything. Each cause is logged once."""

    def __init__(self, part: str) -> None:
        self.part = part
        self.cause: str | None = None
        self.stalled = False
        """The brokers answer and have more, yet the part has stopped moving."""
        self._logged: dict[str, float] = {}

    def note(self, cause: str) -> None:
        self.cause = f"{self.part} waits: {cause}"
        if time.monotonic() >= self._logged.get(cause, 0):
            self._logged[cause] = time.monotonic() + 60
            log.warning("%s", self.cause)

    def stall(self, topic: str) -> Unavailable:
        self.stalled = True
        return Unavailable(f"nothing has come from {topic} for {STALL_S:.0f} s, though it has more")

    def clear(self) -> None:
        if self.cause is not None:
            log.info("%s goes on", self.part)
        self.cause = None
        self._logged.clear()

    async def retry_forever(self, work: Callable[[], Awaitable[None]]) -> NoReturn:
        """Run `work` again whenever it ends, or finds the cluster unavailable."""
        while True:
            try:
                await work()
            except Unavailable as error:
                self.note(str(error))
                await asyncio.sleep(1)
