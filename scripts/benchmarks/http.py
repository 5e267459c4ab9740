"""HTTP: /predict against an empty handler, and against River, all in one server process."""

import asyncio
import multiprocessing
import socket
import tempfile
import time
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import median

import orjson
from aiohttp import web

from benchmarks.harness import Row, corpus
from streamtext import Engine, NaiveBayes
from streamtext.records import Layout
from streamtext.service.journal import Journal
from streamtext.web import Direct, WebSettings
from streamtext.web.server import Server

_CORPUS = "tweeteval_sentiment"
_LEARNED = 20_000
_CONNECTIONS = 32
_ROUNDS = 25
# Neither has the guards or the metrics that /predict pays for.
_READING = "an empty JSON handler (parses the body)"
_EMPTY = "a handler that ignores the body"

Rates = tuple[float, float]


async def _serve(pipe: Connection, folder: str) -> None:
    from river import feature_extraction, naive_bayes

    texts, labels = (column[:_LEARNED] for column in corpus(_CORPUS))
    river = feature_extraction.BagOfWords() | naive_bayes.MultinomialNB()
    for text, label in zip(texts, labels, strict=True):
        river.learn_one(text, label)

    async def empty(_: web.Request) -> web.Response:
        return web.json_response({})

    async def reading(request: web.Request) -> web.Response:
        await request.json()
        return web.json_response({})

    async def river_predict(request: web.Request) -> web.Response:
        replies = []
        for message in orjson.loads(await request.read()):
            chances = river.predict_proba_one(message["text"])
            label = max(chances, key=chances.get)
            replies.append({"id": message["id"], "label": label, "probabilities": chances})
        return web.Response(body=orjson.dumps(replies), content_type="application/json")

    async def river_learn(request: web.Request) -> web.Response:
        for message in orjson.loads(await request.read()):
            river.learn_one(message["text"], message["label"])
        return web.json_response({})

    engine = Engine(NaiveBayes(), snapshot=Path(folder, "model.json"), snapshot_every_s=None)
    async with engine, Journal(engine, Layout()) as journal:
        engine.model.learn_many(texts, labels)
        backend = Direct(engine)
        backend.submit = journal.submit
        server = Server(backend, WebSettings("127.0.0.1:0"))
        for handler in (empty, reading, river_predict, river_learn):
            server.app.router.add_post(f"/{handler.__name__}", handler)
        learning = asyncio.create_task(journal.run())
        async with server.listening() as url:
            pipe.send(int(url.rpartition(":")[2]))
            while await asyncio.to_thread(pipe.recv):
                pipe.send(time.process_time())
        learning.cancel()


def _main(pipe: Connection, folder: str) -> None:
    asyncio.run(_serve(pipe, folder))


class _Client:
    """Bare sockets with a request in flight on each, so that the server is what limits the rate."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        port = pipe.recv()
        self._sockets = [socket.create_connection(("127.0.0.1", port)) for _ in range(_CONNECTIONS)]

    def compare(self, bodies: list[bytes], *paths: str) -> list[Rates]:
        """For each path, the median requests a second: by the clock, and by the server's CPU."""
        size = len(bodies) // _ROUNDS  # short turns, so that both meet the same machine
        parts = [bodies[size * turn :][:size] for turn in range(_ROUNDS)]
        rounds = [[self._time(path, part) for path in paths] for part in parts]
        return [
            (median(clock for clock, _ in runs), median(cpu for _, cpu in runs))
            for runs in zip(*rounds, strict=True)
        ]

    def _time(self, path: str, bodies: list[bytes]) -> Rates:
        head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
        requests = [f"{head}Content-Length: {len(b)}\r\n\r\n".encode() + b for b in bodies]
        cpu, started = self._cpu(), time.perf_counter()
        for turn in range(len(requests) + _CONNECTIONS):
            connection = self._sockets[turn % _CONNECTIONS]
            if turn >= _CONNECTIONS:
                _receive(connection)
            if turn < len(requests):
                connection.sendall(requests[turn])
        return len(bodies) / (time.perf_counter() - started), len(bodies) / (self._cpu() - cpu)

    def _cpu(self) -> float:
        self._pipe.send(True)
        return self._pipe.recv()


def _receive(connection: socket.socket) -> None:
    head, _, body = connection.recv(1 << 16).partition(b"\r\n\r\n")
    if not head.startswith(b"HTTP/1.1 200"):
        raise RuntimeError(f"the server answered {head + body!r}")
    missing = int(head.partition(b"Content-Length: ")[2].split()[0]) - len(body)
    if missing:
        connection.recv(missing, socket.MSG_WAITALL)


def _rows(client: _Client) -> Iterator[Row]:
    texts, labels = (column[_LEARNED:] for column in corpus(_CORPUS))
    requests = [{"id": str(index), "text": text} for index, text in enumerate(texts)]
    examples = [{"text": x, "label": y} for x, y in zip(texts, labels, strict=True)]

    bodies = list(map(orjson.dumps, requests))
    ours, reading, empty = client.compare(bodies, "/predict", "/reading", "/empty")
    yield from _both("/predict, single requests", ours, _READING, reading, 0.8)
    yield from _both("/predict, single requests", ours, _EMPTY, empty, 0.8)
    for verb, messages in (("predict", requests), ("learn", examples)):
        lists = [orjson.dumps(messages[at : at + 100]) for at in range(0, len(messages), 100)]
        ours, river = client.compare(lists, f"/{verb}", f"/river_{verb}")
        peer = "River" if verb == "predict" else "River, untested and not durable"
        yield from _both(f"/{verb}, texts in lists of 100", ours, peer, river, 2, texts=100)
    ours, reading = client.compare(list(map(orjson.dumps, examples[:10_000])), "/learn", "/reading")
    yield Row("/learn, single durable examples", ours[0], _READING, reading[0])


def _both(
    work: str, ours: Rates, peer: str, theirs: Rates, target: float, texts: int = 1
) -> Iterator[Row]:
    for name, mine, other in zip((work, "the same, by server CPU"), ours, theirs, strict=True):
        yield Row(name, texts * mine, peer, texts * other, target)


def run() -> Iterator[Row]:
    context = multiprocessing.get_context("spawn")
    pipe, theirs = context.Pipe()
    with tempfile.TemporaryDirectory() as folder:
        server = context.Process(target=_main, args=(theirs, folder), daemon=True)
        server.start()
        theirs.close()
        try:
            yield from _rows(_Client(pipe))
        finally:
            pipe.send(False)
            server.join()
