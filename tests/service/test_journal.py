import asyncio
import errno
import json
import os
import shutil
import threading
from contextlib import asynccontextmanager

import pytest
from brokers import until
from support import submit

from streamtext import Engine, NaiveBayes
from streamtext.errors import SourceError
from streamtext.records import Layout
from streamtext.service.journal import Journal
from streamtext.service.journal_files import JournalFiles


def messages(*numbers, **more):
    return [(b"", json.dumps({"text": f"n{n}", "label": "a"} | more).encode()) for n in numbers]


def learned(engine):
    """Each message's number, as often as it was counted."""
    counts = engine.model.counts()
    return sorted(int(word[1:]) for word in counts for _ in range(int(counts[word]["a"])))


@asynccontextmanager
async def running(folder):
    engine = Engine(NaiveBayes(features="words"), snapshot=folder / "m.json", snapshot_every_s=None)
    async with engine, Journal(engine, Layout()) as journal:
        task = asyncio.create_task(journal.run())
        ready = asyncio.create_task(journal.caught_up.wait())
        await asyncio.wait([task, ready], return_when=asyncio.FIRST_COMPLETED)
        try:
            yield (task.result() if task.done() else engine), journal
        finally:
            for each in (task, ready):
                each.cancel()
            await asyncio.wait([task, ready])


@pytest.fixture
async def crashed(tmp_path):
    """The files of a killed service: 0 to 4 are in snapshots, and 5 to 7 only in the journal."""
    async with running(tmp_path / "live") as (engine, journal):
        for number in range(5):
            await submit(journal, messages(number))
            await engine.checkpoint()
        await submit(journal, messages(5))
        await submit(journal, messages(6, 7))
        return shutil.copytree(tmp_path / "live", tmp_path / "crashed")


def files(folder):
    return sorted((folder / "m.json.journal").glob("*.log"))


async def test_a_restart_learns_what_the_snapshot_lacks_once(crashed):
    for more in (8, 9):
        async with running(crashed) as (engine, journal):
            assert (learned(engine), journal.lag()) == (list(range(more)), 0)
            await submit(journal, messages(more))


async def test_it_is_trimmed_only_behind_the_oldest_snapshot(crashed):
    assert [int(path.stem[-4:]) for path in files(crashed)] == [3, 4, 5]
    for name in ("m.json", "m.json.1"):
        (crashed / name).write_bytes((crashed / name).read_bytes()[:-30])
    async with running(crashed) as (engine, _):
        assert learned(engine) == list(range(8))


async def test_only_its_owner_can_read_it(tmp_path):
    async with running(tmp_path) as (_, journal):
        await submit(journal, messages(1))
    for path in (tmp_path / "m.json.journal", *files(tmp_path)):
        assert path.stat().st_mode & 0o077 == 0


def test_a_write_torn_at_any_byte_loses_only_itself(tmp_path):
    written = JournalFiles(tmp_path)
    first = written.append([b'"a"'])
    (path,) = tmp_path.iterdir()
    whole = path.stat().st_size
    written.append([b'"b"', b'"c"'])
    written.close()
    data = path.read_bytes()
    for size in range(len(data)):
        for filling in (b"", bytes(len(data) - size)):
            for old in tmp_path.iterdir():
                old.unlink()
            path.write_bytes(data[:size] + filling)
            reopened = JournalFiles(tmp_path)
            reopened.recover()
            last = reopened.append([b'"d"'])
            reopened.close()
            assert list(reopened.read(0)) == [first] * (size >= whole) + [last]


def damage_a_line(folder):
    files(folder)[-1].write_bytes(files(folder)[-1].read_bytes().replace(b"n5", b"n9"))


def lose_a_file(folder):
    files(folder)[1].unlink()
    (folder / "m.json.2").replace(folder / "m.json")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (damage_a_line, "damaged"),
        (lose_a_file, "missing"),
        (lambda folder: (folder / "m.json").unlink(), "missing, or older"),
        (lambda folder: [path.unlink() for path in files(folder)[1:]], "past the end"),
    ],
)
async def test_files_that_would_lose_examples_stop_the_start(crashed, fault, cause):
    fault(crashed)
    before = [path.read_bytes() for path in files(crashed)]
    with pytest.raises(SourceError, match=cause):
        async with running(crashed):
            pass
    assert [path.read_bytes() for path in files(crashed)] == before
    shutil.rmtree(crashed / "m.json.journal")  # the remedy that the message gives
    async with running(crashed) as (engine, journal):
        await submit(journal, messages(20))
        assert learned(engine)[-1] == 20


async def test_a_snapshot_of_a_copy_that_went_another_way_is_refused(crashed, tmp_path):
    for folder, number in ((crashed, 8), (tmp_path / "live", 9)):
        async with running(folder) as (_, journal):
            await submit(journal, messages(number))
    shutil.copy(tmp_path / "live/m.json", crashed)
    with pytest.raises(SourceError, match="other messages"):
        async with running(crashed):
            pass


async def test_submissions_share_a_sync_and_each_gets_its_own_refusals(tmp_path, monkeypatch):
    async with running(tmp_path) as (engine, journal):
        await submit(journal, messages(0))
        syncs, sync = [], os.fsync
        monkeypatch.setattr(os, "fsync", lambda file: syncs.append(sync(file)))
        bad = messages(100) + messages(101, action="unlearn")
        calls = [submit(journal, messages(n)) for n in range(1, 100)] + [submit(journal, bad)]
        *fine, refused = await asyncio.gather(*calls)
        assert len(syncs) == 1
        assert not any(fine) and {at: r.reason for at, r in refused.items()} == {1: "not_learned"}
        assert learned(engine) == list(range(101))


@pytest.mark.parametrize("call", ["write", "fsync"])
async def test_a_full_disk_refuses_and_then_recovers(tmp_path, monkeypatch, call):
    real = os.write

    def full(file, data=b""):
        real(file, data[:9])
        raise OSError(errno.ENOSPC, "No space left on device")

    async with running(tmp_path / "live") as (engine, journal):
        await submit(journal, messages(0))
        with monkeypatch.context() as patch, pytest.raises(SourceError, match="No space"):
            patch.setattr(os, call, full)
            await submit(journal, messages(1))
        await submit(journal, messages(2))
        shutil.copytree(tmp_path / "live", tmp_path / "crashed")
    async with running(tmp_path / "crashed") as (restarted, _):
        assert learned(engine) == learned(restarted) == [0, 2]


async def test_a_caller_that_leaves_and_a_stop_strand_nobody(tmp_path):
    async with running(tmp_path) as (engine, journal):
        leaving = asyncio.create_task(submit(journal, messages(0)))
        await asyncio.sleep(0)
        leaving.cancel()
        await submit(journal, messages(1))
        assert learned(engine) == [0, 1]
        late = asyncio.create_task(submit(journal, messages(2)))
    for call in (late, submit(journal, messages(3))):
        with pytest.raises(SourceError, match="stopping"):
            await call


async def test_a_hung_disk_acknowledges_nothing_and_shows_as_a_stall(tmp_path, monkeypatch):
    monkeypatch.setattr("streamtext.service.journal._STALLED_S", 0.01)
    freed = threading.Event()
    async with running(tmp_path) as (_, journal):
        monkeypatch.setattr(os, "fsync", lambda _: freed.wait(60))
        call = asyncio.create_task(submit(journal, messages(0)))
        await until(lambda: journal.stalled)
        assert (call.done(), journal.lag()) == (False, 1)
        freed.set()
        await call
        await until(lambda: not journal.stalled)
