"""Kafka's records as the messages that the parsers read."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from streamtext.kafka.client import TopicPartition
from streamtext.records import Messages
from streamtext.stream.batch import TopicOrigin


def origin_of(part: TopicPartition, record: Any) -> TopicOrigin:
    return TopicOrigin(f"{part.topic}:{part.partition}", record.offset)


def order_of(parts: Sequence[TopicPartition], records: Sequence[Any], index: int) -> int:
    """A number by which every replica agrees which of two messages is the later."""
    record = records[index]
    order: int = (max(record.timestamp, 0) << 20 | parts[index].partition) << 48 | record.offset
    return order


def messages_of(parts: Sequence[TopicPartition], records: Sequence[Any]) -> Messages:
    """`parts` has each record's partition."""
    return Messages(
        [record.value for record in records],
        origin=lambda index: origin_of(parts[index], records[index]),
        key=lambda index: records[index].key,
        headers=lambda index: records[index].headers,
        order=partial(order_of, parts, records),
    )


class FetchSize:
    """How many records to take at once. Decoding is not paced, so this bounds the loop's wait."""

    _BYTES = 96 * 1024
    _MOST = 512

    def __init__(self) -> None:
        self.records = 16

    def fit(self, records: Sequence[Any]) -> None:
        if sample := records[:: len(records) // 4 + 1]:
            size = sum(len(record.value or b" ") for record in sample) / len(sample)
            self.records = max(1, min(self._MOST, 2 * self.records, int(self._BYTES / size)))
