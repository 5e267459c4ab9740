"""What ids and remembering cost, and how well labels are corrected. Needs Linux's /proc."""

import asyncio
import itertools
import logging
import random
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import orjson

from benchmarks.harness import Row, corpus, in_turns
from benchmarks.kafka import Broker, Contender
from streamtext import NaiveBayes
from streamtext.models.recipe import Recipe
from streamtext.records import ExampleParser, Layout, Messages

TWEETS = "sentiment140_100k"
REQUESTS = 10_000_000
STEP = 250_000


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


async def _answering(broker: Broker, steps: int, *options: str) -> tuple[float, list[float]]:
    """Requests for each CPU-second, and the memory after each step."""
    pairs = list(zip(*corpus(TWEETS), strict=True))[:20_000]
    async with Contender(broker).running("streamtext", *options) as service:
        await service.learning([orjson.dumps({"text": x, "label": y}) for x, y in pairs])
        started, memory = service.cpu_s(), []
        for step in range(steps):
            await service.load(service.ask, _requests(STEP, step))
            await service.logs(f"answered {(step + 1) * STEP:,} ")
            memory.append(_resident_mb(service))
        return steps * STEP / (service.cpu_s() - started), memory


def remembering() -> Iterator[Row]:
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory() as folder, Broker(Path(folder) / "kafka") as broker:
        plain, _ = asyncio.run(_answering(broker, 4))
        options = ("--remember", "72h", "--remember-bytes", "1000000000")
        rate, memory = asyncio.run(_answering(broker, REQUESTS // STEP, *options))
    yield Row("Kafka answers, with `--remember`", rate, "without", plain, 1 / 3)
    work = "Memory after ten million requests"
    yield Row(work, memory[-1], "after one million", memory[3], None, " MB", True)


def run() -> Iterator[Row]:
    yield from learning()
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


def tables() -> Iterator[list[list[str]]]:
    rows = [["Corpus", "Model", "Clean", "A tenth flipped", "Corrected by id"]]
    for name in ("airline_tweets", "banking77", TWEETS):
        for algorithm in ("logistic", "svm", "blend"):
            rows.append([name, algorithm, *(f"{x:.1f}" for x in corrected(algorithm, name))])
    yield rows
