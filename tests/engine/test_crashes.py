"""Whatever the crashes, a source that can be read again ends as if there had been none.

A crash is a copy of the folder, made between two steps of file work; the next run starts from it.
"""

import asyncio
import csv
import gzip
import json
import os
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import made_up, submit

from streamtext import Engine, NaiveBayes, load
from streamtext.engine import Batch
from streamtext.records import InputFile, Layout
from streamtext.service.journal import Journal
from streamtext.snapshot import Span

COUNT = 120
TEXTS, LABELS = made_up(COUNT)
BAD = set(range(5, COUNT, 17))
RECORDS = [{"text": TEXTS[n], "label": None if n in BAD else LABELS[n]} for n in range(COUNT)]
FAULTS = ["kill", "kill while saving", "kill and damage", "cancel"]


class Memory:
    """Two partitions, read in batches of any size."""

    def __init__(self, _, chance):
        self.chance = chance

    async def feed(self, engine, step):
        async def batches():
            for name, records in ("even", RECORDS[::2]), ("odd", RECORDS[1::2]):
                while (start := engine.positions.next(name) or 0) < len(records):
                    part = records[start : start + self.chance.randint(1, 12)]
                    yield Batch(
                        [record["text"] for record in part],
                        [record["label"] for record in part],
                        spans=[Span(name, start, start + len(part))],
                        trace=lambda at, name=name, start=start: (f"{name}:{start + at}", None),
                    )
                    await step()

        await engine.follow(batches())


class File:
    def __init__(self, folder, name):
        self.path = folder / name
        rows = [record | {"padding": "x" * 12_000} for record in RECORDS]  # for many batches
        with (gzip.open if name.endswith("gz") else open)(self.path, "wt", newline="") as file:
            if name.endswith("csv"):
                csv.writer(file).writerows([rows[0].keys(), *[row.values() for row in rows]])
            else:
                file.writelines(json.dumps(row) + "\n" for row in rows)

    async def feed(self, engine, step):
        for batch in InputFile(self.path).batches(engine.positions):
            await engine.apply(batch)
            await step()


class Journalled:
    def __init__(self, _, chance):
        self.chance = chance
        self.acknowledged = 0

    async def feed(self, engine, step):
        async with Journal(engine, Layout()) as journal, asyncio.TaskGroup() as tasks:
            running = tasks.create_task(journal.run())
            await journal.caught_up.wait()
            start = sum(span.end for span in engine.positions.spans())
            assert start >= self.acknowledged
            while part := RECORDS[start : start + self.chance.randint(1, 12)]:
                await submit(journal, [(b"", json.dumps(record).encode()) for record in part])
                start += len(part)
                if await step():
                    self.acknowledged = start
            running.cancel()


SOURCES = {
    "memory": Memory,
    "jsonl": lambda folder, _: File(folder, "in.jsonl"),
    "gzip": lambda folder, _: File(folder, "in.jsonl.gz"),
    "csv": lambda folder, _: File(folder, "in.csv"),
    "journal": Journalled,
}


class Life:
    """One run of an engine, which meets its `fault` after a few batches or steps of a save."""

    def __init__(self, folder, heir, fault, chance, origins):
        self.folder, self.heir, self.fault, self.chance = folder, heir, fault, chance
        self.origins = origins
        self.fuse = chance.randint(1, 12 if fault == "kill while saving" else 3)
        self.saves = []

    def crash(self):
        shutil.copytree(self.folder, self.heir)
        if self.fault == "kill and damage" and (self.heir / "m.1").exists():
            data = (self.heir / "m").read_bytes()
            (self.heir / "m").write_bytes(data[: self.chance.randrange(len(data))])

    def watching(self, call):
        def step_of_a_save(*arguments):
            if self.fault == "kill while saving":
                self.fuse -= 1
                if self.fuse == 0:
                    self.crash()
            return call(*arguments)

        return step_of_a_save

    async def step(self):
        """After each batch. Says whether the process is still alive."""
        if self.heir.exists():
            self.task.cancel()
            return False
        if self.chance.random() < 0.6:
            self.saves.append(asyncio.create_task(self.engine.checkpoint()))
            await asyncio.sleep(0)
        if self.fault in ("kill", "kill and damage", "cancel"):
            self.fuse -= 1
            if self.fuse == 0 and self.fault == "cancel":
                asyncio.get_running_loop().call_soon(self.task.cancel)
            elif self.fuse == 0:
                await asyncio.to_thread(self.crash)
        return True

    def set_aside(self, rejected):
        if not self.heir.exists():
            self.origins.add(rejected.origin)

    async def run(self, source):
        """Returns the folder that the next run finds."""

        async def live():
            async with self.engine:
                try:
                    await source.feed(self.engine, self.step)
                finally:
                    await asyncio.gather(*self.saves)

        model = NaiveBayes("words")
        self.engine = Engine(model, snapshot=self.folder / "m", on_error=self.set_aside)
        self.task = asyncio.create_task(live())
        await asyncio.wait([self.task])
        assert self.task.cancelled() or self.task.result() is None
        return self.heir if self.heir.exists() else self.folder


@pytest.mark.parametrize(
    "seed", [0, *[pytest.param(n, marks=pytest.mark.compiled_only) for n in range(1, 5)]]
)
@pytest.mark.parametrize("kind", SOURCES)
async def test_every_example_is_counted_once(tmp_path, monkeypatch, kind, seed):
    # With one thread for all file work, a copy made in it shows a single moment.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
    chance = random.Random(seed)
    source = SOURCES[kind](tmp_path, chance)
    folder, origins, crashes = tmp_path / "first", set(), 0
    for number, fault in enumerate([*chance.sample(FAULTS * 2, 8), None]):
        life = Life(folder, tmp_path / str(number), fault, chance, origins)
        with monkeypatch.context() as patch:
            for name in "fsync", "link", "replace":
                patch.setattr(os, name, life.watching(getattr(os, name)))
            folder = await life.run(source)
        crashes += folder == life.heir

    undisturbed = NaiveBayes("words")
    undisturbed.learn_many(TEXTS, [row["label"] for row in RECORDS], on_error=lambda *_: None)
    model = load(folder / "m")
    assert model.counts() == undisturbed.counts()
    assert model.labels == undisturbed.labels
    assert life.engine.metrics.count == COUNT - len(BAD)
    assert len(origins) == len(BAD)
    assert crashes >= 2
