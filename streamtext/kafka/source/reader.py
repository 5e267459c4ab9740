"""Reads a topic's examples as batches, from the positions in a model."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

from streamtext.errors import ConfigError
from streamtext.kafka import client, health, topics
from streamtext.kafka.client import Consumer, TopicPartition
from streamtext.kafka.formats import codec_for
from streamtext.kafka.messages import FetchSize, messages_of
from streamtext.kafka.settings import Cluster
from streamtext.kafka.source import offsets, topic_identity
from streamtext.records import ExampleParser, Layout
from streamtext.records.codecs import Codec
from streamtext.snapshot import Positions, Span
from streamtext.stream.batch import Batch


class Reader:
    """One connection's reading. After any error, make another from the positions."""

    def __init__(self, consumer: Consumer, layout: Layout, codec: Codec) -> None:
        self.cursors: dict[TopicPartition, offsets.Cursor] = {}
        self.ends: dict[TopicPartition, int] = {}
        """The end offsets when the reading began."""
        self.moved_at = time.monotonic()
        self.drained = False
        """Whether the last poll took all that had been fetched."""
        self.last_read = 0
        """How many of the last batch's records were not skipped."""
        self._consumer = consumer
        self._codec = codec
        self._parser = ExampleParser(layout)
        self._fetch_size = FetchSize()
        self._opening: list[Span] = []

    async def seek(self, parts: list[TopicPartition], positions: Positions) -> None:
        consumer = self._consumer
        consumer.assign(parts)
        for part in parts:
            consumer.seek(part, 0)  # or it would look for a committed offset
        saved = topic_identity.saved(positions, parts[0].topic)
        await topic_identity.verify(
            consumer, {part: saved[part] for part in parts if part in saved}
        )
        async with asyncio.timeout(client.REQUEST_TIMEOUT_S):
            earliest = await consumer.beginning_offsets(parts)
            self.ends = await consumer.end_offsets(parts)
        for part in parts:
            cursor = offsets.Cursor(positions, part.topic, part.partition, earliest[part])
            self.cursors[part] = cursor
            consumer.seek(part, min(cursor.offset, self.ends[part]))
            if not positions.ranges(cursor.source):
                # Even an empty partition gets a position, so that a later gap in it shows.
                start = cursor.offset
                self._opening.append(Span(cursor.source, start, start, [start - 1, None]))
        consumer.resume(*parts)

    def behind(self, ends: dict[TopicPartition, int]) -> int:
        return sum(max(0, end - self.cursors[part].offset) for part, end in ends.items())

    def latest_ends(self) -> dict[TopicPartition, int]:
        """As of the last fetch."""
        return {
            part: max(end, self._consumer.last_stable_offset(part) or 0)
            for part, end in self.ends.items()
        }

    def lag(self) -> int:
        """All that is unread, also what an open transaction holds back."""
        written = self._consumer.written_end
        return self.behind({part: max(end, written(part)) for part, end in self.ends.items()})

    async def poll(self, timeout_ms: int, bounded: bool = False) -> Batch | None:
        """What comes next, if anything does in time. If `bounded`, nothing past `ends`."""
        spans, self._opening = self._opening, []
        fetched = await self._consumer.getmany(
            timeout_ms=0 if spans else timeout_ms, max_records=self._fetch_size.records
        )
        self.drained = sum(map(len, fetched.values())) < self._fetch_size.records
        parts: list[TopicPartition] = []
        records: list[Any] = []
        # Transaction markers move a position with no record to show for it.
        for part in self.cursors if self.drained else fetched:
            end = await self._consumer.position(part)
            if bounded and end >= self.ends[part]:
                end = self.ends[part]
                self._consumer.pause(part)
            for span in self.cursors[part].advance(end):
                inside = _within(fetched.get(part, ()), span)
                parts += [part] * len(inside)
                records += inside
                spans.append(span._replace(mark=offsets.mark_of(inside[-1])) if inside else span)
        if not spans:
            return None
        self.moved_at = time.monotonic()
        self._fetch_size.fit(records)
        messages = await self._codec.decode(messages_of(parts, records))
        batch = self._parser.parse(messages)
        self.last_read = len(records) - batch.skipped
        return batch._replace(spans=spans, unordered=True)


def _within(records: Sequence[Any], span: Span) -> Sequence[Any]:
    if not records or span.start <= records[0].offset <= records[-1].offset < span.end:
        return records
    return [record for record in records if span.start <= record.offset < span.end]


@asynccontextmanager
async def reading(
    cluster: Cluster,
    topic: topics.Topic,
    layout: Layout,
    positions: Positions,
    partitions: Iterable[int] | None = None,
    codec: Codec | None = None,
) -> AsyncIterator[Reader]:
    for partition in offsets.partitions_read(positions, topic.name):
        if partition not in topic.partitions:
            raise offsets.replaced(topic.name, partition, "which is gone, it had a position")
    chosen = topic.partitions if partitions is None else sorted(set(partitions))
    if not chosen or not set(chosen) <= set(topic.partitions):
        raise ConfigError(
            f"{topic.name} has partitions 0 to {topic.partitions[-1]}, not {chosen or 'none'}"
        )
    async with client.open_consumer(cluster, fetch_max_bytes=4 << 20) as consumer:
        reader = Reader(consumer, layout, codec or codec_for(layout, cluster))
        await reader.seek([TopicPartition(topic.name, n) for n in chosen], positions)
        yield reader


@dataclass(frozen=True)
class TopicSource:
    """Some partitions of a topic, or all, up to the end that they have when the reading starts."""

    cluster: Cluster
    topic: str
    layout: Layout
    partitions: Sequence[int] | None = None

    def split(self, most: int) -> list[Self]:
        """Up to so many sources that share the partitions. Call it outside an event loop."""
        chosen = (
            self.partitions or asyncio.run(topics.describe(self.cluster, self.topic)).partitions
        )
        return [replace(self, partitions=chosen[n::most]) for n in range(min(most, len(chosen)))]

    async def batches(self, positions: Positions) -> AsyncIterator[Batch]:
        topic = await topics.describe(self.cluster, self.topic)
        async with reading(self.cluster, topic, self.layout, positions, self.partitions) as reader:
            while True:
                behind = reader.behind(reader.ends)
                if batch := await reader.poll(100 if behind else 0, bounded=True):
                    yield batch
                    reader.moved_at = time.monotonic()
                elif not behind:
                    break
                elif time.monotonic() - reader.moved_at > health.STALL_S:
                    raise TimeoutError
        yield Batch(caught_up=True)
