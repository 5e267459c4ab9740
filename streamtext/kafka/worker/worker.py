"""Answers the request topic on the reply topic, at least once."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import NoReturn

from streamtext.engine import Engine
from streamtext.engine.tasks import together
from streamtext.kafka import client, topics
from streamtext.kafka.health import Health
from streamtext.kafka.settings import Cluster, Topics
from streamtext.kafka.worker import group
from streamtext.kafka.worker.connection import Answerer, WorkerConnection
from streamtext.kafka.writer import Writer
from streamtext.records import Layout, RequestParser
from streamtext.records.codecs import codec_for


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
        self._engine = engine
        self._answerer = Answerer(
            engine, codec_for(layout), RequestParser(layout), self.health, waited, remember
        )
        self._cluster = cluster
        self._names = names
        self._connection: WorkerConnection | None = None

    def lag(self) -> int:
        """Of this replica's share of the requests."""
        return self._connection.lag() if self._connection else 0

    def partitions(self) -> set[client.TopicPartition]:
        """This replica's share of the request topic."""
        return self._connection.partitions() if self._connection else set()

    async def run(self) -> NoReturn:
        await self.health.retry_forever(self._serve)

    async def _serve(self) -> None:
        cluster, names = self._cluster, self._names
        assert self._engine.checkpoints is not None
        name = group.client_name(
            self._engine.checkpoints.file.path, names.train, self._engine.model
        )
        requests = await topics.describe_input(cluster, names, names.requests)
        check_members = partial(group.check_members, cluster, names.group_name, name)
        await check_members(joined=False)
        options = {"group_id": names.group_name, "client_id": name, **group.OPTIONS}
        async with Writer(cluster, names.replies, len(requests.partitions)) as writer:
            outgoing = await writer.outgoing()
            async with client.open_consumer(
                cluster, fetch_max_bytes=4 << 20, **options
            ) as consumer:
                self._connection = connection = WorkerConnection(
                    self._answerer, consumer, writer, outgoing, requests
                )
                try:
                    await together(
                        connection.answer(partial(check_members, joined=True)),
                        connection.deliver(),
                        connection.commit(),
                    )
                finally:
                    self._connection = None
                    await connection.finish()
