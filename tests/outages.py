"""Freezes and kills each of three brokers under a service, and times the pause in its replies."""

import asyncio
import itertools
import json
import logging
import tempfile
import time
from contextlib import asynccontextmanager
from pathlib import Path

import confluent_kafka
from brokers import IMPATIENT, ThreeBrokers, until
from serving import Rig, logs, terminate

PARTITIONS = 3


class SteadyService:
    """A service that is sent a request in each partition twenty times a second."""

    def __init__(self, rig, process):
        self.rig, self.process = rig, process
        self.written = [[] for _ in range(PARTITIONS)]
        """When each partition's replies were appended, by the brokers' clock."""

    async def exchange(self):
        settings = {"bootstrap.servers": self.rig.broker.address, **IMPATIENT}
        producer = confluent_kafka.Producer(settings)
        consumer = confluent_kafka.Consumer(
            settings | {"group.id": "unused", "enable.auto.commit": False}
        )
        consumer.assign(
            [confluent_kafka.TopicPartition(self.rig.replies, n, 0) for n in range(PARTITIONS)]
        )
        try:
            for turn in itertools.count():
                for n in range(PARTITIONS):
                    producer.produce(
                        self.rig.requests, json.dumps({"id": turn, "text": "hi"}), partition=n
                    )
                for reply in consumer.consume(1000, 0):
                    if not reply.error():
                        self.written[reply.partition()].append(reply.timestamp()[1] / 1000)
                await asyncio.sleep(0.05)
        finally:
            producer.purge()
            consumer.close()

    async def answers_after(self, moment):
        await until(lambda: all(times and times[-1] > moment for times in self.written), 60)

    async def outage(self, node, kill):
        """The longest pause in any partition's replies, from the fault to the cluster's repair."""
        started = time.time()
        async with self.rig.broker.without(node, kill):
            await self.answers_after(started + 1)
            await self.answers_after(time.time() + 2)
        await self.answers_after(time.time())
        pairs = [pair for times in self.written for pair in itertools.pairwise(times)]
        return max(later - earlier for earlier, later in pairs if later > started)


@asynccontextmanager
async def steady_service(brokers, folder):
    rig = await Rig.on(brokers, folder, PARTITIONS)
    await brokers.create(PARTITIONS, rig.replies, message_timestamp_type="LogAppendTime")
    with rig.process() as process:
        await logs(process, "ready")
        service = SteadyService(rig, process)
        exchange = asyncio.create_task(service.exchange())
        try:
            await service.answers_after(time.time())
            yield service
        finally:
            exchange.cancel()
            await asyncio.wait([exchange])
        await terminate(process)


async def main(brokers, folder):
    async with steady_service(brokers, folder) as service:
        for kill, (number, node) in itertools.product([False, True], brokers.nodes.items()):
            role = ", the coordinator" * (node is await brokers.coordinator())
            pause_s = await service.outage(node, kill)
            print(
                f"{'kill' if kill else 'freeze'} broker {number}{role}: {pause_s:.1f} s", flush=True
            )


if __name__ == "__main__":
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory() as folder, ThreeBrokers(Path(folder) / "kafka") as brokers:
        asyncio.run(main(brokers, Path(folder)))
