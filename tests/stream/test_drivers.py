"""Both drivers over every source, with crashes and with batches that fail half-way."""

import asyncio
import csv
import json
import random
import shutil
from collections.abc import AsyncIterable
from contextlib import aclosing, suppress

import pytest
from commands import assert_holds
from support import made_up

from streamtext import Cluster, Engine, Example, NaiveBayes, SnapshotError, SourceError, load
from streamtext.engine.streams import QueueSource
from streamtext.jobs.driver import BlockingDriver
from streamtext.kafka.source.reader import TopicSource
from streamtext.models.recipe import Recipe
from streamtext.records import InputFile, Layout, RejectLog
from streamtext.records.files import byte_stream, folders
from streamtext.service import journal
from streamtext.service.journal_files import JournalFiles
from streamtext.snapshot import SnapshotFile, Span, resume
from streamtext.stream.batch import Batch

ROWS = [(f"{x} n{n}", y) for n, (x, y) in enumerate(zip(*made_up(240), strict=True))]
RECORDS = [{"text": text, "label": label} for text, label in ROWS]


class Crash(BaseException):
    pass


class FailingLabel:
    @property
    def shape(self):
        raise MemoryError


class Faulty:
    """A source that calls `fault(batch)` on each batch, and ends with the last example."""

    def __init__(self, source, fault, learned):
        self.source, self.fault, self.left = source, fault, len(ROWS) - learned

    def batches(self, positions):
        batches = self.source.batches(positions)
        return (
            self.until_the_end(batches)
            if isinstance(batches, AsyncIterable)
            else map(self.fault, batches)
        )

    async def until_the_end(self, batches):
        async with aclosing(batches):
            while self.left:
                batch = await anext(batches)
                self.left -= len(batch.texts)
                yield self.fault(batch)


def run_engine(path, make, fault):
    """`fault` may ask for a save. A crash keeps the files as they were at that moment."""

    async def main():
        async with Engine(Recipe(), snapshot=path, snapshot_every_s=None) as engine:
            saves = []
            source = Faulty(
                make(engine.model.examples),
                lambda batch: fault(
                    batch, lambda: saves.append(asyncio.create_task(engine.checkpoint()))
                ),
                engine.model.examples,
            )
            try:
                await engine.follow(source)
            except Crash:
                shutil.rmtree(path.parent.with_name("crashed"), ignore_errors=True)
                await asyncio.gather(*saves)
                shutil.copytree(path.parent, path.parent.with_name("crashed"))
                raise
            finally:
                await asyncio.gather(*saves, return_exceptions=True)

    try:
        asyncio.run(main())
    except Crash:
        shutil.rmtree(path.parent)
        path.parent.with_name("crashed").rename(path.parent)
        raise


def run_blocking(path, make, fault):
    with SnapshotFile(path) as file:
        driver = BlockingDriver(file, resume(file, Recipe()), RejectLog())
        learned = driver.model.examples
        with driver.running():
            driver.follow(Faulty(make(learned), lambda batch: fault(batch, driver.save), learned))


def file_source(name):
    def prepare(folder, _):
        with (folder / name).open("w", newline="") as file:
            if name.endswith("csv"):
                csv.writer(file).writerows([("text", "label"), *ROWS])
            else:
                file.writelines(json.dumps(record) + "\n" for record in RECORDS)
        return lambda _: InputFile(folder / name)

    return prepare


def folder_source(folder, _):
    for n, (text, label) in enumerate(ROWS):
        (folder / "texts" / label).mkdir(parents=True, exist_ok=True)
        (folder / "texts" / label / str(n)).write_text(text)
    return lambda _: InputFile(folder / "texts")


def queue_source(*_):
    """It has no positions, so its producer goes on from what the model has."""

    def make(learned):
        queue = asyncio.Queue()
        for row in ROWS[learned:]:
            queue.put_nowait(Example(*row))
        return QueueSource(queue)

    return make


def journal_source(folder, _):
    files = JournalFiles(folder / "writer.journal")
    files.recover()
    for start in range(0, len(ROWS), 20):
        files.append([json.dumps(record).encode() for record in RECORDS[start : start + 20]])
    files.close()

    def make(_):
        source = journal.Journal(Engine(NaiveBayes(), snapshot=folder / "writer"), Layout())
        source._files.recover()
        return source

    return make


def topic_source(_, request):
    broker = request.getfixturevalue("broker")
    topic = asyncio.run(broker.create(2))
    asyncio.run(broker.send(topic, RECORDS))
    return lambda _: TopicSource(Cluster(broker.address), topic, Layout())


SOURCES = {
    "jsonl": file_source("in.jsonl"),
    "csv": file_source("in.csv"),
    "folder": folder_source,
    "queue": queue_source,
    "journal": journal_source,
    "topic": topic_source,
}


@pytest.fixture(
    params=[pytest.param(n, marks=[pytest.mark.compiled_only] * (n == "topic")) for n in SOURCES]
)
def make(request, tmp_path, monkeypatch):
    monkeypatch.setattr(byte_stream, "BLOCK", 1000)
    monkeypatch.setattr(folders, "_MOST", 20)
    monkeypatch.setattr(journal, "_REPLAY_MESSAGES", 20)
    monkeypatch.setattr("streamtext.engine.streams._MOST", 20)
    monkeypatch.setattr("streamtext.kafka.messages.FetchSize._MOST", 20)
    return SOURCES[request.param](tmp_path, request)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "models" / "model.json"


drivers = pytest.mark.parametrize("run", [run_engine, run_blocking])


@drivers
def test_every_example_counts_once_through_crashes(run, make, path):
    chance, crashes = random.Random(1), []

    def fault(batch, save):
        if chance.random() < 0.5:
            save()
        if batch.texts and chance.random() < 0.3:
            crashes.append(batch)
            raise Crash
        return batch

    while True:
        with suppress(Crash):
            run(path, make, fault)
            break
    assert len(crashes) > 1
    assert_holds(path, ROWS)


@drivers
def test_a_batch_that_fails_half_way_is_never_saved(run, make, path):
    run_so_far = []

    def crash_after_a_save(batch, save):
        if sum(run_so_far) > 40:
            save()
            raise Crash
        run_so_far.append(len(batch.texts))
        return batch

    def fail(batch, _):
        if len(batch.texts) < 2:
            return batch
        return batch._replace(labels=[*batch.labels[:-1], FailingLabel()])

    with pytest.raises(Crash):
        run(path, make, crash_after_a_save)
    saved = path.read_bytes()
    assert load(saved).examples == sum(run_so_far)
    with pytest.raises((MemoryError, SnapshotError)):
        run(path, make, fail)
    assert path.read_bytes() == saved
    run(path, make, lambda batch, _: batch)
    assert_holds(path, ROWS)


async def test_a_copy_from_the_middle_of_a_batch_answers_but_cannot_go_on():
    copies = []
    engine = Engine(NaiveBayes(), on_error=lambda _: copies.append(engine.model.to_bytes()))
    batch = Batch(["good", "bad"], ["up", None], spans=[Span("table", 0, 2)])
    await engine.apply(batch)
    copy = Engine(load(copies[0]))
    assert (await copy.predict("good")).label == "up"
    with pytest.raises(SourceError, match="half-way"):
        await copy.apply(batch)
    await Engine(load(engine.model.to_bytes())).apply(batch._replace(spans=[Span("table", 2, 4)]))
