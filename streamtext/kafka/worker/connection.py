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
from streamtext.kafka.fit import FitCheck
from streamtext.kafka.health import Health
from streamtext.kafka.messages import FetchSize, messages_of
from streamtext.kafka.worker import group, replies
from streamtext.kafka.writer import OutgoingMessages, Undeliverable, Writer
from streamtext.records import RequestParser, Requests
from streamtext.records.codecs import Codec, ReplyFormat

_COMMIT_S = 0.1
_WATCH_S = 1.0
_BACKLOG_BYTES = 2 << 20


@dataclass(frozen=True)
class Answerer:
    """What outlives a connection."""

    engine: Engine
    codec: Codec
    parser: RequestParser
    reply_format: ReplyFormat
    health: Health
    fit: FitCheck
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
        session_timeout_s: float,
    ) -> None:
        self.lag: int | None = None
        """Of this replica's share of the requests, once that is known."""
        self._session_timeout_s = session_timeout_s
        self._answerer = answerer
        self._health = answerer.health
        self._consumer = consumer
        self._writer = writer
        self._requests = requests
        self._commits = group.Commits(consumer, self._settled)
        self._outgoing = outgoing
        self._answered: dict[TopicPartition, int] = {}  # the offsets that the parcel settles
        self._oldest_ms = math.inf
        self._waiting = asyncio.Event()  # the parcel has something
        self._answering = False
        self._taken = asyncio.Event()
        self._delivery: asyncio.Task[None] | None = None
        self._moved_at = time.monotonic()
        consumer.join(requests.name, self._commits.before_rebalance, self._commits.after_rebalance)

    async def answer(self, check_members: Callable[[], Awaitable[None]]) -> NoReturn:
        """`check_members` is called before the first reply: two may have joined at once."""
        fetch_size, checked = FetchSize(), False
        while True:
            # A rebalance holds it, and may have to wait for a dead member.
            async with self._health.watching(
                "the consumer group has not settled", self._session_timeout_s
            ):
                fetched = await self._consumer.getmany(
                    timeout_ms=500, max_records=fetch_size.records
                )
            if not checked and self._commits.joined:
                self._answering = checked = True
                await check_members()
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
        reply_format = self._answerer.reply_format
        written = await reply_format.encode(requests)
        self._answerer.fit.add(len(requests), requests.rejected() if requests.errors else ())
        asked = records if len(requests) == len(records) else [records[n] for n in requests.places]
        replies.pack(self._outgoing, self._requests, part, asked, requests, written, reply_format)
        for rejected in requests.rejected() if requests.errors else ():
            await self._answerer.engine.rejections.report(rejected)
        self._answered[part] = records[-1].offset + 1
        self._oldest_ms = min(self._oldest_ms, records[0].timestamp)
        self._waiting.set()

    async def deliver(self) -> NoReturn:
        while True:
            await self._waiting.wait()
            self._delivery = asyncio.create_task(self._deliver())
            try:
                async with self._health.watching(
                    f"the brokers of {self._writer.name} are not answering"
                ):
                    await asyncio.shield(self._delivery)
            except Undeliverable as error:
                if not error.too_large:
                    raise
                # The writer now knows the limit, so answered again they get error replies.
                raise client.Unavailable(str(error)) from error

    async def _deliver(self) -> None:
        self._waiting.clear()
        outgoing, answered = self._outgoing, self._answered
        self._outgoing, self._answered = self._writer.after(outgoing), {}
        oldest_ms, self._oldest_ms = self._oldest_ms, math.inf
        self._taken.set()
        await self._writer.deliver(outgoing, None)
        self._commits.due.update(answered)
        if answered:
            self._answerer.waited(max(0.0, time.time() - oldest_ms / 1000))

    async def _settled(self) -> None:
        while self._answering or self._answered or (self._delivery and not self._delivery.done()):
            await asyncio.sleep(0.005)

    async def commit(self) -> NoReturn:
        while True:
            await asyncio.sleep(_COMMIT_S)
            async with self._health.watching("the group's coordinator is not answering"):
                await self._commits.send()

    def partitions(self) -> set[TopicPartition]:
        return set(self._consumer.assignment())

    async def watch(self, connected: Callable[[], object]) -> None:
        """Keep `lag` and the health true. Returns if the topic's partitions have changed."""
        consumer, topic = self._consumer, self._requests
        every = [TopicPartition(topic.name, n) for n in topic.partitions]
        while True:
            async with self._health.watching(f"the brokers of {topic.name} are not answering"):
                ends = await consumer.ends_unless_changed(
                    list(consumer.assignment()) or every, len(every)
                )
                if ends is None:
                    return
                positions = await consumer.positions() if self._commits.joined else None
            self._health.clear()
            connected()
            if positions is not None and positions.keys() <= ends.keys():
                self._note_progress(positions, ends)
            await asyncio.sleep(_WATCH_S)

    def _note_progress(
        self, positions: dict[TopicPartition, int], ends: dict[TopicPartition, int]
    ) -> None:
        """A long quiet is fine only if there is nothing to answer."""
        self.lag = sum(
            max(position, ends[part], self._consumer.written_end(part)) - position
            for part, position in positions.items()
        )
        if self._health.cause or all(at >= ends[part] for part, at in positions.items()):
            self._moved_at, self._health.stalled = time.monotonic(), False
        elif time.monotonic() - self._moved_at > health.STALL_S:
            raise self._health.stall(self._requests.name)

    async def finish(self) -> None:
        """Deliver and commit what is answered, so that a stop in good order repeats nothing."""
        with suppress(StreamtextError, TimeoutError):
            async with asyncio.timeout(client.SHUTDOWN_TIMEOUT_S):
                if self._delivery is not None:
                    await self._delivery
                await self._deliver()
            await self._commits.last()
