"""A replica's membership of the consumer group that shares the requests."""

import asyncio
import hashlib
import logging
import re
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from streamtext.errors import ConfigError, StreamtextError
from streamtext.kafka import client
from streamtext.kafka.client import Consumer, TopicPartition
from streamtext.kafka.settings import Cluster
from streamtext.kafka.topics import Topic
from streamtext.models.model import Model
from streamtext.models.recipe import Recipe
from streamtext.models.settings import ADJUSTABLE

log = logging.getLogger("streamtext")

_CLIENT_NAME = re.compile("streamtext-([0-9a-f]{12})(?:-([0-9a-f]{12}))?")
SESSION_TIMEOUTS_MS = (6000, 10_000, 15_000, 30_000, 45_000, 60_000)
"""A dead replica's requests wait so long, so the least that the brokers allow is used."""


def options(session_timeout_ms: int) -> dict[str, Any]:
    return {
        # Requests that were published before the group's first start are answered too.
        "auto_offset_reset": "earliest",
        "session_timeout_ms": session_timeout_ms,
        "heartbeat_interval_ms": 500,
        "request_timeout_ms": session_timeout_ms + 30_000,  # joining may wait for a dead member
    }


async def start_at_the_end(cluster: Cluster, group: str, topic: Topic) -> None:
    """Have a new group pass over the requests that are there already.

    It commits the end offsets. With a consumer's own `latest`, an early restart would skip more.
    """
    parts = [TopicPartition(topic.name, n) for n in topic.partitions]
    async with (
        client.open_consumer(cluster, group_id=group, auto_offset_reset="latest") as consumer,
        asyncio.timeout(client.REQUEST_TIMEOUT_S),
    ):
        consumer.assign(parts)
        consumer.pause(*parts)
        if all([await consumer.committed(part) is None for part in parts]):
            await consumer.commit_unless_rebalancing(await consumer.end_offsets(parts))


def client_name(snapshot: Path, train_topic: str, model: Model) -> str:
    """streamtext-REPLICA-MODEL, by which the group's members know each other.

    REPLICA is the same after a restart, and the snapshot's lock keeps two live ones from sharing
    it. MODEL is the same for all that learn the same topic with the same settings.
    """
    default = Recipe(model.algorithm).build()
    # Only what differs from the defaults, so that a release which adds a setting changes nothing.
    chosen = {**model.features.state(), **model.settings}.items()
    usual = {**default.features.state(), **default.settings}
    settings = sorted(
        (k, float(v) if type(v) is int else v)
        for k, v in chosen
        if k not in ADJUSTABLE and v != usual.get(k)
    )
    replica = _digest(f"{socket.gethostname()}:{snapshot}")
    return f"streamtext-{replica}-{_digest(ascii((train_topic, model.algorithm, settings)))}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


async def check_members(cluster: Cluster, group: str, name: str, *, joined: bool) -> None:
    """Refuse to share requests with another model.

    Until `joined`, also leave the group for a killed run of this replica, which it would otherwise
    wait for. Static membership does as much, but then one that stops in good order is waited for.
    """
    _, replica, model = name.split("-")
    async with client.open_admin(cluster) as admin, asyncio.timeout(client.REQUEST_TIMEOUT_S):
        for member, client_id in (await admin.members(group)).items():
            other = _CLIENT_NAME.fullmatch(client_id)
            if other and other[1] == replica and not joined:
                await admin.remove_member(group, member)
            elif other and other[2] not in (None, model):
                raise ConfigError(
                    f"the group {group} has a service with another training topic or other "
                    "model settings, and each would answer only some of the requests. Give "
                    "this one its own --group and --reply-topic, or stop the other first"
                )


class Commits:
    """Commits the offsets of requests whose replies the cluster has. A lost commit repeats some.

    `settled` returns once the replies to all requests in hand are delivered.
    """

    def __init__(self, consumer: Consumer, settled: Callable[[], Awaitable[None]]) -> None:
        self.due: dict[TopicPartition, int] = {}
        self.joined = False
        self._consumer = consumer
        self._settled = settled

    async def send(self, timeout_s: float | None = None) -> None:
        assigned = self._consumer.assignment()
        if due := {part: offset for part, offset in self.due.items() if part in assigned}:
            async with asyncio.timeout(timeout_s):
                await self._consumer.commit_unless_rebalancing(due)
            self.due = dict(self.due.items() - due.items())

    async def before_rebalance(self) -> None:
        """The last moment at which this replica may commit. The group waits, so it is brief."""
        with suppress(TimeoutError):
            async with asyncio.timeout(client.SHUTDOWN_TIMEOUT_S):
                await self._settled()
        await self.last()

    def after_rebalance(self) -> None:
        self.joined = True
        self.due = {}  # another replica may have committed later offsets meanwhile

    async def last(self) -> None:
        """Never raises: a rebalance would swallow it. The next commit meets a lasting error."""
        try:
            await self.send(client.SHUTDOWN_TIMEOUT_S)
        except (StreamtextError, TimeoutError) as error:
            log.debug("the last commit failed: %r", error)
