"""Tells a topic whose messages are all of another shape from one that has some bad records."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any

from streamtext.errors import SourceError
from streamtext.kafka import client
from streamtext.kafka.client import Consumer, TopicPartition
from streamtext.kafka.messages import messages_of
from streamtext.kafka.settings import Cluster
from streamtext.kafka.topics import Topic
from streamtext.records import Messages
from streamtext.records.codecs import Codec
from streamtext.stream.batch import Rejected

FEWEST_MISFITS = 10
"""Fewer are only bad records: a stray first message must not stop a service."""
_SAMPLE = 500  # from each end of each partition
_RIGHT_SHAPE = ("label", "weight", "tombstone", "option")


class FitCheck:
    """`error` says that a topic has had many misfits and nothing else, until something fits."""

    def __init__(self, topic: str, fewest: int = FEWEST_MISFITS) -> None:
        self.fitted = False
        self._topic = topic
        self._fewest = fewest
        self._misfits = 0
        self._shown: Rejected | None = None

    @property
    def error(self) -> str | None:
        if self.fitted or self._shown is None or self._misfits < self._fewest:
            return None
        return f"no record of {self._topic} fits; {self._shown.origin}: {self._shown.message}"

    def add(self, records: int, rejected: Sequence[Rejected]) -> None:
        """So many more records were read and not skipped, and these among them are bad."""
        self.fitted = self.fitted or records > len(rejected)
        for each in () if self.fitted else rejected:
            if each.reason not in _RIGHT_SHAPE:
                self._misfits += 1
                # A missing field's message lists the fields found.
                if self._shown is None or self._shown.reason != "missing" == each.reason:
                    self._shown = each


async def require_fit(
    cluster: Cluster,
    topic: Topic,
    codec: Codec,
    parse: Callable[[Messages], tuple[int, Sequence[Rejected]]],
    fewest: int = FEWEST_MISFITS,
) -> None:
    """Raise if none of a topic's oldest and newest records fits, before any is used up."""
    check = FitCheck(topic.name, fewest)
    parts = [TopicPartition(topic.name, n) for n in topic.partitions]
    options = {"max_partition_fetch_bytes": 65536, "fetch_max_wait_ms": 50}
    async with client.open_consumer(cluster, **options) as consumer:
        consumer.assign(parts)
        for part in parts:
            consumer.seek(part, 0)
        consumer.pause(*parts)
        async with asyncio.timeout(client.REQUEST_TIMEOUT_S):
            starts, ends = (
                await consumer.beginning_offsets(parts),
                await consumer.end_offsets(parts),
            )
        for part in parts:
            held = range(starts[part], ends[part])
            for offsets in filter(None, [held[-_SAMPLE:], held[:-_SAMPLE][:_SAMPLE]]):
                records = await _read(consumer, part, offsets)
                check.add(*parse(await codec.decode(messages_of([part] * len(records), records))))
                if check.fitted:
                    return
    if check.error:
        raise SourceError(check.error)


async def _read(consumer: Consumer, part: TopicPartition, offsets: range) -> list[Any]:
    records: list[Any] = []
    consumer.seek(part, offsets.start)
    consumer.resume(part)
    async with asyncio.timeout(client.REQUEST_TIMEOUT_S):
        while await consumer.position(part) < offsets.stop:
            records += (await consumer.getmany(timeout_ms=50, max_records=_SAMPLE)).get(part, ())
    consumer.pause(part)
    return [record for record in records if record.offset in offsets]
