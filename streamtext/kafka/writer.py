"""Writes to a topic in whole batches, and returns only once the cluster has all of them."""

import asyncio
import itertools
from collections.abc import Iterable, Sequence
from contextlib import AsyncExitStack
from typing import Any, Self

from aiokafka import errors
from aiokafka.partitioner import murmur2

from streamtext.errors import SourceError
from streamtext.kafka import clients, topics
from streamtext.kafka.settings import Cluster

Headers = Sequence[tuple[str, bytes | None]]
Message = tuple[bytes | None, bytes | None, Headers]
"""A key, a value and headers."""

_BATCH_BYTES = 512 * 1024
_FRAMING_BYTES = 128  # a batch's header and one record's lengths, rounded up


class OutgoingMessages:
    """Messages that are gathered to be delivered together."""

    def __init__(self, producer: Any, topic: topics.Topic) -> None:
        self.producer = producer
        self.topic = topic
        self.batches: dict[int, list[Any]] = {}

    @property
    def room(self) -> int:
        """The most bytes that one message may have."""
        return self.topic.max_bytes - _FRAMING_BYTES

    def __len__(self) -> int:
        return sum(batch.record_count() for batches in self.batches.values() for batch in batches)

    def size(self) -> int:
        return sum(batch.size() for batches in self.batches.values() for batch in batches)

    def partition_for(self, key: bytes) -> int:
        """Where Kafka's own clients put a key."""
        partition: int = (murmur2(key) & 0x7FFFFFFF) % len(self.topic.partitions)
        return partition

    def add(self, partition: int, messages: Iterable[Message]) -> list[int]:
        """Returns the indexes of the messages that are too large for the topic, and left out."""
        batches = self.batches.setdefault(partition, [])
        append = batches[-1].append if batches else None
        too_large = []
        for index, (key, value, headers) in enumerate(messages):
            headers = list(headers)
            if append and append(timestamp=None, key=key, value=value, headers=headers):
                continue
            # A batch takes any first record, and the broker would then refuse it for ever.
            size = len(key or b"") + len(value or b"")
            size += sum(len(name.encode()) + len(data or b"") + 10 for name, data in headers)
            if size > self.room:
                too_large.append(index)
                continue
            batches.append(self.producer.create_batch())
            append = batches[-1].append
            append(timestamp=None, key=key, value=value, headers=headers)
        return too_large


class Writer:
    """Connects when first used, and again after a failure. `create` is as for `describe`."""

    def __init__(
        self,
        cluster: Cluster,
        topic: str,
        create: int | None,
        compression: str | None = None,
        for_training: bool = False,
    ) -> None:
        self.cluster = cluster
        self.name = topic
        self._create, self._for_training = create, for_training
        self._compression = compression
        self._open: tuple[Any, topics.Topic] | None = None
        self._held = AsyncExitStack()
        self._opening = asyncio.Lock()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        self._open = None
        await self._held.pop_all().aclose()

    async def outgoing(self) -> OutgoingMessages:
        async with self._opening:
            if self._open is None:
                topic = await topics.describe(
                    self.cluster, self.name, self._create, self._for_training
                )
                producer = clients.producer(
                    self.cluster,
                    max_batch_size=min(_BATCH_BYTES, topic.max_bytes - _FRAMING_BYTES),
                    compression_type=self._compression,
                )
                self._open = await self._held.enter_async_context(producer), topic
            return OutgoingMessages(*self._open)

    async def deliver(
        self, outgoing: OutgoingMessages, timeout_s: float = clients.REQUEST_TIMEOUT_S
    ) -> dict[int, int]:
        """Returns the offset after each partition's last message. On an error, some may be in."""
        try:
            with clients.translated(self.cluster):
                async with asyncio.timeout(timeout_s):
                    return await self._send(outgoing)
        except Exception:
            # A failed batch has used up sequence numbers, so its producer is of no more use.
            if self._open is not None and self._open[0] is outgoing.producer:
                await self.close()
            raise

    async def _send(self, outgoing: OutgoingMessages) -> dict[int, int]:
        sent = []
        ends = {}
        try:
            # A batch of each partition in turn, so that one request carries them all.
            for turn in itertools.zip_longest(*outgoing.batches.values()):
                for partition, batch in zip(outgoing.batches, turn, strict=True):
                    if batch is not None:
                        future = await outgoing.producer.send_batch(
                            batch, self.name, partition=partition
                        )
                        sent.append((partition, batch.record_count(), future))
            # Not the producer's flush, which hides failures.
            for partition, count, future in sent:
                ends[partition] = (await future).offset + count
        except (errors.MessageSizeTooLargeError, errors.UnknownError) as error:
            raise SourceError(
                f"topic {self.name} refuses messages: {error}. Is its size limit low, or is it "
                "compacted, and so in need of keys?"
            ) from error
        finally:
            for *_, future in sent:
                if not future.cancel() and not future.cancelled():
                    future.exception()  # else asyncio logs each one that was not awaited
        return ends
