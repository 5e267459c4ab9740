"""A service's training topic: followed for ever, through any trouble that can pass."""

import asyncio
import itertools
import logging
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import suppress
from typing import NoReturn, Self

from streamtext.engine import Engine, Rejected
from streamtext.engine.tasks import together
from streamtext.errors import ConfigError
from streamtext.kafka import client, fit, health, topics
from streamtext.kafka.formats import codec_for
from streamtext.kafka.health import Health
from streamtext.kafka.settings import Cluster, Topics
from streamtext.kafka.source import offsets, progress, topic_identity
from streamtext.kafka.source.reader import Reader, reading
from streamtext.kafka.writer import Undeliverable, Writer
from streamtext.records import ExampleParser, Layout, Messages
from streamtext.records.messages import Keyed
from streamtext.snapshot import Positions
from streamtext.stream.batch import Batch

log = logging.getLogger("streamtext")

_WATCH_S = 2.0
_GATHER_S = 0.02
_CAUGHT_UP_EVERY_S = 0.5  # how often waiting corrections get their turn
_OWN_WRITES_S = 2.0


class TrainingTopic:
    """Every replica reads every partition, from its own positions and in no consumer group."""

    def __init__(self, engine: Engine, layout: Layout, cluster: Cluster, names: Topics) -> None:
        self.caught_up = asyncio.Event()
        """Set once the end offsets that were seen at the start are reached."""
        self.health = Health("learning")
        self.fit = fit.FitCheck(names.train)
        self.fit.fitted = engine.model.examples > 0
        self._codec = codec_for(layout, cluster)
        self._sampled = self.fit.fitted
        assert engine.checkpoints is not None
        self._engine, self._checkpoints = engine, engine.checkpoints
        self._layout = layout
        self._cluster = cluster
        self._topic = names.train
        self._group = f"{names.group_name}.training"
        self._names = names
        self._writer = Writer(cluster, names.train, create=None)
        self._reader: Reader | None = None
        self._learned = asyncio.Event()

    async def __aenter__(self) -> Self:
        self._checkpoints.after.append(self._commit)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._writer.close()

    def lag(self) -> int | None:
        """None while it cannot be known."""
        return None if self._reader is None or self.health.cause else self._reader.lag()

    async def run(self) -> NoReturn:
        await self.health.retry_forever(self._follow)

    async def _follow(self) -> None:
        positions = self._engine.positions
        try:
            topic = await topics.describe_input(self._cluster, self._names, self._topic)
        except topics.MissingTopic:
            # An empty model would use requests up on answers that say nothing.
            if self._engine.model.examples:
                self.caught_up.set()
            raise
        await self._codec.recover()
        if not self._sampled:
            await fit.require_fit(self._cluster, topic, self._codec, self._sample)
            self._sampled = True
        async with reading(
            self._cluster, topic, self._layout, positions, codec=self._codec
        ) as reader:
            starts = {
                p: c.offset for p, c in reader.cursors.items() if not positions.ranges(c.source)
            }
            await progress.require_history(self._cluster, self._group, starts)
            self._reader = reader
            self.health.clear()
            try:
                await together(self._engine.follow(self._batches(reader)), self._watch(reader))
            finally:
                self._reader = None

    def _sample(self, messages: Messages) -> tuple[int, Sequence[Rejected]]:
        batch = ExampleParser(self._layout).parse(messages)
        return len(messages.values) - batch.skipped, batch.rejected

    async def _batches(self, reader: Reader) -> AsyncIterator[Batch]:
        told_at = 0.0
        while True:
            due = time.monotonic() - told_at >= _CAUGHT_UP_EVERY_S
            if due and not reader.behind(
                reader.latest_ends() if self.caught_up.is_set() else reader.ends
            ):
                await self._checkpoints.wait_for_save()
                yield Batch(caught_up=True)
                told_at = time.monotonic()
                self.caught_up.set()
            if batch := await reader.poll(200):
                self.fit.add(reader.last_read, batch.rejected)
                # Taken now, it would be learned even at a stop, and call for a second save.
                await self._checkpoints.wait_for_save()
                yield batch
                self._learned.set()
                self.health.stalled = False
            # A fetch for each message of a trickle would cost far more than learning it.
            idle = reader.drained and not reader.behind(reader.latest_ends())
            await asyncio.sleep(_GATHER_S if idle else 0)

    async def _watch(self, reader: Reader) -> None:
        """Returns or raises when the reading must start afresh; the reader itself would not."""
        parts = list(reader.cursors)
        # A small fetch brings one batch of records, which is all that a mark needs.
        options = {"max_partition_fetch_bytes": 16384, "fetch_max_wait_ms": 50}
        checked = topic_identity.saved(self._engine.positions, self._topic)
        async with client.open_consumer(self._cluster, **options) as consumer:
            consumer.assign(parts)
            for part in parts:
                consumer.seek(part, 0)
            consumer.pause(*parts)
            with suppress(ConfigError):  # the commit after each snapshot reports a missing right
                await self._commit(self._engine.positions)
            waiting_since = time.monotonic()
            for turn in itertools.count(1):
                await asyncio.sleep(_WATCH_S)
                async with self.health.watching(f"the brokers of {self._topic} are not answering"):
                    ends = await consumer.ends_unless_changed(parts, len(parts))
                if ends is None:
                    log.info("the partitions of %s have changed", self._topic)
                    return
                self.health.clear()
                if not reader.behind(ends):
                    waiting_since = time.monotonic()
                elif time.monotonic() - max(waiting_since, reader.moved_at) > health.STALL_S:
                    raise self.health.stall(self._topic)
                if turn % 5 == 0:
                    # The marks of before, since those of now may be a re-created topic's.
                    latest = topic_identity.saved(self._engine.positions, self._topic)
                    await topic_identity.verify(consumer, checked)
                    checked = latest

    async def _commit(self, positions: Positions) -> None:
        if not self.health.cause:
            await progress.commit(self._cluster, self._group, self._topic, positions)

    async def submit(self, messages: Sequence[Keyed], _: Batch) -> Mapping[int, Rejected]:
        """Write messages to the topic, and give this replica time to learn them from there.

        A key only places its message: compaction would drop examples whose keys are equal.
        """
        outgoing = await self._writer.outgoing()
        refused = {}
        sent = [(None, value, ()) for _, value in messages]
        for index, keyed in enumerate(messages):
            if not outgoing.place(keyed[0], sent[index]):
                refused[index] = Rejected("too_long", f"topic {self._topic} takes no such size")
        try:
            ends = await self._writer.deliver(outgoing)
        except Undeliverable as error:  # sending them again would not help
            left_out, rejected = set(map(id, error.messages)), Rejected("refused", str(error))
            return refused | {at: rejected for at, each in enumerate(sent) if id(each) in left_out}
        with suppress(TimeoutError):
            async with asyncio.timeout(_OWN_WRITES_S):
                while not all(self._has_read(*end) for end in ends.items()):
                    self._learned.clear()
                    await self._learned.wait()
        return refused

    def _has_read(self, partition: int, end: int) -> bool:
        return (
            self._engine.positions.next(offsets.source_name(self._topic, partition)) or 0
        ) >= end
