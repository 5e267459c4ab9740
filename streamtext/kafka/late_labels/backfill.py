"""Reads back the requests that this replica should remember and does not.

The request topic is the changelog of the remembered posts. So a replica makes up for what another
answered before a rebalance, for what a kill kept from its disk, and for a lost disk.
"""

import asyncio
import time
from collections.abc import Callable, Collection
from typing import NoReturn

from streamtext.kafka import client, health, topics
from streamtext.kafka.client import Consumer, TopicPartition
from streamtext.kafka.formats import codec_for
from streamtext.kafka.health import Health
from streamtext.kafka.late_labels.storing import waiting_out_the_disk
from streamtext.kafka.messages import FetchSize, messages_of
from streamtext.kafka.settings import Cluster, Topics
from streamtext.records import Layout, RequestParser, Requests
from streamtext.remembered.posts import RememberedPosts
from streamtext.snapshot import Span

_EVERY_S = 1.0
_TURN_S = 5.0  # of reading, after which it looks again at which partitions are this replica's


def _span(part: TopicPartition, start: int, end: int) -> Span:
    return Span(f"{part.topic}:{part.partition}", start, end)


class Backfill:
    """`owned` gives this replica's partitions, or None while requests are held for examples.

    Then it reads all of them, so that there are posts to label.
    """

    def __init__(
        self,
        posts: RememberedPosts,
        layout: Layout,
        cluster: Cluster,
        names: Topics,
        owned: Callable[[], Collection[TopicPartition] | None],
    ) -> None:
        self.health = Health("remembering")
        self.complete_until = 0.0
        """A time by which the group has answered every request, and this replica has its share."""
        self._posts, self._cluster, self._names, self._owned = posts, cluster, names, owned
        self._codec, self._parser = codec_for(layout, cluster), RequestParser(layout)
        self._fetch_size = FetchSize()

    async def add_answered(self, requests: Requests, part: TopicPartition, offsets: range) -> None:
        await self._posts.add(requests, _span(part, offsets.start, offsets.stop))

    async def run(self) -> NoReturn:
        await self.health.retry_forever(self._follow)

    async def _follow(self) -> None:
        """Returns when the topic has gained partitions."""
        topic = await topics.describe_input(self._cluster, self._names, self._names.requests)
        parts = [TopicPartition(topic.name, n) for n in topic.partitions]
        goal: tuple[float, dict[TopicPartition, int]] | None = None
        async with (
            client.open_admin(self._cluster) as admin,
            client.open_consumer(self._cluster, fetch_max_wait_ms=100) as consumer,
            waiting_out_the_disk(),
        ):
            consumer.assign(parts)
            for part in parts:
                consumer.seek(part, 0)
            consumer.pause(*parts)
            while len(consumer.partitions_for_topic(topic.name) or parts) == len(parts):
                now, owned = time.time(), self._owned()
                async with asyncio.timeout(client.REQUEST_TIMEOUT_S):
                    ends = await consumer.end_offsets(parts)
                    starts = await self._window_starts(consumer, ends)
                    committed = await admin.list_consumer_group_offsets(
                        self._names.group_name, partitions=parts
                    )
                # A coordinator that is still loading lists no partition.
                passed = {p: max(committed.get(p, [-1])[0], starts[p]) for p in parts}
                passed = ends if owned is None else passed
                await self._posts.written()
                gaps = [
                    (part, gap)
                    for part in (parts if owned is None else set(owned) & set(parts))
                    for gap in self._gaps(part, starts[part], min(passed[part], ends[part]))
                ]
                deadline = time.monotonic() + _TURN_S
                whole = all([await self._read(consumer, *gap, deadline) for gap in gaps])
                self.health.clear()
                goal = goal or (now, ends)
                # A transaction's marker may end a partition, and is never committed.
                if whole and all(passed[part] + 1 >= end for part, end in goal[1].items()):
                    self.complete_until, goal = goal[0], None
                await asyncio.sleep(_EVERY_S if whole else 0)

    async def _window_starts(
        self, consumer: Consumer, ends: dict[TopicPartition, int]
    ) -> dict[TopicPartition, int]:
        since_ms = max(0, int(1000 * (time.time() - self._posts.settings.window_s)))
        found = await consumer.offsets_for_times(dict.fromkeys(ends, since_ms))
        return {part: found[part].offset if found[part] else end for part, end in ends.items()}

    def _gaps(self, part: TopicPartition, start: int, end: int) -> list[range]:
        gaps = []
        for first, after in [*self._posts.ranges.get(_span(part, 0, 0).source, ()), (end, end)]:
            gaps.append(range(start, min(first, end)))
            start = max(start, after)
        return list(filter(None, gaps))

    async def _read(
        self, consumer: Consumer, part: TopicPartition, gap: range, deadline: float
    ) -> bool:
        """Returns whether it got to the gap's end in time."""
        start = gap.start
        consumer.seek(part, start)
        consumer.resume(part)
        while start < gap.stop and time.monotonic() < deadline:
            fetched = await consumer.getmany(timeout_ms=500, max_records=self._fetch_size.records)
            async with asyncio.timeout(health.STALL_S):
                end = min(await consumer.position(part), gap.stop)
            records = [record for record in fetched.get(part, ()) if record.offset < end]
            self._fetch_size.fit(records)
            if end > start:
                messages = await self._codec.decode(messages_of([part] * len(records), records))
                moment = max((record.timestamp for record in records), default=0) / 1000
                requests = self._parser.parse(messages)
                await self._posts.add_earlier(requests, _span(part, start, end), moment)
                start = end
        consumer.pause(part)
        return start >= gap.stop
