"""Answers the request topic on the reply topic, at least once."""

import asyncio
import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NoReturn

from aiokafka import TopicPartition, errors

from streamtext.engine import Engine
from streamtext.errors import SourceError, StreamtextError
from streamtext.kafka import clients, group, topics
from streamtext.kafka.messages import Portion, messages_of, origin_of
from streamtext.kafka.settings import Cluster, Topics
from streamtext.kafka.tasks import together
from streamtext.kafka.writer import Message, Parcel, Writer
from streamtext.records import Layout, RequestParser, decoding

_COMMIT_S = 0.25
_BACKLOG_BYTES = 2 << 20


class Worker:
    """`waited` is told, for each delivery, the seconds since its oldest request was made."""

    def __init__(
        self,
        engine: Engine,
        layout: Layout,
        cluster: Cluster,
        names: Topics,
        waited: Callable[[float], object],
    ) -> None:
        self.trouble = clients.Trouble("answering")
        self.engine = engine
        self.parser = RequestParser(layout)
        self.waited = waited
        self._cluster = cluster
        self._names = names
        self._session: _Session | None = None

    def lag(self) -> int:
        """Of this replica's share of the requests."""
        return self._session.lag() if self._session else 0

    async def run(self) -> NoReturn:
        await self.trouble.outlast(self._serve)

    async def _serve(self) -> None:
        cluster, names = self._cluster, self._names
        assert self.engine.checkpoints is not None
        name = group.replica_name(self.engine.checkpoints.file.path)
        create = topics.PARTITIONS if names.may_create(names.requests) else None
        requests = await topics.describe(cluster, names.requests, create)
        await group.dismiss_predecessor(cluster, names.group, name)
        options = {"group_id": names.group, "client_id": name, **group.OPTIONS}
        async with Writer(cluster, names.replies, len(requests.partitions)) as writer:
            parcel = await writer.parcel()
            async with clients.consumer(cluster, fetch_max_bytes=4 << 20, **options) as consumer:
                self._session = session = _Session(self, consumer, writer, parcel, requests)
                try:
                    await together(session.answer(), session.deliver(), session.commit())
                finally:
                    self._session = None
                    await session.finish()


class _Session:
    """One connection's work. Answering, delivering and committing overlap, in that order."""

    def __init__(
        self, worker: Worker, consumer: Any, writer: Writer, parcel: Parcel, requests: topics.Topic
    ) -> None:
        self._worker = worker
        self._trouble = worker.trouble
        self._consumer = consumer
        self._writer = writer
        self._requests = requests
        self._commits = group.Commits(consumer)
        self._parcel = parcel
        self._answered: dict[TopicPartition, int] = {}  # the offsets that the parcel settles
        self._oldest_ms = math.inf
        self._read: dict[TopicPartition, int] = {}
        self._waiting = asyncio.Event()  # the parcel has something
        self._taken = asyncio.Event()
        self._delivery: asyncio.Task[None] | None = None
        self._moved_at = time.monotonic()
        consumer.subscribe([requests.name], listener=self._commits)

    async def answer(self) -> NoReturn:
        portion = Portion()
        while True:
            fetched = await self._consumer.getmany(timeout_ms=500, max_records=portion.records)
            if self._trouble.cause and (fetched or self._consumer.assignment()):
                self._trouble.clear()
            if not fetched:
                self._read.clear()  # what lag is left is transaction markers
            for part, records in fetched.items():
                await self._answer(part, records)
                portion.fit(records)
                self._moved_at, self._trouble.stalled = time.monotonic(), False
            await asyncio.sleep(0)
            while self._parcel.size() > _BACKLOG_BYTES:
                self._taken.clear()
                await self._taken.wait()

    async def _answer(self, part: TopicPartition, records: Sequence[Any]) -> None:
        requests = self._worker.parser.parse(messages_of(records))
        await requests.answer_through(self._worker.engine)
        if requests.errors:
            for rejected in requests.rejected():
                await self._worker.engine.rejections.report(rejected)
        asked = records if len(requests) == len(records) else [records[n] for n in requests.places]
        self._add(part.partition, asked, requests.replies())
        self._answered[part] = self._read[part] = records[-1].offset + 1
        self._oldest_ms = min(self._oldest_ms, records[0].timestamp)
        self._waiting.set()

    def _add(self, partition: int, asked: Sequence[Any], replies: list[bytes]) -> None:
        parcel = self._parcel
        count = len(parcel.topic.partitions)
        partition %= count
        messages = [(r.key, reply, r.headers) for r, reply in zip(asked, replies, strict=True)]
        if count in (1, len(self._requests.partitions)):
            # A key's partition is then the same in both topics, and hashing it is slow.
            too_large = parcel.add(partition, messages)
        else:
            too_large = []
            for index, message in enumerate(messages):
                place = partition if message[0] is None else parcel.partition_for(message[0])
                too_large += [index] if parcel.add(place, [message]) else []
        for index in too_large:
            _add_refusal(parcel, partition, asked[index], replies[index])

    async def deliver(self) -> NoReturn:
        while True:
            await self._waiting.wait()
            self._delivery = asyncio.create_task(self._deliver(clients.PATIENCE_S))
            await asyncio.shield(self._delivery)

    async def _deliver(self, timeout_s: float) -> None:
        self._waiting.clear()
        parcel, answered = self._parcel, self._answered
        self._parcel, self._answered = Parcel(parcel.producer, parcel.topic), {}
        oldest_ms, self._oldest_ms = self._oldest_ms, math.inf
        self._taken.set()
        await self._writer.deliver(parcel, timeout_s)
        self._commits.due.update(answered)
        if answered:
            self._worker.waited(max(0.0, time.time() - oldest_ms / 1000))

    async def commit(self) -> NoReturn:
        while True:
            await asyncio.sleep(_COMMIT_S)
            await self._commits.send(clients.PATIENCE_S)
            if time.monotonic() - self._moved_at > clients.STALL_S:
                await self._require_idle()

    def lag(self) -> int:
        return sum(
            max(0, (self._consumer.last_stable_offset(part) or 0) - self._read[part])
            for part in self._consumer.assignment() & self._read.keys()
        )

    async def _require_idle(self) -> None:
        """A long quiet is fine only if there is nothing to answer."""
        moved_at = self._moved_at
        with suppress(errors.IllegalStateError):  # a rebalance
            async with asyncio.timeout(clients.PATIENCE_S):
                ends = await self._consumer.end_offsets(list(self._consumer.assignment()))
                await asyncio.sleep(clients.PARTING_S)  # for what has only just arrived
                behind = [await self._consumer.position(part) < ends[part] for part in ends]
            if any(behind) and self._moved_at == moved_at:
                raise self._trouble.stall(self._requests.name)
        self._moved_at, self._trouble.stalled = time.monotonic(), False

    async def finish(self) -> None:
        """Deliver and commit what is answered, so that a stop in good order repeats nothing."""
        with suppress(StreamtextError, TimeoutError):
            async with asyncio.timeout(clients.PARTING_S):
                if self._delivery is not None:
                    await self._delivery
                await self._deliver(clients.PARTING_S)
            await self._commits.last()


def _add_refusal(parcel: Parcel, partition: int, record: Any, reply: bytes) -> None:
    """An error in place of a reply that is too large, with as much of the request's as fits."""
    error = f"the reply is over the {parcel.room:,} bytes that {parcel.topic.name} takes"
    named = decoding.encode({"id": decoding.decode_exactly(reply)["id"], "error": error})
    origin = origin_of(record)
    plain = decoding.encode({"id": origin, "error": error})
    choices: list[Message] = [
        (record.key, named, record.headers),
        (origin.encode(), named, ()),
        (record.key, plain, record.headers),
        (origin.encode(), plain, ()),
    ]
    if all(parcel.add(partition, [choice]) for choice in choices):
        raise SourceError(f"topic {parcel.topic.name} takes too few bytes for any reply")
