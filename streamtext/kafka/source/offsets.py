"""How a topic's offsets are kept among a snapshot's positions. No I/O."""

import zlib
from typing import Any

from streamtext.errors import ConfigError, SourceError
from streamtext.snapshot import Positions, Span

Mark = list[Any]
"""The offset, checksum and timestamp of the last record read; [offset, None] if there was none."""


def source_name(topic: str, partition: int) -> str:
    return f"kafka:{topic}:{partition}"


def partitions_read(positions: Positions, topic: str) -> list[int]:
    prefix = f"kafka:{topic}:"
    return sorted(int(name[len(prefix) :]) for name in positions if name.startswith(prefix))


def mark_of(record: Any) -> Mark:
    """Kafka shows no id of a topic, so this is what tells a re-created one from the old."""
    return [
        record.offset,
        zlib.crc32(record.value or b"", record.timestamp & 0xFFFFFFFF),
        record.timestamp,
    ]


def replaced(topic: str, partition: int, sign: str) -> SourceError:
    return SourceError(
        f"{topic} is not the topic that this model has read: in partition {partition}, {sign}. "
        "It was deleted and re-created, or this is another cluster. If it holds the model's "
        "examples again, move the snapshot away and let a new model learn them. If all of its "
        f"examples are new, run: streamtext skip --model MODEL --topic {topic} --forget"
    )


def truncated(topic: str, partition: int, sign: str) -> SourceError:
    return SourceError(
        f"{topic} has lost records that this model has read: in partition {partition}, {sign}. "
        "To keep the model and go on after what it has read, run: "
        f"streamtext skip --model MODEL --topic {topic} --truncated --brokers BROKERS"
    )


class Cursor:
    """Where a partition is being read. It steps over ranges that are learned or skipped."""

    def __init__(self, positions: Positions, topic: str, partition: int, earliest: int) -> None:
        self.topic, self.partition = topic, partition
        self.source = source_name(topic, partition)
        self._ahead = positions.ranges(self.source)
        # What had expired before the model first read the partition is no gap.
        self.offset = min([earliest, *(start for start, _ in self._ahead)])
        self._step_over()
        if self.offset < earliest:
            stop = min([earliest, *(start for start, _ in self._ahead)])
            raise SourceError(
                f"offsets {self.offset} to {stop - 1} of {topic} partition {partition} expired "
                "before this model learned them. Start from a newer snapshot or, to go on without "
                f"them, run: streamtext skip --model MODEL --topic {topic} --expired "
                "--brokers BROKERS"
            )

    def advance(self, end: int) -> list[Span]:
        """Move to `end` or beyond. Returns the spans on the way that are still to be learned."""
        spans = []
        while self.offset < end:
            stop = min(end, self._ahead[0][0]) if self._ahead else end
            spans.append(Span(self.source, self.offset, stop))
            self.offset = stop
            self._step_over()
        return spans

    def _step_over(self) -> None:
        while self._ahead and self._ahead[0][0] <= self.offset:
            self.offset = max(self.offset, self._ahead.pop(0)[1])


def skip(positions: Positions, topic: str, partition: int, first: int, last: int) -> None:
    """Have the offsets from `first` to `last` never learned."""
    if not 0 <= first <= last:
        raise ConfigError(f"{first} to {last} is not a range of offsets")
    span = Span(source_name(topic, partition), first, last + 1)
    for start, end in positions.ranges(span.source):
        if max(start, span.start) < min(end, span.end):
            raise ConfigError(
                f"offsets {max(start, first)} to {min(end - 1, last)} of {topic} partition "
                f"{partition} are already learned or skipped; go back to an earlier snapshot first"
            )
    positions.add(span)


def skip_expired(positions: Positions, topic: str, partition: int, earliest: int) -> int:
    """Give up on what is unread before `earliest`. Returns how many offsets that is."""
    ranges = positions.ranges(source_name(topic, partition)) or [(0, 0)]
    following = [*(start for start, _ in ranges[1:]), earliest]
    count = 0
    for (_, start), stop in zip(ranges, following, strict=False):
        if start < (stop := min(stop, earliest)):
            skip(positions, topic, partition, start, stop - 1)
            count += stop - start
    return count


def follow_truncation(positions: Positions, topic: str, partition: int, end: int) -> None:
    """Forget the offsets from `end` on, which the partition has lost, and its last record."""
    source = source_name(topic, partition)
    ranges = positions.ranges(source)
    positions.forget(source)
    for start, stop in ranges:
        if start <= end:
            positions.add(Span(source, start, min(stop, end), [min(stop, end) - 1, None]))
