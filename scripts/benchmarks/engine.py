"""What the engine adds to its model's work, and the longest that it holds the event loop."""

import asyncio
import pickle
import random
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from time import perf_counter

from benchmarks.harness import Row, corpus, cpu_seconds
from benchmarks.peers import river_model
from streamtext import Engine, Example, NaiveBayes

FEATURES = 1_000_000
FEW_MS = 5.0


def run() -> Iterator[Row]:
    texts, labels = corpus("tweeteval_sentiment")
    yield from _queue(texts, labels)
    yield from _single_calls(texts[:10_000], labels[:10_000])
    with tempfile.TemporaryDirectory() as folder:
        yield from _stalls(Path(folder))


def filled_queue(texts, labels):
    queue = asyncio.Queue()
    for example in [*map(Example, texts, labels), None]:
        queue.put_nowait(example)
    return queue


def _queue(texts, labels):
    async def drain(queue):
        while await queue.get() is not None:
            queue.task_done()

    def over_a_queue(work):
        queue = filled_queue(texts, labels)
        return cpu_seconds(lambda: asyncio.run(work(queue)), 1)

    def consume(features, metrics, queue):
        return Engine(NaiveBayes(features), metrics=metrics).consume(queue)

    def call(features, verb):
        return cpu_seconds(lambda: getattr(NaiveBayes(features), verb)(texts, labels), 1)

    count = len(texts)
    for features in "words", "social":
        for metrics, verb in (True, "test_then_learn"), (True, "learn_many"), (False, "learn_many"):
            consuming = partial(consume, features, metrics)
            turns = [
                (over_a_queue(consuming), over_a_queue(drain), call(features, verb))
                for _ in range(7)
            ]
            ours, *floor = map(min, zip(*turns, strict=True))
            work = f"`Engine.consume`, `{features}`{'' if metrics else ', `metrics=False`'}"
            yield Row(work, count / ours, f"draining + `{verb}`", count / sum(floor), 1 / 1.5)


def _single_calls(texts, labels):
    engines, river = [], river_model(2)

    async def learn():
        engines.append(engine := Engine(NaiveBayes()))
        for text, label in zip(texts, labels, strict=True):
            await engine.learn(text, label)

    async def predict():
        for text in texts:
            await engines[0].predict(text)

    count = len(texts)
    for work, ours, verb, theirs in (
        ("learn", learn, "learn_one", lambda: list(map(river.learn_one, texts, labels))),
        (
            "predict",
            predict,
            "predict_proba_one",
            lambda: list(map(river.predict_proba_one, texts)),
        ),
    ):
        rate = count / cpu_seconds(lambda ours=ours: asyncio.run(ours()))
        yield Row(f"`engine.{work}`", rate, f"River `{verb}`", count / cpu_seconds(theirs, 1))


def new_words(count, seed=0):
    """Texts of ten words each, with `count` distinct words in all, and their labels."""
    chance = random.Random(seed)
    words = [f"w{number:x}" for number in chance.sample(range(1 << 40), count)]
    texts = [" ".join(words[start : start + 10]) for start in range(0, count, 10)]
    return texts, chance.choices(["positive", "negative", "neutral"], k=len(texts))


async def longest_stall_ms(work, clock=perf_counter):
    """The longest wait of a task that wants every turn of the loop, while `work` runs."""
    task = asyncio.ensure_future(work)
    longest, last = 0.0, clock()
    while not task.done():
        await asyncio.sleep(0)
        now = clock()
        longest, last = max(longest, now - last), now
    await task
    return 1000 * longest


async def _round(path, texts, labels, real):
    """The longest stall of each kind of work."""
    stalls = {}
    async with Engine(NaiveBayes("words"), snapshot=path) as engine:
        stalls["growing"] = await longest_stall_ms(engine.consume(filled_queue(texts, labels)))
        stalls["saving"] = await longest_stall_ms(engine.checkpoint())
    engine = Engine(NaiveBayes("words"), snapshot=path)
    stalls["restoring"] = await longest_stall_ms(engine.__aenter__())
    stalls["adding a label to"] = await longest_stall_ms(engine.learn("a text", "a new label"))
    stalls["dropping a label of"] = await longest_stall_ms(engine.drop_label("a new label"))
    cap = engine.model.bytes_used
    await engine.__aexit__()
    engine = Engine(NaiveBayes("words", max_bytes=cap))
    stalls["pruning"] = await longest_stall_ms(engine.consume(filled_queue(texts, labels)))
    assert engine.model.inexact
    stalls = {f"{work} a million features": ms for work, ms in stalls.items()}
    for name, examples in real.items():
        consuming = Engine(NaiveBayes()).consume(filled_queue(*examples))
        stalls[f"learning `{name}`"] = await longest_stall_ms(consuming)
    return stalls


def _stalls(folder):
    texts, labels = new_words(FEATURES)
    real = {name: corpus(name) for name in ("tweeteval_sentiment", "20newsgroups", "banking77")}
    # The better of two, since the system too can stop a process for a moment.
    rounds = [asyncio.run(_round(folder / str(n), texts, labels, real)) for n in range(2)]
    river = river_model(1)
    for text, label in zip(texts, labels, strict=True):
        river.learn_one(text, label)
    pickling_ms = 1000 * cpu_seconds(lambda: pickle.dumps(river), 1)
    for work in rounds[0]:
        against = ("a bound of", FEW_MS, 1)
        if work.startswith("saving"):
            against = ("pickling River's model", pickling_ms, 20)
        stall = min(stalls[work] for stalls in rounds)
        yield Row(f"Longest stall, {work}", stall, *against, " ms", lower_is_better=True)
