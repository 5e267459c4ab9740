"""Starts a service's parts in order, and stops them all when one of them fails."""

import asyncio
import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from streamtext.base.plugins import Plugin
from streamtext.engine import Engine, Rejected
from streamtext.engine.tasks import together, uninterrupted
from streamtext.errors import ConfigError, SourceError
from streamtext.kafka import Cluster, Topics
from streamtext.models.model import Model
from streamtext.models.recipe import Recipe
from streamtext.records import Layout
from streamtext.records.messages import Keyed
from streamtext.remembered import Remember
from streamtext.service.backups import Backups
from streamtext.service.dead_letters import MAX_BYTES, DeadLetters
from streamtext.service.journal import Journal
from streamtext.service.late_labels import LateLabels
from streamtext.service.status import Status
from streamtext.storage.files import KEEP
from streamtext.stream.batch import Batch
from streamtext.web import WebSettings, serving
from streamtext.web.latency import Latency

if TYPE_CHECKING:
    from streamtext.kafka.fit import FitCheck
    from streamtext.kafka.health import Health
    from streamtext.kafka.source.training_topic import TrainingTopic
    from streamtext.kafka.worker.worker import Worker

log = logging.getLogger("streamtext")


class Service:
    """Learns and answers over Kafka (`cluster`), HTTP (`web`) or both, until `run` is cancelled.

    layout: where examples keep their fields. `request_layout` and `label_layout` are those of the
        requests and of the label topic, if they differ.
    backup: an fsspec URL to which snapshots are copied, and from which a missing one comes.
    dead_letter_file: where bad records are kept; beside the snapshot by default.
    dead_letter_bytes: that file's size, past which a topic's records are kept by origin alone.
    remember: keep the answered texts, so that a label may come as just an id.
    min_examples: hold Kafka requests until the model has learned so many.
    status_every_s: how often to log a status line; None for never.
    The rest are as for `Engine`.
    """

    def __init__(
        self,
        model: Model | Recipe,
        *,
        snapshot: str | os.PathLike[str],
        cluster: Cluster | None = None,
        topics: Topics | None = None,
        web: WebSettings | None = None,
        backup: str | None = None,
        layout: Layout | None = None,
        request_layout: Layout | None = None,
        label_layout: Layout | None = None,
        dead_letter_file: str | os.PathLike[str] | None = None,
        dead_letter_bytes: int = MAX_BYTES,
        snapshot_every_s: float | None = 60.0,
        keep: int = KEEP,
        min_confidence: float = 0.0,
        drift: Plugin | None = None,
        remember: Remember | None = None,
        min_examples: int = 0,
        status_every_s: float | None = 10.0,
    ) -> None:
        self.topics = topics or Topics()
        if cluster is None and web is None:
            raise ConfigError("the service needs Kafka (--brokers), HTTP (--http) or both")
        if cluster is None and self.topics != Topics():
            raise ConfigError("topics and a group need Kafka's address (--brokers)")
        if status_every_s is not None and not status_every_s > 0:
            raise ConfigError(f"status_every_s is {status_every_s}; expected more than 0")
        self.layout = layout or Layout()
        self.request_layout = request_layout or self.layout
        if remember is not None:
            self.layout = replace(self.layout, by_id=True)
        self.url: str | None = None
        """Of the HTTP server, once it listens."""
        self.reply_latency = Latency()
        self._dead_letters = DeadLetters(
            Path(dead_letter_file or f"{snapshot}.dead-letters.jsonl"), dead_letter_bytes
        )
        self.engine = Engine(
            model,
            snapshot=snapshot,
            snapshot_every_s=snapshot_every_s,
            keep=keep,
            on_error=self._dead_letters.add,
            min_confidence=min_confidence,
            drift=drift,
        )
        self._cluster, self._web, self._status_every_s = cluster, web, status_every_s
        self._backups = Backups(backup) if backup else None
        self._min_examples = min_examples
        layouts = self.layout, self.request_layout, label_layout or self.layout
        flush = self._dead_letters.flush
        self._late = (
            LateLabels(remember, self.engine, layouts, cluster, self.topics, flush)
            if remember
            else None
        )
        self.remembered = self._late.posts if self._late else None
        self._feed: TrainingTopic | Journal | None = None
        self._worker: Worker | None = None
        self._health_checks: list[Health] = []
        self._fit_checks: list[FitCheck] = []
        self._ready = asyncio.Event()
        self._ended = asyncio.Event()
        self._started = False

    @property
    def ready(self) -> bool:
        """Whether the service has caught up with its training source, and can answer just now."""
        if self._misfits() or (self._worker is not None and self._worker.health.cause):
            return False
        return self._ready.is_set() and not self._ended.is_set()

    @property
    def backed_up_at(self) -> float | None:
        return None if self._backups is None else self._backups.uploaded_at or 0.0

    async def wait_ready(self) -> None:
        """Wait until the service is first ready."""
        await together(self._ready.wait(), self._ended.wait())
        if self._ended.is_set():
            raise ConfigError("the service has stopped; its task holds the reason")

    def lag(self) -> dict[str, int | None]:
        """How many messages are still to be read; None while that cannot be known."""
        requests = {"requests": self._worker.lag()} if self._worker else {}
        return {"training": self._feed.lag() if self._feed else None, **requests}

    def problem(self) -> str | None:
        """Why a restart might help, if it might. It would not while the brokers are down."""
        if isinstance(self._feed, Journal) and self._feed.stalled:
            return "a write to the journal has hung"
        return next((f"{t.part} has stalled" for t in self._health_checks if t.stalled), None)

    def troubles(self) -> list[str]:
        """All that is amiss and is being waited out."""
        assert self.engine.checkpoints is not None
        causes = [health.cause for health in self._health_checks]
        found = [
            *causes,
            *self._misfits(),
            self._dead_letters.error or self.engine.checkpoints.error,
        ]
        found += [self.remembered.error] if self.remembered else []
        return [str(cause) for cause in [*found, self._backups and self._backups.error] if cause]

    def troubled(self) -> dict[str, bool]:
        """For each part that reads or writes Kafka, whether it is waiting a trouble out."""
        return {health.part: health.cause is not None for health in self._health_checks}

    def _misfits(self) -> list[str]:
        return [check.error for check in self._fit_checks if check.error]

    async def submit(self, messages: Sequence[Keyed], batch: Batch) -> Mapping[int, Rejected]:
        """As `Backend.submit`."""
        if self._feed is None:
            raise SourceError("the service has not started")
        return await self._feed.submit(messages, batch)

    async def run(self) -> None:
        """Saves when it is cancelled, and also before it raises."""
        if self._started:
            raise ConfigError("a service runs once; make another")
        self._started = True
        stack = AsyncExitStack()
        try:
            work = await self._start(stack)
            await asyncio.shield(work)
        finally:
            self._ended.set()
            await uninterrupted(stack.aclose())

    async def _start(self, stack: AsyncExitStack) -> asyncio.Task[None]:
        """What is put on the stack is undone in reverse: HTTP, work, snapshot, connections."""
        connections = await stack.enter_async_context(AsyncExitStack())
        self._feed = feed = await self._open(stack, connections)
        self.engine.backlog = lambda: feed.lag() or 0
        work = asyncio.create_task(
            together(feed.run(), self._answer(feed.caught_up), self._report())
        )
        connections.push_async_callback(lambda: asyncio.gather(work, return_exceptions=True))
        stack.push_async_callback(self._interrupt, work)
        if self._web is not None:
            self.url = await stack.enter_async_context(serving(self, self._web))
        return work

    async def _open(
        self, stack: AsyncExitStack, connections: AsyncExitStack
    ) -> "TrainingTopic | Journal":
        engine, cluster = self.engine, self._cluster
        assert engine.checkpoints is not None
        if cluster is not None:
            from streamtext.kafka.writer import Writer

            _ = cluster.security  # a bad TLS file is an error before anything is touched
            if self.topics.dead_letters:
                writer = Writer(cluster, self.topics.dead_letters, create=1)
                self._dead_letters.topic = await connections.enter_async_context(writer)
        engine.checkpoints.before.append(self._dead_letters.flush)
        connections.push_async_callback(self._dead_letters.flush)  # bad requests cause no snapshot
        if self._backups is not None:
            await stack.enter_async_context(self._backups.protecting(engine))
        await stack.enter_async_context(engine)
        if self._late is not None:
            await connections.enter_async_context(self._late)
        if cluster is None:
            return await stack.enter_async_context(Journal(engine, self.layout))
        from streamtext.kafka.source.training_topic import TrainingTopic
        from streamtext.kafka.worker.worker import Worker

        feed = TrainingTopic(engine, self.layout, cluster, self.topics)
        self._worker = Worker(
            engine,
            self.request_layout,
            cluster,
            self.topics,
            self.reply_latency.add,
            self._late.add_answered if self._late else None,
        )
        self._health_checks = [feed.health, self._worker.health]
        self._health_checks += self._late.health_checks if self._late else []
        self._fit_checks = [feed.fit, self._worker.fit]
        return await connections.enter_async_context(feed)

    async def _interrupt(self, work: asyncio.Task[None]) -> None:
        work.cancel()
        # With the brokers down their clients are slow to stop, and the snapshot does not wait.
        await asyncio.wait([work], timeout=0.5 if self._cluster else None)

    async def _answer(self, caught_up: asyncio.Event) -> None:
        await caught_up.wait()
        workers = [self._work(self._worker)] if self._worker else []
        late = [self._late.run(lambda: self.lag()["training"])] if self._late else []
        await together(self._announce(), *workers, *late)

    async def _announce(self) -> None:
        # While it holds the requests back on purpose, it is ready for the examples that it awaits.
        if self._worker is not None and self.engine.model.examples >= self._min_examples:
            await self._worker.connected.wait()
        self._ready.set()
        log.info("ready, with %s examples learned", f"{self.engine.model.examples:,}")
        await asyncio.Event().wait()

    async def _work(self, worker: "Worker") -> None:
        if self.engine.model.examples < self._min_examples:
            log.info("requests wait until %s examples are learned", f"{self._min_examples:,}")
        while self.engine.model.examples < self._min_examples:
            await asyncio.sleep(0.1)
        if self._late is not None:
            self._late.owned = worker.partitions
        await worker.run()

    async def _report(self) -> None:
        await together(self._dead_letters.run(), self._log_status())

    async def _log_status(self) -> NoReturn:
        status = Status(self.engine)
        while True:
            await asyncio.sleep(self._status_every_s or float("inf"))
            await self.engine.ready()
            log.info("%s", status.line(self.lag(), self.troubles()))
