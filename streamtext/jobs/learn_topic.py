"""Learns a Kafka topic up to its present end, with its partitions shared among the jobs."""

import asyncio
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import partial

from streamtext.errors import SourceError
from streamtext.jobs.driver import BlockingDriver
from streamtext.kafka import topics
from streamtext.kafka.settings import Cluster
from streamtext.kafka.source.reader import read_to_end
from streamtext.records import Layout
from streamtext.snapshot import Positions
from streamtext.stream.batch import Batch

_GLANCE_S = 0.1  # how soon a signal or a checkpoint gets its turn while nothing arrives
_PATIENCE = 1000  # so many records that lack a field, and none that fits, mean a wrong name


def partitions_of(cluster: Cluster, topic: str) -> Sequence[int]:
    return asyncio.run(topics.describe(cluster, topic)).partitions


def learn_topic(
    run: BlockingDriver,
    cluster: Cluster,
    topic: str,
    shares: Sequence[Sequence[int]],
    layout: Layout,
    advance: Callable[[int], object],
) -> None:
    """`shares` has the partitions of each job, this process's first."""
    own, *others = [partial(_batches, cluster, topic, layout, run.positions, p) for p in shares]
    with run.reading(topic):
        if run.pool is not None:
            run.pool.assign(others)
        with closing(own()) as batches:
            for batch in batches:
                run.learn(batch)
                advance(len(batch.texts))
                run.watch.act()
                unfit = not run.model.examples and run.tally.by_reason["missing"] >= _PATIENCE
                if unfit and run.pool is None:
                    break
        while run.busy(_GLANCE_S):
            run.watch.act()
        run.save()
        if not run.model.examples and not run.tally.count:
            raise SourceError(f"learned nothing from {topic}: it has no examples")


def _batches(
    cluster: Cluster, topic: str, layout: Layout, positions: Positions, partitions: Sequence[int]
) -> Generator[Batch, None, None]:
    """The loop runs only while the next batch is awaited. An empty one means: none yet."""
    source = read_to_end(cluster, topic, layout, positions, partitions)

    async def following() -> Batch | None:
        return await anext(source, None)

    loop = asyncio.new_event_loop()
    try:
        while True:
            task = loop.create_task(following())
            while not loop.run_until_complete(asyncio.wait([task], timeout=_GLANCE_S))[0]:
                yield Batch()
            if (batch := task.result()) is None:
                return
            yield batch
    finally:
        task.cancel()
        loop.run_until_complete(asyncio.gather(task, return_exceptions=True))
        loop.run_until_complete(loop.shutdown_asyncgens())
        loop.close()
