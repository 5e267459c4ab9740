"""Learns a Kafka topic up to its present end, with its partitions shared among the jobs."""

from collections.abc import Callable, Sequence
from functools import partial

from streamtext.errors import SourceError
from streamtext.jobs.driver import BlockingDriver
from streamtext.kafka.source.reader import TopicSource
from streamtext.records.layout import MOST_MISFITS
from streamtext.stream.batch import Batch


def learn_topic(
    driver: BlockingDriver, shares: Sequence[TopicSource], advance: Callable[[int], object]
) -> None:
    """`shares` has a source for each job, this process's first."""
    own, *others = shares

    def told(batch: Batch) -> None:
        advance(len(batch.texts))
        misfits = driver.tally.by_reason["missing"] >= MOST_MISFITS
        if misfits and not (driver.model.examples or driver.pool):
            raise SourceError(f"learned nothing from {own.topic}: every record was set aside")

    with driver.reading(own.topic):
        if driver.pool is not None:
            driver.pool.assign([partial(other.batches, driver.positions) for other in others])
        driver.follow(own, told)
        driver.wait_for_workers()
        driver.save()
        driver.retry_waiting()
        if not (driver.model.examples or driver.tally.count or driver.session.waiting):
            raise SourceError(f"learned nothing from {own.topic}: it has no examples")
