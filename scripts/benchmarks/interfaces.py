"""The default model through every interface, on three shapes of text and at ten times the size."""

import asyncio
import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path
from string import ascii_lowercase
from sys import executable

import aiohttp
import orjson

from benchmarks.engine import filled_queue
from benchmarks.harness import corpus, cpu_seconds, process_seconds
from benchmarks.kafka import Broker, Contender
from streamtext import Engine, NaiveBayes

SIZES = {"tweeteval_sentiment": 50_000, "20newsgroups": 4_000, "banking77": 13_000}
_COMMANDS = "learn", "predict"
_INTERFACES = (
    *("`test_then_learn`", "`answer_many`", "`Engine.consume`", "`learn`", "`predict`"),
    *("Kafka, learned", "Kafka, answered", "`/learn`", "`/predict`"),
)


def tables() -> Iterator[list[list[str]]]:
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
    head, columns = ["Thousand texts a CPU-second"], []
    with tempfile.TemporaryDirectory() as folder, Broker(Path(folder) / "kafka") as broker:
        for name, size in SIZES.items():
            for copies in 1, 10:
                head.append(f"{name}, {size * copies:,}")
                columns.append(_rates(broker, *_examples(name, size, copies)))
    rows = zip(_INTERFACES, *columns, strict=True)
    yield [head, *([work, *(f"{rate / 1000:.3g}" for rate in rates)] for work, *rates in rows)]


def _examples(name: str, size: int, copies: int) -> tuple[list[str], list[str]]:
    """Each copy has its letters rotated, so that the vocabulary goes on growing."""
    texts, labels = (column[:size] for column in corpus(name))
    rotations = [ascii_lowercase[n:] + ascii_lowercase[:n] for n in range(copies)]
    tables = [str.maketrans(ascii_lowercase, rotated) for rotated in rotations]
    return [text.translate(table) for table in tables for text in texts], labels * copies


def _rates(broker: Broker, texts: list[str], labels: list[str]) -> list[float]:
    lines = [orjson.dumps({"text": x, "label": y}) for x, y in zip(texts, labels, strict=True)]
    file, saved = (broker.folder / broker.name(name) for name in ("texts", "model"))
    file.write_bytes(b"\n".join(lines))
    model, command = NaiveBayes(), [executable, "-m", "streamtext"]
    queue = filled_queue(texts, labels)
    seconds = [
        cpu_seconds(lambda: model.test_then_learn(texts, labels), 1),
        cpu_seconds(lambda: model.answer_many(texts), 1),
        cpu_seconds(lambda: asyncio.run(Engine(NaiveBayes()).consume(queue)), 1),
        *(process_seconds([*command, verb, "--model", saved, file], 1) for verb in _COMMANDS),
    ]
    return [len(texts) / each for each in seconds] + asyncio.run(_served(broker, lines))


async def _served(broker: Broker, lines: list[bytes]) -> list[float]:
    async with Contender(broker).running("streamtext") as service:
        rates = [await service.learning(lines), await service.answering(lines)]
    bodies = [b"[%b]" % b",".join(lines[at : at + 100]) for at in range(0, len(lines), 100)]
    async with Contender(broker).running("http") as service, aiohttp.ClientSession() as client:
        headers = {"Content-Type": "application/json"}
        for verb in _COMMANDS:
            before = service.cpu_s()
            for body in bodies:
                async with client.post(
                    f"{service.url}/{verb}", data=body, headers=headers
                ) as reply:
                    reply.raise_for_status()
                    await reply.read()
            if verb == "learn":
                await service.logs(f"learned {len(lines):,} ")
            rates.append(len(lines) / (service.cpu_s() - before))
    return rates
