"""A service under test, as a task or as a process, on topics of its own."""

import asyncio
import json
import signal
import subprocess
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import replace

import support
from brokers import until

from streamtext import NaiveBayes, load
from streamtext.kafka import Cluster, Topics
from streamtext.service import Service


def examples(count, seed=0):
    return [
        {"text": x, "label": y} for x, y in zip(*support.made_up(count, seed=seed), strict=True)
    ]


def requests(count, start=0):
    return [{"id": n, "text": f"c0x{n % 12} w1"} for n in range(start, start + count)]


def learned(rows):
    model = NaiveBayes()
    model.learn_many([row["text"] for row in rows], [row["label"] for row in rows])
    return model


def counts(model):
    """What a count model has learned, whatever the order."""
    return model.labels, model.counts()


class Rig:
    @classmethod
    async def on(cls, broker, folder, partitions=2):
        rig = cls()
        rig.broker, rig.path, rig.cluster = broker, folder / "model.json", Cluster(broker.address)
        rig.train, rig.requests = await broker.create(partitions), await broker.create(partitions)
        rig.replies, rig.group = broker.name("replies"), broker.name("group")
        return rig

    def service(self, topics=(), **settings):
        names = Topics(self.train, self.requests, self.replies, group=self.group)
        settings = {"snapshot": self.path, "cluster": self.cluster} | settings
        return Service(NaiveBayes(), topics=replace(names, **dict(topics)), **settings)

    @asynccontextmanager
    async def running(self, ready=True, **settings):
        """The service as a task. `service.until` fails at once if the service does."""
        service = self.service(**settings)
        service.task = task = asyncio.create_task(service.run())
        service.until = lambda holds: until(lambda: (task.done() and task.result()) or holds())
        service.learns = lambda n: service.until(lambda: service.engine.model.examples >= n)
        try:
            if ready:
                await service.until(lambda: service.ready)
            yield service
        finally:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task

    async def catch_up(self, **settings):
        """Run the service until it is ready, and return the model that it saves."""
        async with self.running(**settings):
            pass
        return load(self.path)

    def arguments(self, *more, path=None):
        return [
            *("serve", "--model", path or self.path, "--brokers", self.broker.address),
            *("--train-topic", self.train, "--request-topic", self.requests),
            *("--reply-topic", self.replies, "--group", self.group, "--no-drift", *more),
        ]

    @contextmanager
    def process(self, *more, path=None, **options):
        log = self.path.parent / self.broker.name("log")
        with log.open("w") as errors:
            command = [*support.COMMAND, *map(str, self.arguments(*more, path=path))]
            process = subprocess.Popen(command, stderr=errors, **options)
        process.log = log.read_text
        try:
            yield process
        finally:
            process.kill()
            process.wait()

    async def answers(self, count):
        return [json.loads(record.value) for record in await self.broker.read(self.replies, count)]

    def dead_letters(self):
        lines = self.path.with_name("model.json.dead-letters.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines]


async def logs(process, text):
    await until(lambda: text in process.log() or process.poll() is not None)
    assert text in process.log()


async def terminate(process, timeout_s=60):
    process.send_signal(signal.SIGTERM)
    await until(lambda: process.poll() is not None, timeout_s)
    assert process.returncode == 0, process.log()
    assert "Traceback" not in process.log()
