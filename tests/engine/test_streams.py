import asyncio
import contextlib
import subprocess
import sys

import pytest
from faults import until
from support import made_up

from streamtext import BadRecord, ConfigError, Engine, Example, NaiveBayes
from streamtext.engine import Batch, Correction
from streamtext.snapshot import Span


def examples(count, seed=0):
    return list(map(Example, *made_up(count, seed=seed)))


def counts_of(items):
    model = NaiveBayes("words")
    for item in items:
        model.learn_one(item.text, item.label, item.weight)
    return model.counts()


def queued(items, maxsize=0):
    queue = asyncio.Queue(maxsize)
    for item in items:
        queue.put_nowait(item)
    return queue


async def eager(items):
    for item in items:
        yield item


async def trickling(items):
    for index, item in enumerate(items):
        if index % 7 == 0:
            await asyncio.sleep(0)
        yield item


STREAMS = pytest.mark.parametrize("stream", [queued, eager, trickling])


@pytest.fixture
def engine():
    return Engine(NaiveBayes("words"))


@STREAMS
async def test_a_stream_is_learned_in_order_up_to_its_none(engine, stream):
    items = examples(1100)
    await engine.consume(stream([*items, None, Example("too late", "other")]))
    direct = NaiveBayes("words")
    outcomes = direct.test_then_learn(*made_up(1100))
    assert (
        engine.model.to_bytes().split(b'"context"')[0] == direct.to_bytes().split(b'"context"')[0]
    )
    right = sum(a == b for a, b in zip(outcomes.truths, outcomes.choices, strict=True))
    assert (engine.metrics.count, engine.metrics.accuracy) == (1100, right / 1100)


async def test_what_follows_a_none_stays_and_join_returns_once_all_is_learned(engine):
    queue = queued([*examples(3), None, *examples(2)])
    await engine.consume(queue)
    assert queue.qsize() == 2
    task = asyncio.create_task(engine.consume(queue))
    await queue.join()
    assert engine.model.examples == 5
    queue.put_nowait(None)
    await task


@pytest.mark.parametrize("kind", [asyncio.Queue, asyncio.LifoQueue])
@pytest.mark.parametrize(("room", "producers"), [(0, 3), (1, 1), (7, 1), (7, 9)])
async def test_no_producer_is_left_waiting(engine, kind, room, producers):
    queue = kind(room)

    async def fill():
        for example in examples(50):
            await queue.put(example)

    task = asyncio.create_task(engine.consume(queue))
    await asyncio.gather(*(fill() for _ in range(producers)))
    await queue.join()
    assert engine.model.examples == 50 * producers
    with pytest.raises(ValueError, match="too many times"):
        queue.task_done()
    await queue.put(None)
    await task


async def test_an_iterable_is_learned_while_it_waits_and_when_it_fails(engine):
    async def stream():
        yield Example("one", "a")
        await until(lambda: engine.model.examples == 1)
        yield Example("two", "a")
        raise ConnectionError("gone")

    with pytest.raises(ConnectionError):
        await engine.consume(stream())
    assert engine.model.examples == 2


async def test_a_producer_is_held_back_while_learning_waits(tmp_path):
    taken = 0
    release = asyncio.Event()

    async def endless():
        nonlocal taken
        while True:
            taken += 1
            yield Example("a", "b")

    async def fill():
        async for item in endless():
            await queue.put(item)

    queue = asyncio.Queue(10)
    async with Engine(NaiveBayes("words"), snapshot=tmp_path / "m") as engine:
        engine.checkpoints.before.append(release.wait)
        work = [engine.checkpoint(), fill(), engine.consume(queue), engine.consume(endless())]
        tasks = [asyncio.create_task(each) for each in work]
        for _ in range(200):
            await asyncio.sleep(0)
        assert queue.full()
        assert taken - engine.model.examples <= 2 * 1024 + 21
        release.set()
        await tasks[0]
        tasks[1].cancel()


@STREAMS
@pytest.mark.parametrize("kind", ["plain", "async", "queue"])
async def test_bad_examples_are_handed_over_and_learning_goes_on(stream, kind):
    errors = asyncio.Queue()
    handler = {"plain": errors.put_nowait, "async": errors.put, "queue": errors}[kind]
    bad = [Example("hi", None), Example(7, "a"), Example("hi", "a", -1), "hi", ("hi",)]
    bad += [Correction("unlearn", "never seen", "a"), Correction("unlern", "one", "a")]
    engine = Engine(NaiveBayes("words"), on_error=handler)
    await engine.consume(stream([("one", "a"), *bad, ["two", "b", 2.0], None]))
    assert engine.model.counts() == {"one": {"a": 1}, "two": {"b": 2}}
    rejected = [errors.get_nowait() for _ in range(errors.qsize())]
    assert sorted(repr(each.record) for each in rejected) == sorted(map(repr, bad))
    assert all(each.reason and each.message for each in rejected)
    assert engine.rejections.by_reason.total() == len(bad)


async def cancelled_handler(_):
    raise asyncio.CancelledError


@pytest.mark.parametrize("handler", [lambda _: 1 / 0, asyncio.Queue(1), cancelled_handler])
async def test_a_handler_that_fails_or_is_full_stops_nothing(handler, caplog):
    engine = Engine(NaiveBayes("words"), on_error=handler)
    await engine.consume(eager([*[Example("hi", None)] * 50, Example("hi", "a")]))
    assert (engine.model.examples, engine.rejections.by_reason.total()) == (1, 50)
    assert "did not take" in caplog.text
    assert len(caplog.records) == 11


@pytest.mark.parametrize("spans", [[], [Span("s", 0, 1)]])
async def test_a_handler_may_use_the_engine_and_time_out(spans):
    async def repair(rejected):
        with pytest.raises(TimeoutError):
            async with asyncio.timeout(0):
                await asyncio.Event().wait()
        await engine.learn(rejected.record.text, "unlabelled")

    engine = Engine(NaiveBayes("words"), on_error=repair)
    await engine.apply(Batch(["hi"], [None], spans=spans))
    assert engine.model.labels == {"unlabelled": 1}


async def test_corrections_take_their_place_in_the_stream(engine):
    items = [("a", "x"), ("b", "x"), ("c", "z"), Correction("relabel", "a", "y", "x")]
    items += [Correction("drop_label", "", "z"), ("d", "z"), Correction("unlearn", "b", "x")]
    await engine.consume(eager(items))
    assert engine.model.counts() == {"a": {"y": 1}, "d": {"z": 1}}
    await engine.relabel("a", "y", "z")
    await engine.unlearn("d", "z")
    assert engine.model.counts() == {"a": {"z": 1}}
    await engine.drop_label("z")
    assert engine.model.labels == {}


@pytest.mark.parametrize("turns", [1, 2, 3, 5, 9])
async def test_a_switch_loses_nothing_and_leaves_the_rest(engine, turns):
    first, second = examples(1200), examples(20, seed=1)
    queue = queued(first)
    task = asyncio.create_task(engine.consume(queue))
    for _ in range(turns):
        await asyncio.sleep(0)
    engine.switch(eager(second))
    await task
    assert engine.model.counts() == counts_of(first[: 1200 - queue.qsize()] + second)


async def test_a_switch_leaves_an_iterable_that_swallows_the_cancellation(engine):
    async def stubborn():
        while True:
            yield Example("old", "a")
            with contextlib.suppress(asyncio.CancelledError):
                await asyncio.Event().wait()

    task = asyncio.create_task(engine.consume(stubborn()))
    await until(lambda: engine.model.examples)
    engine.switch(eager([Example("new", "b")]))
    await task
    assert engine.model.labels == {"a": 2, "b": 1}


async def test_without_metrics_the_model_is_the_same():
    engine = Engine(NaiveBayes("words"), metrics=False)
    *items, last = examples(50)
    await engine.consume(eager(items))
    await engine.learn(last.text, last.label)
    assert (engine.model.counts(), engine.metrics.count) == (counts_of([*items, last]), 0)


async def test_a_loop_of_single_calls_lets_other_tasks_run(engine):
    for call in lambda: engine.learn("a", "b"), lambda: engine.predict("a"):
        other = asyncio.create_task(asyncio.sleep(0))
        for _ in range(100_000):
            await call()
            if other.done():
                break
        assert other.done()


async def test_misuse_is_named(engine, tmp_path):
    with pytest.raises(ConfigError, match="one running consume"):
        engine.switch(asyncio.Queue())
    with pytest.raises(TypeError, match="async iterable"):
        await engine.consume([Example("a", "b")])
    with pytest.raises(TypeError, match="must be a list"):
        await engine.predict_many("one text")
    with pytest.raises(ConfigError, match="no snapshot path"):
        await engine.checkpoint()
    with pytest.raises(ConfigError, match="async with"):
        await Engine(NaiveBayes(), snapshot=tmp_path / "m").learn("a", "b")
    with pytest.raises(ConfigError, match="expected a model"):
        Engine(NaiveBayes)
    for option in (
        {"on_error": []},
        {"snapshot_every_s": 0},
        {"min_confidence": 2},
        {"drift": "adwin", "metrics": False},
    ):
        with pytest.raises(ConfigError, match=next(iter(option))):
            Engine(NaiveBayes(), **option)


async def test_single_calls_raise_for_a_bad_record_and_change_nothing(engine):
    assert (await engine.predict("cold")).label is None
    await engine.learn("good", "a", weight=2, features={"author": "x"})
    before = engine.model.counts()
    for call in (
        engine.learn("hi", None),
        engine.learn(None, "a"),
        engine.learn("hi", "a", weight=0),
        engine.unlearn("other", "a"),
        engine.predict(None),
    ):
        with pytest.raises(BadRecord):
            await call
    assert engine.model.counts() == before
    assert len(before) == 2
    assert (engine.metrics.count, engine.rejections.by_reason.total()) == (1, 0)


async def test_answers_line_up_with_their_texts():
    engine = Engine(NaiveBayes("words"), min_confidence=0.6)
    texts, labels = made_up(300)
    await engine.apply(Batch(texts, labels))
    asked, refused = [*texts[:200], None, "", *texts[200:]], []
    answers = await engine.predict_many(asked, on_error=lambda at, _: refused.append(at))
    assert (refused, answers[200], answers[201].known, answers[201].unsure) == (
        [200],
        None,
        0,
        True,
    )
    assert answers[:200] + answers[202:] == [await engine.predict(text) for text in texts]
    assert engine.predicted.total() == 601
    assert (await engine.predict(texts[0], explain=True)).explanation
    with pytest.raises(BadRecord, match="item 200"):
        await engine.predict_many(asked)


@STREAMS
async def test_answers_come_while_a_stream_never_waits(engine, stream):
    task = asyncio.create_task(engine.consume(stream([*examples(3000), None])))
    seen = set()
    while not task.done():
        seen.add((await engine.predict("w1")).examples)
        await asyncio.sleep(0)
    assert len(seen - {0, 3000}) >= 2


async def test_answers_come_between_slices_that_are_learned_in_a_thread():
    class Stalling(NaiveBayes):
        def may_stall(self, *_):
            return True

    engine = Engine(Stalling("words"))
    task = asyncio.create_task(engine.apply(Batch(*made_up(1000))))
    seen = set()
    while not task.done():
        seen.add((await engine.predict("w1")).examples)
    assert len(seen - {0, 1000}) >= 2
    assert engine.model.counts() == counts_of(examples(1000))
    assert engine.metrics.count == 1000


def test_only_the_standard_library_is_loaded(tmp_path):
    program = """if True:
        import sys
        before = set(sys.modules)
        import asyncio, streamtext

        async def main():
            for _ in range(2):
                async with streamtext.Engine(streamtext.NaiveBayes(), snapshot="m") as engine:
                    await engine.learn("a", "b")
                    await engine.predict("a")

        asyncio.run(main())
        loaded = {name.split(".")[0] for name in set(sys.modules) - before}
        loaded.discard("_missing_stdlib_info")  # Python 3.15's own
        print(*[name for name in loaded - sys.stdlib_module_names if "cython" not in name])
    """
    output = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert output == "streamtext\n"


@pytest.mark.skipif(sys.version_info < (3, 13), reason="queues shut down since Python 3.13")
async def test_a_queue_that_is_shut_down_ends_the_stream(engine):
    queue = queued(examples(3))
    queue.shutdown()
    await engine.consume(queue)
    assert engine.model.examples == 3
