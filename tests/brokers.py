"""A real Kafka broker, run by scripts/kafka, and plain aiokafka clients to check it with."""

import asyncio
import itertools
import json
import os
import shutil
import signal
import socket
import subprocess
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import KafkaError

SCRIPT = Path(__file__).parents[1] / "scripts" / "kafka"

# For confluent-kafka, which by default keeps a partition's messages at a frozen broker for up to
# a minute after the cluster has replaced it. That would look like a pause in the replies.
IMPATIENT = {
    "socket.timeout.ms": 2000,
    "socket.connection.setup.timeout.ms": 2000,
    "topic.metadata.refresh.interval.ms": 300,
    "log_level": 0,
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def missing_program():
    return next((name for name in ("java", "mvn") if not shutil.which(name)), None)


async def until(condition, timeout_s=90):
    """Wait for `condition()` to be true, and return it."""
    async with asyncio.timeout(timeout_s):
        while not (result := condition()):
            await asyncio.sleep(0.02)
    return result


class Broker:
    """`address` is for --brokers. As a context manager, it is started and then wiped."""

    def __init__(self, folder, ports=None, **environment):
        self.ports = ports or [free_port()]
        self.address = ",".join(f"127.0.0.1:{port}" for port in self.ports)
        self.folder = Path(folder)
        self._environment = os.environ | {"KAFKA_DATA": str(folder)} | environment
        self._numbers = itertools.count()

    def __enter__(self):
        self.do("start")
        return self

    def __exit__(self, *_):
        self.do("wipe")

    def do(self, action):
        command = [SCRIPT, action, *map(str, self.ports)]
        result = subprocess.run(command, env=self._environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr

    def signal(self, number):
        os.kill(int((self.folder / "pid").read_text()), number)

    def name(self, stem="topic"):
        """A topic or group name that no other test has."""
        return f"{stem}-{next(self._numbers)}"

    @asynccontextmanager
    async def admin(self):
        admin = AIOKafkaAdminClient(bootstrap_servers=self.address)
        await admin.start()
        try:
            yield admin
        finally:
            await admin.close()

    async def create(self, partitions=1, name=None, **settings):
        """A new topic's name. A setting has _ where Kafka has a dot."""
        name = name or self.name()
        settings = {key.replace("_", "."): str(value) for key, value in settings.items()}
        async with self.admin() as admin:
            topic = NewTopic(name, partitions, len(self.ports), topic_configs=settings)
            response = await admin.create_topics([topic])
            assert response.topic_errors[0][1] == 0, response
            while name not in await admin.list_topics():
                await asyncio.sleep(0.02)
        return name

    def producer(self, **options):
        return AIOKafkaProducer(bootstrap_servers=self.address, enable_idempotence=True, **options)

    async def send(self, topic, values, partition=None, **options):
        """Write bytes, None or JSON values, to one partition or to each in turn."""
        async with self.producer(max_batch_size=200_000, **options) as producer:
            every = sorted(await producer.partitions_for(topic))
            turns = itertools.cycle(every if partition is None else [partition])
            sent = []
            for value in values:
                if not isinstance(value, bytes | None):
                    value = json.dumps(value).encode()
                key = b"gone" if value is None else None
                sent.append(await producer.send(topic, value, key, next(turns)))
            await asyncio.gather(*sent)

    async def read(self, topic, count=0, timeout_s=90):
        """All of a topic's records, once there are at least `count`."""
        async with self.admin() as admin, asyncio.timeout(timeout_s):
            while topic not in await admin.list_topics():
                await asyncio.sleep(0.05)
        options = {"auto_offset_reset": "earliest", "fetch_max_wait_ms": 50}
        async with (
            AIOKafkaConsumer(topic, bootstrap_servers=self.address, **options) as consumer,
            asyncio.timeout(timeout_s),
        ):
            parts = [TopicPartition(topic, n) for n in consumer.partitions_for_topic(topic)]
            ends = await consumer.end_offsets(parts)
            records = []
            while len(records) < count or any([await consumer.position(p) < ends[p] for p in ends]):
                for some in (await consumer.getmany(timeout_ms=50)).values():
                    records += some
            return records


class ThreeBrokers(Broker):
    """One cluster. `nodes` has each broker by its id."""

    def __init__(self, folder):
        super().__init__(folder, [free_port() for _ in range(3)])
        self.nodes = {
            node: Broker(self.folder / f"broker-{port}", [port])
            for node, port in enumerate(self.ports, 1)
        }

    async def _partitions(self, topic=None):
        async with self.admin() as admin:
            topics = await admin.describe_topics()
        return [p for each in topics if topic in (None, each["topic"]) for p in each["partitions"]]

    async def leader(self, topic):
        return self.nodes[(await self._partitions(topic))[0]["leader"]]

    async def coordinator(self):
        """Of every group, since their offsets have one partition."""
        return await self.leader("__consumer_offsets")

    async def whole(self):
        """Wait until every partition has all three copies again."""
        async with asyncio.timeout(120):
            while True:
                with suppress(KafkaError):
                    if {len(each["isr"]) for each in await self._partitions()} == {3}:
                        return
                await asyncio.sleep(0.3)

    @asynccontextmanager
    async def without(self, node, kill):
        """Kill or freeze one broker for the time of the block."""
        node.signal(signal.SIGKILL if kill else signal.SIGSTOP)
        try:
            yield
        finally:
            if not kill:
                node.signal(signal.SIGCONT)
        if kill:
            await asyncio.to_thread(node.do, "start")
        await self.whole()
