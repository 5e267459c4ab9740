"""Checks that a topic is still the one that a model's positions refer to."""

import asyncio
import math
from typing import Any

from streamtext.errors import SourceError
from streamtext.kafka.client import REQUEST_TIMEOUT_S, Consumer, TopicPartition
from streamtext.kafka.source import offsets
from streamtext.snapshot import Positions

Marks = dict[TopicPartition, offsets.Mark]


def saved(positions: Positions, topic: str) -> Marks:
    return {
        TopicPartition(topic, partition): mark
        for partition in offsets.partitions_read(positions, topic)
        if (mark := positions.mark(offsets.source_name(topic, partition))) is not None
    }


async def verify(consumer: Consumer, marks: Marks) -> None:
    """Read each marked record again. The consumer is assigned them, and is left paused."""
    consumer.pause(*consumer.assignment())
    if not marks:
        return
    async with asyncio.timeout(REQUEST_TIMEOUT_S):
        earliest = await consumer.beginning_offsets(list(marks))
        ends = await consumer.end_offsets(list(marks))
    pending = {}
    for part, (offset, checksum, *_) in marks.items():
        if offset >= ends[part]:
            sign = f"it had read {offset + 1:,} offsets, and now there are {ends[part]:,}"
            raise await _mismatch(consumer, marks, part, sign)
        if checksum is not None and offset >= earliest[part]:
            pending[part] = offset
            consumer.seek(part, offset)
    consumer.resume(*pending)
    async with asyncio.timeout(REQUEST_TIMEOUT_S) as timeout:
        while pending:
            for part in await _compare(consumer, pending, marks):
                del pending[part]
                consumer.pause(part)
                timeout.reschedule(asyncio.get_running_loop().time() + REQUEST_TIMEOUT_S)


async def _compare(consumer: Consumer, pending: dict[Any, int], marks: Marks) -> list[Any]:
    """The partitions that one more fetch settles."""
    for part, record in (fetched := await consumer.next_record(50)).items():
        if record is None:
            return list(fetched)  # expired this moment
        # Compaction may have removed the record; then there is nothing to compare.
        if record.offset == pending[part] and offsets.mark_of(record)[1] != marks[part][1]:
            sign = f"offset {record.offset} holds another record"
            raise await _mismatch(consumer, marks, part, sign)
    return [part for part, offset in pending.items() if await consumer.position(part) > offset]


async def _mismatch(
    consumer: Consumer, marks: Marks, part: TopicPartition, sign: str
) -> SourceError:
    """A topic that still has records as old as those that were read has only lost its tail."""
    async with asyncio.timeout(REQUEST_TIMEOUT_S):
        oldest = await consumer.offsets_for_times(dict.fromkeys(marks, 0))
    times = [first.timestamp for first in oldest.values() if first is not None]
    # Where a mark has no time, take the course that cannot count an example twice.
    read_at = max((mark[2] for mark in marks.values() if len(mark) > 2), default=math.inf)
    kept = bool(times) and min(times) <= read_at
    return (offsets.truncated if kept else offsets.replaced)(part.topic, part.partition, sign)
