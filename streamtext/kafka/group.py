"""A replica's membership of the consumer group that shares the requests."""

import asyncio
import hashlib
import logging
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from aiokafka import ConsumerRebalanceListener, TopicPartition, errors
from aiokafka.protocol.group import LeaveGroupRequest

from streamtext.kafka import clients
from streamtext.kafka.settings import Cluster

log = logging.getLogger("streamtext")

OPTIONS = {
    # Requests that were published before the group's first start are answered too.
    "auto_offset_reset": "earliest",
    # The least that brokers allow by default. A dead replica's requests wait this long.
    "session_timeout_ms": 6000,
    "heartbeat_interval_ms": 500,
}


def replica_name(snapshot: Path) -> str:
    """The same after a restart. The snapshot's lock keeps two live replicas from sharing it."""
    place = f"{socket.gethostname()}:{snapshot}".encode(errors="replace")
    return f"streamtext-{hashlib.sha256(place).hexdigest()[:12]}"


async def dismiss_predecessor(cluster: Cluster, group: str, name: str) -> None:
    """Leave the group for a killed run of this replica, which it would otherwise wait for.

    Static membership does as much, but then a replica that stops in good order is waited for.
    """
    async with clients.admin(cluster) as admin, asyncio.timeout(clients.PATIENCE_S):
        try:
            node = await admin.find_coordinator(group)
        except errors.GroupCoordinatorNotAvailableError:
            return  # as on a cluster that has never had a group
        for response in await admin.describe_consumer_groups([group], node):
            for member, client, *_ in response.groups[0][5]:
                if client == name:
                    await admin._send_request(LeaveGroupRequest(group, member), node)


class Commits(ConsumerRebalanceListener):  # type: ignore[misc]
    """Commits the offsets of requests whose replies the cluster has. A lost commit repeats some.

    `settled` returns once the replies to all requests in hand are delivered.
    """

    def __init__(self, consumer: Any, settled: Callable[[], Awaitable[None]]) -> None:
        self.due: dict[TopicPartition, int] = {}
        self._consumer = consumer
        self._settled = settled

    async def send(self, timeout_s: float) -> None:
        assigned = self._consumer.assignment()
        if due := {part: offset for part, offset in self.due.items() if part in assigned}:
            try:
                async with asyncio.timeout(timeout_s):
                    await self._consumer.commit(due)
            except (errors.CommitFailedError, errors.IllegalStateError):
                log.debug("a rebalance overtook a commit")
            self.due = dict(self.due.items() - due.items())

    async def on_partitions_revoked(self, revoked: object) -> None:
        """The last moment at which this replica may commit. The group waits, so it is brief."""
        with suppress(TimeoutError):
            async with asyncio.timeout(clients.PARTING_S):
                await self._settled()
        await self.last()

    def on_partitions_assigned(self, assigned: object) -> None:
        self.due = {}  # another replica may have committed later offsets meanwhile

    async def last(self) -> None:
        """Never raises: aiokafka would swallow it. The next commit meets a lasting error."""
        try:
            await self.send(clients.PARTING_S)
        except (errors.KafkaError, TimeoutError) as error:
            log.debug("the last commit failed: %r", error)
