"""Writes to a topic in whole batches, and returns only once the cluster has all of them."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AsyncExitStack
from typing import Any, Self

from streamtext.kafka import client, topics
from streamtext.kafka.client import Delivered, Producer
from streamtext.kafka.settings import Cluster

Headers = Sequence[tuple[str, bytes | None]]
Message = tuple[bytes | None, bytes | None, Headers]
"""A key, a value and headers."""
Timestamps = Sequence[int | None] | None

_BATCH_BYTES = 512 * 1024
_FRAMING_BYTES = 128  # a batch's header and one record's lengths, rounded up


class Undeliverable(client.Refused):
    """The topic will not take `messages`. It has all the others."""

    def __init__(self, refusal: client.Refused, messages: list[Message]) -> None:
        super().__init__(str(refusal))
        self.messages = messages
        self.too_large = isinstance(refusal, client.TooLarge)


class OutgoingMessages:
    """Messages that are gathered to be delivered together."""

    def __init__(self, producer: Producer, topic: topics.Topic) -> None:
        self.producer = producer
        self.topic = topic
        self.batches: dict[int, list[Any]] = {}
        self._added: list[tuple[int, Sequence[Message], Timestamps, list[int]]] = []

    @property
    def room(self) -> int:
        """The most bytes that one message may have."""
        return self.topic.max_bytes - _FRAMING_BYTES

    def __len__(self) -> int:
        return sum(batch.record_count() for batches in self.batches.values() for batch in batches)

    def size(self) -> int:
        return sum(batch.size() for batches in self.batches.values() for batch in batches)

    def partition_for(self, key: bytes) -> int:
        return client.partition_for(key, len(self.topic.partitions))

    def place(
        self, placing_key: bytes | None, message: Message, timestamp_ms: int | None = None
    ) -> bool:
        """Add a message by a key, or with None to every partition. False if it is too large."""
        partitions = (
            self.topic.partitions if placing_key is None else [self.partition_for(placing_key)]
        )
        return not any(self.add(partition, [message], [timestamp_ms]) for partition in partitions)

    def add(
        self,
        partition: int,
        messages: Sequence[Message],
        timestamps_ms: Timestamps = None,
    ) -> list[int]:
        """Returns the indexes of the messages that are too large for the topic, and left out.

        A message with no timestamp gets the present time.
        """
        batches = self.batches.setdefault(partition, [])
        append = batches[-1].append if batches else None
        too_large = []
        for index, (key, value, headers) in enumerate(messages):
            headers = list(headers)
            timestamp = timestamps_ms[index] if timestamps_ms else None
            if append and append(timestamp=timestamp, key=key, value=value, headers=headers):
                continue
            # A batch takes any first record, and the broker would then refuse it for ever.
            size = len(key or b"") + len(value or b"")
            size += sum(len(name.encode()) + len(data or b"") + 10 for name, data in headers)
            if size > self.room:
                too_large.append(index)
                continue
            batches.append(self.producer.create_batch())
            append = batches[-1].append
            append(timestamp=timestamp, key=key, value=value, headers=headers)
        self._added.append((partition, messages, timestamps_ms, too_large))
        return too_large

    def rest(self, delivered: Mapping[int, Delivered]) -> Iterator[tuple[int, Message, int | None]]:
        """The messages after those that are delivered, with their partitions and timestamps."""
        seen = dict.fromkeys(self.batches, 0)
        for partition, messages, timestamps_ms, too_large in self._added:
            for index in sorted(set(range(len(messages))).difference(too_large)):
                seen[partition] += 1
                if seen[partition] > delivered.get(partition, Delivered()).messages:
                    yield (
                        partition,
                        messages[index],
                        timestamps_ms[index] if timestamps_ms else None,
                    )


class Writer:
    """One topic's producer. It connects when first used, and again after a failure.

    `create` and `for_training` are as for `topics.describe`. Reading a topic's size limit takes a
    right that may be lacking, so a refusal also lowers the limits here.
    """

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
        self.create, self._for_training = create, for_training
        self._batch_bytes, self._max_bytes = _BATCH_BYTES, 1 << 31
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

    def after(self, outgoing: OutgoingMessages) -> OutgoingMessages:
        """An empty one to follow `outgoing`, with the latest limits."""
        return OutgoingMessages(*self._open or (outgoing.producer, outgoing.topic))

    async def outgoing(self) -> OutgoingMessages:
        async with self._opening:
            if self._open is None:
                topic = await topics.describe(
                    self.cluster, self.name, self.create, self._for_training
                )
                topic = topic._replace(max_bytes=min(topic.max_bytes, self._max_bytes))
                producer = client.open_producer(
                    self.cluster,
                    max_batch_size=min(self._batch_bytes, topic.max_bytes - _FRAMING_BYTES),
                    compression_type=self._compression,
                )
                self._open = await self._held.enter_async_context(producer), topic
            return OutgoingMessages(*self._open)

    async def deliver(
        self, outgoing: OutgoingMessages, timeout_s: float | None = client.REQUEST_TIMEOUT_S
    ) -> dict[int, int]:
        """Returns the offset after each partition's last message. On an error, some may be in."""
        ends: dict[int, int] = {}
        left_out: list[Message] = []
        refusal = None
        try:
            async with asyncio.timeout(timeout_s):
                while outgoing.batches:
                    delivered: dict[int, Delivered] = {}
                    failure = await self._send(outgoing, delivered)
                    ends |= {partition: each.end for partition, each in delivered.items()}
                    if failure is None:
                        break
                    refusal, rest = failure, list(outgoing.rest(delivered))
                    if not isinstance(failure, client.TooLarge):
                        left_out += [message for _, message, _ in rest]
                        break
                    outgoing = await self._smaller(failure)
                    left_out += [m for at, m, time in rest if outgoing.add(at, [m], [time])]
        except TimeoutError:
            raise client.Unavailable(f"Kafka at {self.cluster.brokers} is not answering") from None
        if refusal is not None and left_out:
            raise Undeliverable(refusal, left_out)
        return ends

    async def _send(
        self, outgoing: OutgoingMessages, delivered: dict[int, Delivered]
    ) -> client.Refused | None:
        producer = (await self.outgoing()).producer
        try:
            await producer.deliver(self.name, outgoing.batches, delivered)
        except BaseException as error:
            # A failed batch has used up sequence numbers, so its producer is of no more use.
            if self._open is not None and self._open[0] is producer:
                await self.close()
            if isinstance(error, client.Refused):
                return error
            raise
        return None

    async def _smaller(self, refusal: client.TooLarge) -> OutgoingMessages:
        if refusal.count > 1:
            self._batch_bytes = min(self._batch_bytes, refusal.size // 2)
        else:
            self._max_bytes = min(self._max_bytes, refusal.size - 1)
        return await self.outgoing()
