"""What ids and remembering cost, and how well labels are corrected. Needs Linux's /proc."""

import asyncio
import itertools
import logging
import random
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from statistics import mean
from types import SimpleNamespace

import aiohttp
import orjson

from benchmarks.harness import Row, corpus, in_turns
from benchmarks.kafka import Broker, Contender, until
from streamtext import Engine, NaiveBayes, Remember
from streamtext.models.recipe import Recipe
from streamtext.records import ExampleParser, Layout, Messages, RequestParser
from streamtext.remembered import review
from streamtext.remembered.posts import RememberedPosts

TWEETS = "sentiment140_100k"
REQUESTS = 10_000_000
STEP = 250_000
JSON = {"Content-Type": "application/json"}


def _ids(count: int, seed: int = 0) -> list[str]:
    """As long as a tweet's, and in no order, which is the worst for an index."""
    chance = random.Random(seed)
    return [str(chance.randrange(10**18, 2 * 10**18)) for _ in range(count)]


def learning() -> Iterator[Row]:
    texts, labels = corpus(TWEETS)
    ids = _ids(len(texts))
    rows = list(zip(texts, labels, ids, strict=True))
    lines = [orjson.dumps({"id": key, "text": x, "label": y}) for x, y, key in rows]

    def many(by_id: bool) -> None:
        NaiveBayes().learn_many(texts, labels, ids=ids if by_id else None)

    def one(by_id: bool) -> None:
        learn = NaiveBayes().learn_one
        if by_id:
            for x, y, key in rows:
                learn(x, y, id=key)
        else:
            for x, y, _ in rows:
                learn(x, y)

    def messages(by_id: bool) -> None:
        model, parser = NaiveBayes(), ExampleParser(Layout(by_id=by_id))
        for start in range(0, len(lines), 512):
            parser.parse(Messages(lines[start : start + 512])).teach(model)

    for name, work in (("`learn_many`", many), ("`learn_one`", one), ("JSON messages", messages)):
        seconds = in_turns({by_id: partial(work, by_id) for by_id in (True, False)}, 7)
        rates = [len(texts) / seconds[by_id] for by_id in (True, False)]
        yield Row(f"{name}, by id", rates[0], "without ids", rates[1], 0.7)


def _requests(count: int, seed: int) -> list[bytes]:
    pairs = zip(_ids(count, seed), itertools.cycle(corpus(TWEETS)[0]))
    return [orjson.dumps({"id": key, "text": text}) for key, text in pairs]


def _resident_mb(contender: Contender) -> float:
    status = Path(f"/proc/{contender.process.pid}/status").read_text()
    return int(status.partition("VmRSS:")[2].split()[0]) / 1000


@asynccontextmanager
async def _trained(broker: Broker, *options: str) -> AsyncIterator[Contender]:
    pairs = list(zip(*corpus(TWEETS), strict=True))[:20_000]
    async with Contender(broker).running("streamtext", *options) as service:
        await service.learning([orjson.dumps({"text": x, "label": y}) for x, y in pairs])
        yield service


async def _answer(service: Contender, step: int) -> float:
    """One more step of requests. Returns the CPU time that it took."""
    before = await service.load(service.ask, _requests(STEP, step))
    await service.logs(f"answered {(step + 1) * STEP:,} ")
    return service.cpu_s() - before


async def answering(broker: Broker) -> Row:
    """In turns. The store is full for half of them, so it also has to delete."""
    options = ("--remember", "72h", "--remember-bytes", "100000000")
    async with _trained(broker, *options) as ours, _trained(broker) as plain:
        turns = [[await _answer(each, step) for each in (ours, plain)] for step in range(4)]
    rates = [STEP / mean(seconds) for seconds in zip(*turns, strict=True)]
    return Row("Kafka answers, with `--remember`", rates[0], "without", rates[1], 1 / 3)


async def learning_a_topic(broker: Broker) -> Row:
    turns = []
    async with _trained(broker, "--by-id") as ours, _trained(broker) as plain:
        for turn in range(3):
            rows = zip(_ids(100_000, turn), *corpus(TWEETS), strict=False)
            values = [orjson.dumps({"id": key, "text": x, "label": y}) for key, x, y in rows]
            turns.append([await each.learning(values) for each in (ours, plain)])
    rates = list(map(mean, zip(*turns, strict=True)))
    return Row("Kafka examples, by id", rates[0], "without ids", rates[1], 0.7)


async def memory(broker: Broker) -> Row:
    sizes = []
    async with _trained(broker, "--remember", "72h", "--remember-bytes", "1000000000") as service:
        for step in range(REQUESTS // STEP):
            await _answer(service, step)
            sizes.append(_resident_mb(service))
    work = "Memory after ten million requests"
    return Row(work, sizes[-1], "after one million", sizes[3], None, " MB", True)


def remembering() -> Iterator[Row]:
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory() as folder, Broker(Path(folder) / "kafka") as broker:
        yield asyncio.run(learning_a_topic(broker))
        yield asyncio.run(answering(broker))
        yield asyncio.run(memory(broker))


async def _over_http(*options: str) -> float:
    """Single requests for each CPU-second of the service, from 32 callers."""
    bodies = iter(_requests(count := 20_000, 0))
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        command = [sys.executable, "-m", "streamtext", "serve", "--model", f"{folder}/model.json"]
        with log.open("w") as errors:
            process = subprocess.Popen([*command, "--http", "127.0.0.1:0", *options], stderr=errors)
        try:
            await until(lambda: "ready" in log.read_text() and "listening" in log.read_text())
            url = log.read_text().partition("listening on ")[2].split()[0]
            async with aiohttp.ClientSession(url, raise_for_status=True) as client:
                pairs = list(zip(*corpus(TWEETS), strict=True))[:10_000]
                await client.post("/learn", json=[{"text": x, "label": y} for x, y in pairs])

                async def ask() -> None:
                    for body in bodies:
                        async with client.post("/predict", data=body, headers=JSON) as response:
                            await response.read()

                cpu_s = partial(Contender.cpu_s, SimpleNamespace(process=process))
                started = cpu_s()
                await asyncio.gather(*(ask() for _ in range(32)))
                return count / (cpu_s() - started)
        finally:
            process.kill()
            process.wait()


def http() -> Iterator[Row]:
    plain, rate = (asyncio.run(_over_http(*more)) for more in ([], ["--remember", "72h"]))
    yield Row("`/predict`, single requests, with `--remember`", rate, "without", plain, 1 / 3)


def run() -> Iterator[Row]:
    yield from learning()
    yield from http()
    yield from remembering()


def corrected(algorithm: str, name: str) -> list[float]:
    """Held-out accuracy: clean, with a tenth of the labels flipped, and with those corrected."""
    rows = list(zip(*corpus(name), strict=True))
    chance = random.Random(0)
    chance.shuffle(rows)
    cut = len(rows) * 4 // 5
    (texts, labels), (unseen, truths) = zip(*rows[:cut], strict=True), zip(*rows[cut:], strict=True)
    flipped, known = list(labels), sorted(set(labels))
    wrong = chance.sample(range(cut), cut // 10)
    for at in wrong:
        flipped[at] = chance.choice([label for label in known if label != labels[at]])
    clean, noisy = Recipe(algorithm).build(), Recipe(algorithm).build()

    def accuracy(answers: list[str]) -> float:
        return 100 * sum(a == b for a, b in zip(answers, truths, strict=True)) / len(truths)

    clean.learn_many(texts, labels)
    noisy.learn_many(texts, flipped, ids=range(cut))
    figures = [accuracy(model.predict_many(unseen)) for model in (clean, noisy)]
    for at in wrong:
        noisy.learn_one(texts[at], labels[at], id=at)
    return [*figures, accuracy(noisy.predict_many(unseen))]


async def reviewed(name: str, seed: int, count: int = 200) -> tuple[float, float]:
    """Held-out accuracy after so many labels: of posts drawn at random, and of those reviewed."""
    rows = list(zip(*corpus(name), strict=True))
    random.Random(seed).shuffle(rows)
    stream, unseen = rows[:5000], rows[5000:8000]
    drawn, picked = NaiveBayes(), NaiveBayes()
    drawn.learn_many(*zip(*stream[:count], strict=True))
    with tempfile.TemporaryDirectory() as folder:
        async with Engine(picked) as engine, RememberedPosts(Path(folder), Remember(3600)) as posts:
            messages = Messages([{"id": n, "text": text} for n, (text, _) in enumerate(stream)])
            await posts.add(RequestParser(Layout()).parse(messages))
            while picked.examples < count:
                for post in await review.picks(engine, posts, 8):
                    picked.learn_one(*stream[int(post["id"])], id=post["id"])
    at_random, by_review = (
        100 * mean(model.predict_one(x) == y for x, y in unseen) for model in (drawn, picked)
    )
    return at_random, by_review


def reviewing() -> list[list[str]]:
    rows = [["Corpus", "200 labels at random", "200 by review"]]
    for name in ("airline_tweets", "ag_news", "sms_spam", TWEETS):
        runs = [asyncio.run(reviewed(name, seed)) for seed in range(5)]
        rows.append([name, *(f"{mean(each):.1f}" for each in zip(*runs, strict=True))])
    return rows


def tables() -> Iterator[list[list[str]]]:
    rows = [["Corpus", "Model", "Clean", "A tenth flipped", "Corrected by id"]]
    for name in ("airline_tweets", "banking77", TWEETS):
        for algorithm in ("logistic", "svm", "blend"):
            rows.append([name, algorithm, *(f"{x:.1f}" for x in corrected(algorithm, name))])
    yield rows
    yield reviewing()
