"""aiokafka's producer, for whole batches."""

import asyncio
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any, NamedTuple

from aiokafka import AIOKafkaProducer, errors
from aiokafka.partitioner import murmur2

from streamtext.errors import SourceError
from streamtext.kafka.client.connecting import running, translated
from streamtext.kafka.settings import Cluster


def partition_for(key: bytes, partitions: int) -> int:
    """Where Kafka's Java client puts a key."""
    partition: int = (murmur2(key) & 0x7FFFFFFF) % partitions
    return partition


class Refused(SourceError):
    """A topic will not take some messages, however often they are sent."""


class TooLarge(Refused):
    """A batch of so many bytes and messages is over its topic's limit."""

    def __init__(self, topic: str, size: int, count: int) -> None:
        super().__init__(f"topic {topic} refuses messages of {size:,} bytes as too large")
        self.size, self.count = size, count


class Delivered(NamedTuple):
    """How many of a partition's messages the cluster has, and the offset after the last."""

    messages: int = 0
    end: int = 0


class Producer(AIOKafkaProducer):  # type: ignore[misc]
    """Sends the batches that its `create_batch` makes."""

    def __init__(self, target: Cluster, **options: Any) -> None:
        # Idempotent, so that a retry after a lost acknowledgement does not write an example twice.
        super().__init__(acks="all", enable_idempotence=True, **options)
        self.target = target

    async def deliver(
        self, topic: str, batches: Mapping[int, list[Any]], delivered: dict[int, Delivered]
    ) -> None:
        """Send each partition's batches. After a `Refused`, `delivered` is all that is in."""
        sending = [self._send(topic, *each, delivered) for each in batches.items()]
        refusal: Refused | None = None
        with translated(self.target):
            for error in await asyncio.gather(*sending, return_exceptions=True):
                if error is not None and not isinstance(error, Refused):
                    raise error
                refusal = error or refusal
        if refusal is not None:
            raise refusal

    async def _send(
        self, topic: str, partition: int, batches: list[Any], delivered: dict[int, Delivered]
    ) -> None:
        """One at a time, so that none overtakes one that is refused."""
        for batch in batches:
            count = batch.record_count()
            try:
                # Not the producer's flush, which hides failures.
                first = await (await self.send_batch(batch, topic, partition=partition))
            except (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError):
                raise TooLarge(topic, batch.size(), count) from None
            except errors.InvalidTimestampError:
                raise Refused(
                    f"topic {topic} refuses messages for their timestamps; see its "
                    "message.timestamp.before.max.ms"
                ) from None
            except errors.UnknownError:  # aiokafka has no name for an invalid record
                raise Refused(
                    f"topic {topic} refuses messages. Is it compacted, and so in need of keys?"
                ) from None
            before = delivered.get(partition, Delivered()).messages
            delivered[partition] = Delivered(before + count, first.offset + count)


def open_producer(cluster: Cluster, **options: Any) -> AbstractAsyncContextManager[Producer]:
    return running(cluster, Producer, target=cluster, **options)
