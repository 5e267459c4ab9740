"""aiokafka's consumer, with calls that deal with its errors."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition, errors

from streamtext.kafka.client import workarounds
from streamtext.kafka.client.connecting import running, translated
from streamtext.kafka.settings import Cluster

log = logging.getLogger("streamtext")

_SAFE = {
    "enable_auto_commit": False,
    "isolation_level": "read_committed",
    "auto_offset_reset": "none",
}


class Consumer(AIOKafkaConsumer):  # type: ignore[misc]
    """Its records have `offset`, `timestamp`, `key`, `value` and `headers`."""

    def __init__(self, source: Cluster, **options: Any) -> None:
        super().__init__(**options)
        self.source = source

    async def start(self) -> None:
        await super().start()
        workarounds.change_fetching(self)
        workarounds.quieten_commits(self)

    def join(
        self, topic: str, revoked: Callable[[], Awaitable[None]], assigned: Callable[[], None]
    ) -> None:
        """Share a topic with the group. The two are called before and after each rebalance."""
        self.subscribe([topic], listener=_Listener(revoked, assigned))

    async def commit_unless_rebalancing(self, offsets: Mapping[TopicPartition, int]) -> None:
        with translated(self.source):
            try:
                await self.commit(offsets)
            except (errors.CommitFailedError, errors.IllegalStateError):
                log.debug("a rebalance overtook a commit")

    async def ends_unless_changed(
        self, parts: Sequence[TopicPartition], partitions: int
    ) -> dict[TopicPartition, int] | None:
        """The end offsets, or None once their topic no longer has so many `partitions`."""
        asking = asyncio.create_task(self.end_offsets(list(parts)))
        try:
            while True:
                await asyncio.wait([asking], timeout=2)
                if len(self.partitions_for_topic(parts[0].topic) or ()) != partitions:
                    return None
                if asking.done():
                    ends: dict[TopicPartition, int] = asking.result()
                    return ends
        finally:
            asking.cancel()
            await asyncio.gather(asking, return_exceptions=True)

    async def positions(self) -> dict[TopicPartition, int] | None:
        """Of its partitions; None during a rebalance."""
        try:
            return {part: await self.position(part) for part in self.assignment()}
        except errors.IllegalStateError:
            return None

    def written_end(self, part: TopicPartition) -> int:
        """As of the last fetch, with what open transactions hold back; 0 if it is not known."""
        return (self.highwater(part) or 0) if part in self.assignment() else 0

    async def next_record(self, timeout_ms: int) -> dict[TopicPartition, Any]:
        """At most one record; or None for each partition whose position has expired."""
        try:
            fetched = await self.getmany(timeout_ms=timeout_ms, max_records=1)
        except errors.OffsetOutOfRangeError as error:
            return dict.fromkeys(error.args[0])
        return {part: record for part, (record,) in fetched.items()}


class _Listener(ConsumerRebalanceListener):  # type: ignore[misc]
    """Two functions, as the class that aiokafka asks for."""

    def __init__(
        self, revoked: Callable[[], Awaitable[None]], assigned: Callable[[], None]
    ) -> None:
        self._revoked, self._assigned = revoked, assigned

    async def on_partitions_revoked(self, revoked: object) -> None:
        await self._revoked()

    def on_partitions_assigned(self, assigned: object) -> None:
        self._assigned()


def open_consumer(cluster: Cluster, **options: Any) -> AbstractAsyncContextManager[Consumer]:
    return running(cluster, Consumer, source=cluster, **_SAFE | options)
