"""aiokafka's producer, for whole batches."""

import itertools
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any

from aiokafka import AIOKafkaProducer, errors
from aiokafka.partitioner import murmur2

from streamtext.errors import SourceError
from streamtext.kafka.client.connecting import running, translated
from streamtext.kafka.settings import Cluster


def partition_for(key: bytes, partitions: int) -> int:
    """Where Kafka's Java client puts a key."""
    partition: int = (murmur2(key) & 0x7FFFFFFF) % partitions
    return partition


class Producer(AIOKafkaProducer):  # type: ignore[misc]
    """Sends the batches that its `create_batch` makes."""

    def __init__(self, target: Cluster, **options: Any) -> None:
        # Idempotent, so that a retry after a lost acknowledgement does not write an example twice.
        super().__init__(acks="all", enable_idempotence=True, **options)
        self.target = target

    async def deliver(self, topic: str, batches: Mapping[int, list[Any]]) -> dict[int, int]:
        """Send each partition's batches. Returns the offset after each partition's last message."""
        sent = []
        with translated(self.target):
            try:
                # A batch of each partition in turn, so that one request carries them all.
                for turn in itertools.zip_longest(*batches.values()):
                    for partition, batch in zip(batches, turn, strict=True):
                        if batch is not None:
                            future = await self.send_batch(batch, topic, partition=partition)
                            sent.append((partition, batch.record_count(), future))
                # Not the producer's flush, which hides failures.
                return {part: (await future).offset + count for part, count, future in sent}
            except (errors.MessageSizeTooLargeError, errors.UnknownError) as error:
                raise SourceError(
                    f"topic {topic} refuses messages: {error}. Is its size limit low, or is it "
                    "compacted, and so in need of keys?"
                ) from error
            finally:
                for *_, future in sent:
                    if not future.cancel() and not future.cancelled():
                        future.exception()  # else asyncio logs each one that was not awaited


def open_producer(cluster: Cluster, **options: Any) -> AbstractAsyncContextManager[Producer]:
    return running(cluster, Producer, target=cluster, **options)
