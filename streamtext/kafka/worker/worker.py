"""Answers the request topic on the reply topic, at least once."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NoReturn

from streamtext.engine import Engine, Rejected
from streamtext.engine.tasks import together
from streamtext.errors import ConfigError
from streamtext.kafka import client, fit, topics
from streamtext.kafka.formats import codec_for, reply_format_for
from streamtext.kafka.health import Health
from streamtext.kafka.settings import Cluster, Topics
from streamtext.kafka.worker import group
from streamtext.kafka.worker.connection import Answerer, WorkerConnection
from streamtext.kafka.writer import Writer
from streamtext.records import Layout, Messages, RequestParser

_FEWEST_SKIPPED = 500


class Worker:
    """Connects, and connects again after any trouble. `waited` is as in `Answerer`."""

    def __init__(
        self,
        engine: Engine,
        layout: Layout,
        cluster: Cluster,
        names: Topics,
        waited: Callable[[float], object],
        remember: Callable[..., Awaitable[None]] | None = None,
    ) -> None:
        self.health = Health("answering")
        self.fit = fit.FitCheck(names.requests)
        self.connected = asyncio.Event()
        """Set once it has first been able to answer."""
        self._engine = engine
        self._layout = layout
        codec = codec_for(layout, cluster)
        reply_format = reply_format_for(layout, codec, names.replies, engine.model)
        self._answerer = Answerer(
            engine,
            codec,
            RequestParser(layout),
            reply_format,
            self.health,
            self.fit,
            waited,
            remember,
        )
        self._cluster = cluster
        self._names = names
        self._writer = Writer(cluster, names.replies, create=None)
        self._session_timeouts_ms = list(group.SESSION_TIMEOUTS_MS)
        self._connection: WorkerConnection | None = None

    def lag(self) -> int | None:
        """Of this replica's share of the requests; None while it cannot be known."""
        return self._connection.lag if self._connection and not self.health.cause else None

    def partitions(self) -> set[client.TopicPartition]:
        """This replica's share of the request topic."""
        return self._connection.partitions() if self._connection else set()

    async def run(self) -> NoReturn:
        await self.health.retry_forever(self._serve_in_group)

    async def _serve_in_group(self) -> None:
        try:
            await self._serve()
        except client.SessionTimeoutRefused:
            del self._session_timeouts_ms[0]
            if not self._session_timeouts_ms:
                raise ConfigError(
                    "the brokers allow no session timeout from 6 to 60 seconds; see their "
                    "group.min.session.timeout.ms and group.max.session.timeout.ms"
                ) from None

    async def _prepare(self, requests: topics.Topic) -> None:
        """What must hold before the first request is taken."""
        # Most of a topic may be skipped on purpose, but hardly all of a large sample.
        fewest = _FEWEST_SKIPPED if self._layout.skip_missing else fit.FEWEST_MISFITS
        await fit.require_fit(self._cluster, requests, self._answerer.codec, self._sample, fewest)
        if self._names.requests_from == "latest":
            await group.start_at_the_end(self._cluster, self._names.group_name, requests)

    def _sample(self, messages: Messages) -> tuple[int, Sequence[Rejected]]:
        requests = RequestParser(replace(self._layout, skip_missing=False)).parse(messages)
        return len(requests), requests.rejected()

    async def _serve(self) -> None:
        cluster, names = self._cluster, self._names
        assert self._engine.checkpoints is not None
        name = group.client_name(
            self._engine.checkpoints.file.path, names.train, self._engine.model
        )
        requests = await topics.describe_input(cluster, names, names.requests)
        check_members = partial(group.check_members, cluster, names.group_name, name)
        await check_members(joined=False)
        await self._answerer.codec.recover()
        if not self.connected.is_set():
            await self._prepare(requests)
        timeout_ms = self._session_timeouts_ms[0]
        options = {"group_id": names.group_name, "client_id": name, **group.options(timeout_ms)}
        self._writer.create = len(requests.partitions)
        async with self._writer as writer:
            outgoing = await writer.outgoing()
            async with client.open_consumer(
                cluster, fetch_max_bytes=4 << 20, **options
            ) as consumer:
                self._connection = connection = WorkerConnection(
                    self._answerer, consumer, writer, outgoing, requests, timeout_ms / 1000
                )
                try:
                    await together(
                        connection.answer(partial(check_members, joined=True)),
                        connection.deliver(),
                        connection.commit(),
                        connection.watch(self.connected.set),
                    )
                finally:
                    self._connection = None
                    await connection.finish()
