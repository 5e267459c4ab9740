"""`streamtext serve` against a real broker, beside other aiokafka services. Needs Linux's /proc.

Rates are per CPU-second of the service's process, on a backlog that arrives after it has started.
"""

import asyncio
import itertools
import logging
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import orjson
from aiokafka import TopicPartition

from benchmarks.harness import Row, corpus
from streamtext.kafka import Cluster, client
from streamtext.kafka.writer import Writer

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from brokers import Broker, until

PARTITIONS = 4
RATE = 1000
LATENCY_S = 12


class Contender:
    """A service's process, with topics of its own."""

    def __init__(self, broker: Broker) -> None:
        self.broker = broker
        self.cluster = Cluster(broker.address)
        self.log = broker.folder / broker.name("log")
        self.learned = 0

    @asynccontextmanager
    async def running(self, kind: str, *options: str) -> AsyncIterator["Contender"]:
        topics = [await self.broker.create(PARTITIONS) for _ in range(3)]
        self.train, self.ask, self.reply = topics
        command = ["benchmarks._kafka_peers", kind, self.broker.address, *topics]
        if kind in ("streamtext", "http"):
            command = ["streamtext", "serve", "--model", f"{self.log}.json", *options]
            command += ["--status-every", "0.2"]
        if kind == "http":
            command += ["--http", "127.0.0.1:0"]
        elif kind == "streamtext":
            command += ["--brokers", self.broker.address]
            command += ["--train-topic", self.train, "--request-topic", self.ask]
            command += ["--reply-topic", self.reply, "--group", self.ask]
        with self.log.open("w") as log:
            self.process = subprocess.Popen([sys.executable, "-m", *command], stderr=log)
        try:
            await self.logs("ready")
            yield self
        finally:
            self.process.kill()
            self.process.wait()

    @property
    def url(self) -> str:
        return re.findall(r"http://[\d.:]+", self.log.read_text())[0]

    async def logs(self, text: str) -> None:
        await until(lambda: text in self.log.read_text(), 300)

    def cpu_s(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    async def load(self, topic: str, values: list[bytes]) -> float:
        """Publish while the service is frozen. Returns its CPU time so far."""
        async with Writer(self.cluster, topic, None) as writer:
            outgoing = await writer.outgoing()
            for n in range(PARTITIONS):
                outgoing.add(n, [(None, value, ()) for value in values[n::PARTITIONS]])
            self.process.send_signal(signal.SIGSTOP)
            await writer.deliver(outgoing, 60)
        before = self.cpu_s()
        self.process.send_signal(signal.SIGCONT)
        return before

    async def learning(self, values: list[bytes]) -> float:
        before = await self.load(self.train, values)
        self.learned += len(values)
        await self.logs(f"learned {self.learned:,} ")
        return len(values) / (self.cpu_s() - before)

    async def answering(self, values: list[bytes]) -> float:
        parts = [TopicPartition(self.reply, n) for n in range(PARTITIONS)]
        async with client.open_consumer(self.cluster) as consumer:
            before = await self.load(self.ask, values)
            while sum((await consumer.end_offsets(parts)).values()) < len(values):
                await asyncio.sleep(0.05)
        return len(values) / (self.cpu_s() - before)

    async def p99_ms(self, texts: list[str], examples: list[bytes]) -> float:
        """While as many examples as requests arrive. The first two seconds warm up."""
        count = RATE * (LATENCY_S + 2)
        sent: dict[int, float] = {}
        waits: dict[int, float] = {}

        async def send(producer: Any) -> None:
            started = time.perf_counter()
            for n in range(count):
                await asyncio.sleep(started + n / RATE - time.perf_counter())
                sent[n] = time.perf_counter()
                await producer.send(self.ask, orjson.dumps({"id": n, "text": texts[n]}))
                if n % 10 == 0:  # in tens, or this process and the broker fill a small machine
                    for example in examples[n : n + 10]:
                        await producer.send(self.train, example)

        async with (
            self.broker.producer() as producer,
            client.open_consumer(self.cluster, auto_offset_reset="earliest") as consumer,
        ):
            consumer.assign([TopicPartition(self.reply, n) for n in range(PARTITIONS)])
            sending = asyncio.create_task(send(producer))
            while len(waits) < count:
                for record in itertools.chain(*(await consumer.getmany(timeout_ms=500)).values()):
                    n = orjson.loads(record.value)["id"]
                    waits.setdefault(n, time.perf_counter() - sent[n])
            await sending
        ordered = sorted(waits[n] for n in range(2 * RATE, count))
        return 1000 * ordered[len(ordered) * 99 // 100]


async def measure(broker: Broker) -> list[Row]:
    texts, labels = corpus("tweeteval_sentiment")
    examples = [orjson.dumps({"text": x, "label": y}) for x, y in zip(texts, labels, strict=True)]
    requests = [orjson.dumps({"id": n, "text": text}) for n, text in enumerate(texts * 4)]
    async with Contender(broker).running("river") as peer:
        river = await peer.learning(examples[:20_000]), await peer.answering(requests[:20_000])
    async with Contender(broker).running("streamtext") as ours:
        rates = await ours.learning(examples * 4), await ours.answering(requests)
    async with Contender(broker).running("bare") as peer:
        bare = await peer.learning(examples * 10)
    async with Contender(broker).running("streamtext", "--features", "words") as ours:
        words = await ours.learning(examples * 10)
    async with Contender(broker).running("echo") as peer:
        echo = await peer.p99_ms(texts, examples)
    async with Contender(broker).running("streamtext", "--snapshot-every", "2") as ours:
        await ours.learning(examples)
        p99 = await ours.p99_ms(texts, examples)
    work = "Kafka request to reply, p99 at 1,000 a second while learning and snapshotting"
    return [
        Row("Kafka, defaults: examples learned", rates[0], "River + aiokafka", river[0], 30),
        Row("Kafka, defaults: requests answered", rates[1], "River + aiokafka", river[1], 20),
        Row("Kafka, defaults: examples learned", rates[0], "bare `getmany` + orjson", bare, 0.4),
        Row("Kafka, `words`: examples learned", words, "bare `getmany` + orjson", bare, 0.5),
        Row(work, p99, "bare aiokafka echo", echo, 0.5, " ms", lower_is_better=True),
    ]


def run() -> Iterator[Row]:
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory() as folder, Broker(Path(folder) / "kafka") as broker:
        yield from asyncio.run(measure(broker))
