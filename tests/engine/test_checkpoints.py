import asyncio
import json
import signal
import subprocess
import sys
import threading

import pytest
from faults import no_room_past, until
from support import made_up

from streamtext import ConfigError, Engine, Example, NaiveBayes, SnapshotError, SourceError, load
from streamtext.engine import Batch
from streamtext.models.recipe import Recipe
from streamtext.snapshot import Positions, Span


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def engine_at(path, **options):
    return Engine(NaiveBayes("words"), snapshot=path, **options)


def same(count):
    """Examples whose every count is their number, so that a torn snapshot shows."""
    return [Example("all the same", "a")] * count


def whole(model):
    expected = {word: {"a": model.examples} for word in ("all", "the", "same")}
    counts = model.counts()
    assert not model.examples or {word: counts[word] for word in expected} == expected
    return model.examples


async def test_the_model_is_restored_in_place_with_its_metrics(path):
    async with engine_at(path) as engine:
        await engine.apply(Batch(*made_up(50)))
    model = NaiveBayes("words")
    async with Engine(model, snapshot=path) as again:
        assert again.model is model
        assert model.counts() == engine.model.counts()
        assert again.metrics.state() == engine.metrics.state()
    model.learn_one("between", "two runs")
    async with again:
        await again.learn("more", "positive")
    async with Engine(load(path), snapshot=path), Engine(Recipe()) as other:
        assert other.model.examples == 0
    async with Engine(Recipe(), snapshot=path) as last:
        assert (last.model.examples, last.metrics.count) == (52, 51)


async def test_a_failed_start_frees_the_path_and_a_second_engine_is_refused(path):
    async with engine_at(path) as engine:
        await engine.learn("a", "b")
        for second in engine_at(path), engine:
            with pytest.raises(SnapshotError, match="in use"):
                await second.__aenter__()
    with pytest.raises(ConfigError, match="other settings"):
        await Engine(NaiveBayes("bigrams"), snapshot=path).__aenter__()
    async with engine_at(path) as engine:
        assert engine.model.examples == 1


async def test_restarts_that_learn_nothing_keep_the_earlier_snapshots(path):
    for count in 30, 1, 0, 0, 0:
        async with engine_at(path) as engine:
            await engine.apply(Batch(*made_up(count)))
    assert sorted(load(file).examples for file in path.parent.iterdir()) == [30, 31]


async def test_it_saves_by_time_and_only_after_a_change(path):
    async with engine_at(path, snapshot_every_s=0.001) as engine:
        await engine.learn("a", "b")
        await until(lambda: path.exists() and load(path).examples == 1)
        await engine.checkpoints.catch_up()
        saved_at = engine.checkpoints.saved_at
        await asyncio.sleep(0.02)
        assert engine.checkpoints.saved_at == saved_at
        engine.model.relabel("a", "b", "c")
        await until(lambda: load(path).labels == {"c": 1})


async def test_it_saves_when_the_block_raises(path):
    with pytest.raises(KeyError):
        async with engine_at(path) as engine:
            await engine.learn("a", "b")
            raise KeyError
    assert load(path).examples == 1


async def test_leaving_the_block_ends_its_consumers(path):
    queue = asyncio.Queue()
    async with engine_at(path) as engine:
        task = asyncio.create_task(engine.consume(asyncio.Queue()))
        await asyncio.sleep(0)
        for item in same(2000):
            queue.put_nowait(item)
        engine.switch(queue)
    await task
    assert whole(load(path)) == 2000 - queue.qsize()


@pytest.mark.parametrize("everything", [False, True])
@pytest.mark.parametrize("source", ["queue", "iterable"])
def test_cancelling_at_any_moment_saves_all_that_was_taken(tmp_path, source, everything):
    """`everything` is how `asyncio.run` ends: it cancels every task that it finds."""

    async def run(path, turns):
        queue = asyncio.Queue()
        for item in same(150):
            queue.put_nowait(item)

        async def iterable():
            while not queue.empty():
                yield queue.get_nowait()
                if queue.qsize() % 40 == 0:
                    await asyncio.sleep(0)

        async def serve():
            async with engine_at(path, snapshot_every_s=1e-4) as engine:
                engine.checkpoints.before.append(lambda: asyncio.sleep(0))
                engine.checkpoints.after.append(lambda _: asyncio.sleep(0))
                started.set()
                await engine.consume(queue if source == "queue" else iterable())
                await asyncio.Event().wait()

        started = asyncio.Event()
        task = asyncio.create_task(serve())
        await started.wait()
        for turn in range(turns):
            await asyncio.sleep(0 if turn < 8 else 1e-4)
        task.cancel()
        while not everything and not task.done():  # again and again, also while it saves
            await asyncio.sleep(0)
            task.cancel()
        return queue, task

    for turns in range(14):
        path = tmp_path / str(turns) / "model.json"
        queue, task = asyncio.run(run(path, turns))
        assert task.cancelled()
        assert whole(load(path)) == 150 - queue.qsize()
        assert not {".tmp", ".lock"} & {file.suffix for file in path.parent.iterdir()}


async def test_cancelling_the_start_frees_the_path(path):
    async with engine_at(path) as engine:
        await engine.learn("a", "b")
    task = asyncio.create_task(engine_at(path).__aenter__())
    await asyncio.sleep(0)
    task.cancel()
    await asyncio.wait([task])
    async with engine_at(path) as engine:
        assert (task.cancelled(), engine.model.examples) == (True, 1)


def test_ctrl_c_saves(path):
    program = """if True:
        import asyncio, sys, streamtext

        async def main():
            async with streamtext.Engine(streamtext.NaiveBayes(), snapshot=sys.argv[1]) as engine:
                await engine.learn("a", "b")
                print(flush=True)
                await engine.consume(asyncio.Queue())

        import signal; signal.signal(signal.SIGINT, signal.default_int_handler)
        asyncio.run(main())
    """
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", program, path], **pipes) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
    assert load(path).examples == 1


async def test_a_full_disk_stops_no_learning_and_the_save_is_tried_again(path, caplog):
    async with engine_at(path, snapshot_every_s=0.001) as engine:
        await engine.learn("a", "b")
        await engine.checkpoint()
        with no_room_past(path.stat().st_size + 200):
            await engine.apply(Batch(*made_up(100)))
            with pytest.raises(SnapshotError, match="cannot write"):
                await engine.checkpoint()
            await until(lambda: "checkpoint failed" in caplog.text)
            assert load(path).examples == 1
            await engine.learn("a", "b")
        await until(lambda: engine.checkpoints.error is None)
    assert load(path).examples == 102


async def test_a_save_that_fails_on_exit_raises_and_frees_the_path(path):
    engine = engine_at(path, snapshot_every_s=1e-4)
    with no_room_past(10), pytest.raises(SnapshotError, match="cannot write"):
        async with engine:
            await engine.learn("a", "b")
            await until(lambda: engine.checkpoints.error)
    assert not list(path.parent.iterdir())
    engine.model.save(path)


async def test_a_failure_does_not_swallow_a_cancellation(path, caplog):
    async def fail():
        engine.checkpoints.before.clear()
        task.cancel()
        raise OSError("not flushed")

    async with engine_at(path) as engine:
        engine.checkpoints.before.append(fail)
        task = asyncio.create_task(engine.checkpoint())
        await asyncio.wait([task])
        assert (task.cancelled(), path.exists()) == (True, False)
    assert "not flushed" in caplog.text
    assert path.exists()


async def test_hooks_surround_the_snapshot_even_when_it_is_cancelled(path):
    events = []

    async def before():
        events.append(path.exists())
        task.cancel()

    async def after(positions):
        events.append((positions.next("s"), load(path).examples))
        raise OSError("only logged")

    async with engine_at(path) as engine:
        engine.checkpoints.before.append(before)
        engine.checkpoints.after.append(after)
        await engine.apply(Batch(["a"], ["b"], spans=[Span("s", 0, 1)]))
        task = asyncio.create_task(engine.checkpoint())
        await asyncio.wait([task])
    assert events == [False, (1, 1)]


async def test_no_snapshot_passes_a_bad_record_that_is_not_yet_set_aside(path):
    async def handle(_):
        saves.append(asyncio.create_task(engine.checkpoint()))
        await asyncio.wait(saves, timeout=0.02)
        seen.append(path.exists())

    saves, seen = [], []
    async with engine_at(path, on_error=handle) as engine:
        await engine.apply(Batch(["a"], [None], spans=[Span("s", 0, 1)]))
        await saves[0]
        assert (seen, Positions.of(load(path)).next("s")) == ([False], 1)


async def test_a_batch_is_never_learned_twice(path):
    async with engine_at(path) as engine:
        await engine.apply(Batch(["a", "b"], ["x", "x"], spans=[Span("s", 0, 2)]))
        with pytest.raises(SourceError, match="counted twice"):
            await engine.apply(Batch(["b", "c"], ["x", "x"], spans=[Span("s", 1, 3)]))
    assert load(path).examples == 2


async def test_half_a_batch_is_never_saved(path):
    def trace(_):
        raise MemoryError

    with pytest.raises(SnapshotError, match="half-way"):
        async with engine_at(path) as engine:
            await engine.apply(Batch(["a"], ["x"], spans=[Span("s", 0, 1)]))
            await engine.checkpoint()
            await engine.apply(Batch(["b", "c"], ["x", None], spans=[Span("s", 1, 3)], trace=trace))
    assert load(path).examples == 1


async def test_retired_models_are_written_beside_the_snapshot(path):
    async with engine_at(path) as engine:
        await engine.checkpoint()
        for count in range(1, 5):
            engine.model.retired.append(NaiveBayes())
            engine.model.retired[-1].learn_many(*made_up(count))
    assert engine.model.retired == []
    assert [load(file).examples for file in sorted(path.parent.glob("*retired*"))] == [4, 3, 2]


async def test_every_snapshot_is_consistent_while_tasks_and_threads_use_the_model(path):
    stop = threading.Event()

    def in_thread(work):
        while not stop.wait(0.001):
            work()

    def export():
        engine.model.save(path.with_name("export.json"))
        whole(load(path.with_name("export.json")))

    async def in_task(work):
        while not stop.is_set():
            await work()
            await asyncio.sleep(0.001)

    async with engine_at(path) as engine:
        await engine.learn(" ".join(f"w{n}" for n in range(3000)), "b")
        await engine.drop_label("b")
        await engine.learn(" ".join(f"w{n}" for n in range(3000)) + " all the same", "a")
        workers = asyncio.gather(
            asyncio.to_thread(in_thread, lambda: engine.model.learn_one("all the same", "a")),
            asyncio.to_thread(in_thread, lambda: engine.model.predict_one("all")),
            asyncio.to_thread(in_thread, export),
            in_task(lambda: engine.learn("all the same", "a")),
            in_task(lambda: engine.predict("the same")),
        )
        seen = set()
        try:
            while len(seen) < 6 and not workers.done():
                await engine.checkpoint()
                seen.add(whole(load(path)))
        finally:
            stop.set()
            await workers
    assert json.loads(path.read_bytes())["examples"] == whole(engine.model) >= max(seen)
