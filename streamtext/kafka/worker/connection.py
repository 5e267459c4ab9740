"""One connection's answering, delivering and committing, which overlap in that order."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NoReturn

from streamtext.engine import Engine
from streamtext.errors import StreamtextError
from streamtext.kafka import client, health, topics
from streamtext.kafka.client import Consumer, TopicPartition
from streamtext.kafka.health import Health
from streamtext.kafka.messages import FetchSize, messages_of
from streamtext.kafka.worker import group, replies
from streamtext.kafka.writer import OutgoingMessages, Writer
from streamtext.records import RequestParser, Requests
from streamtext.records.codecs import Codec

_COMMIT_S = 0.1
_BACKLOG_BYTES = 2 << 20


@dataclass(frozen=True)
class Answerer:
    """What outlives a connection."""

    engine: Engine
    codec: Codec
    parser: RequestParser
    health: Health
    waited: Callable[[float], object]
    """Told, for each delivery, the seconds since its oldest request was made."""
    remember: Callable[[Requests, TopicPartition, range], Awaitable[None]] | None = None
    """Given the answered requests, with their offsets."""


class WorkerConnection:
    """A consumer of requests and a writer of replies, until either fails."""

    def __init__(
        self,
        answerer: Answerer,
        consumer: Consumer,
        writer: Writer,
        outgoing: OutgoingMessages,
        requests: topics.Topic,
    ) -> None:
        self._answerer = answerer
        self._health = answerer.health
        self._consumer = consumer
        self._writer = writer
        self._requests = requests
        self._commits = group.Commits(consumer, self._settled)
        self._outgoing = outgoing
        self._answered: dict[TopicPartition, int] = {}  # the offsets that the parcel settles
        self._oldest_ms = math.inf
        self._read: dict[TopicPartition, int] = {}
        self._waiting = asyncio.Event()  # the parcel has something
        self._answering = False
        self._taken = asyncio.Event()
        self._delivery: asyncio.Task[None] | None = None
        self._moved_at = self._polled_at = time.monotonic()
        consumer.join(requests.name, self._commits.before_rebalance, self._commits.after_rebalance)

    async def answer(self, check_members: Callable[[], Awaitable[None]]) -> NoReturn:
        """`check_members` is called before the first reply: two may have joined at once."""
        fetch_size, checked = FetchSize(), False
        while True:
            fetched = await self._consumer.getmany(timeout_ms=500, max_records=fetch_size.records)
            self._polled_at = time.monotonic()
            if not checked and self._commits.joined:
                self._answering = checked = True
                await check_members()
            if self._health.cause:
                self._health.clear()
            if not fetched:
                self._read.clear()  # what lag is left is transaction markers
            self._answering = True
            for part, records in fetched.items():
                await self._answer(part, records)
                fetch_size.fit(records)
                self._moved_at, self._health.stalled = time.monotonic(), False
            self._answering = False
            await asyncio.sleep(0)
            while self._outgoing.size() > _BACKLOG_BYTES:
                self._taken.clear()
                await self._taken.wait()

    async def _answer(self, part: TopicPartition, records: Sequence[Any]) -> None:
        messages = await self._answerer.codec.decode(messages_of([part] * len(records), records))
        requests = self._answerer.parser.parse(messages)
        await requests.answer_through(self._answerer.engine)
        if self._answerer.remember is not None:
            offsets = range(records[0].offset, records[-1].offset + 1)
            await self._answerer.remember(requests, part, offsets)
        if requests.errors:
            for rejected in requests.rejected():
                await self._answerer.engine.rejections.report(rejected)
        asked = records if len(requests) == len(records) else [records[n] for n in requests.places]
        replies.pack(self._outgoing, self._requests, part, asked, requests, requests.replies())
        self._answered[part] = self._read[part] = records[-1].offset + 1
        self._oldest_ms = min(self._oldest_ms, records[0].timestamp)
        self._waiting.set()

    async def deliver(self) -> NoReturn:
        while True:
            await self._waiting.wait()
            self._delivery = asyncio.create_task(self._deliver(client.REQUEST_TIMEOUT_S))
            await asyncio.shield(self._delivery)

    async def _deliver(self, timeout_s: float) -> None:
        self._waiting.clear()
        outgoing, answered = self._outgoing, self._answered
        self._outgoing, self._answered = OutgoingMessages(outgoing.producer, outgoing.topic), {}
        oldest_ms, self._oldest_ms = self._oldest_ms, math.inf
        self._taken.set()
        await self._writer.deliver(outgoing, timeout_s)
        self._commits.due.update(answered)
        if answered:
            self._answerer.waited(max(0.0, time.time() - oldest_ms / 1000))

    async def _settled(self) -> None:
        while self._answering or self._answered or (self._delivery and not self._delivery.done()):
            await asyncio.sleep(0.005)

    async def commit(self) -> NoReturn:
        while True:
            await asyncio.sleep(_COMMIT_S)
            await self._commits.send(client.REQUEST_TIMEOUT_S)
            if time.monotonic() - self._moved_at > health.STALL_S:
                await self._require_idle()

    def partitions(self) -> set[TopicPartition]:
        return set(self._consumer.assignment())

    def lag(self) -> int:
        return sum(
            max(0, (self._consumer.last_stable_offset(part) or 0) - self._read[part])
            for part in self._consumer.assignment() & self._read.keys()
        )

    async def _require_idle(self) -> None:
        """A long quiet is fine only if there is nothing to answer."""
        moved_at = self._moved_at
        if time.monotonic() - self._polled_at > 2 * client.REQUEST_TIMEOUT_S:
            raise client.Unavailable("the consumer group has not settled")
        async with asyncio.timeout(client.REQUEST_TIMEOUT_S):
            ends = await self._consumer.end_offsets(list(self._consumer.assignment()))
            await asyncio.sleep(client.SHUTDOWN_TIMEOUT_S)  # for what has only just arrived
            if await self._consumer.is_behind(ends) and self._moved_at == moved_at:
                raise self._health.stall(self._requests.name)
        self._moved_at, self._health.stalled = time.monotonic(), False

    async def finish(self) -> None:
        """Deliver and commit what is answered, so that a stop in good order repeats nothing."""
        with suppress(StreamtextError, TimeoutError):
            async with asyncio.timeout(client.SHUTDOWN_TIMEOUT_S):
                if self._delivery is not None:
                    await self._delivery
                await self._deliver(client.SHUTDOWN_TIMEOUT_S)
            await self._commits.last()
