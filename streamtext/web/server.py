"""Puts the routes together behind their guard, and listens."""

import asyncio
import logging
import os
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from time import perf_counter

from aiohttp import web
from aiohttp.http import HttpProcessingError

from streamtext.errors import ConfigError, StreamtextError
from streamtext.web.api import Api
from streamtext.web.backend import Backend
from streamtext.web.bodies import BodyBudget
from streamtext.web.guards import Guard, Refusal
from streamtext.web.latency import Latency
from streamtext.web.metrics import Metrics
from streamtext.web.page import Page
from streamtext.web.settings import WebSettings

log = logging.getLogger("streamtext")

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]
_SHUTDOWN_S = 5.0
_BACKLOG = 1024


def _without_contents(record: logging.LogRecord) -> bool:
    """aiohttp's complaints about malformed requests quote them, texts and tokens included."""
    error = record.exc_info and record.exc_info[1]
    return not isinstance(error, HttpProcessingError | web.RequestPayloadError)


_protocol_log = logging.getLogger("streamtext.http")
_protocol_log.addFilter(_without_contents)


class Server:
    """An aiohttp application for a backend."""

    def __init__(self, backend: Backend, settings: WebSettings) -> None:
        self._backend = backend
        self._settings = settings
        self._guard = Guard(settings)
        self._latencies: dict[str, Latency] = {}
        self._refused: Counter[int] = Counter()
        api = Api(backend, BodyBudget(settings.max_body_bytes))
        metrics = Metrics(backend, self._latencies, self._refused)
        self._page = page = Page(backend, api, self._guard)
        self.app = web.Application()
        self.app.add_routes(
            [
                web.post("/predict", self._guarded(api.predict, timed="/predict")),
                web.post("/learn", self._guarded(api.learn, timed="/learn")),
                web.get("/review", self._guarded(api.review)),
                web.get("/model", self._guarded(api.model)),
                web.get("/openapi.json", self._guarded(api.description)),
                web.get("/metrics", self._guarded(metrics.scrape)),
                web.get("/page/state", self._guarded(page.state)),
                web.get("/page/words", self._guarded(page.words)),
                web.post("/page/explain", self._guarded(page.explain)),
                web.post("/page/teach", self._guarded(page.teach)),
                web.post("/page/forget", self._guarded(page.forget)),
                # These tell nothing of the model, so they are open to all.
                web.get("/healthz", self._healthy),
                web.get("/readyz", self._ready),
                web.get("/", page.shell),
                web.get("/static/{name}", page.asset),
            ]
        )

    def _guarded(self, handler: Handler, timed: str | None = None) -> Handler:
        """Not a middleware, which would cost about as much as a prediction does."""
        latency = Latency()
        if timed is not None:
            self._latencies[timed] = latency
        check, add = self._guard.check, latency.add

        async def guarded(request: web.Request) -> web.StreamResponse:
            started = perf_counter()
            try:
                check(request)
                response = await handler(request)
            except Refusal as refusal:
                return self._refuse(refusal)
            except StreamtextError as error:
                return self._refuse(Refusal(503, str(error)))
            add(perf_counter() - started)
            return response

        return guarded

    def _refuse(self, refusal: Refusal) -> web.Response:
        self._refused[refusal.status] += 1
        return refusal.response()

    async def _healthy(self, _: web.Request) -> web.Response:
        return _probe(self._backend.problem())

    async def _ready(self, _: web.Request) -> web.Response:
        return _probe(None if self._backend.ready else "catching up, or unable to answer")

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[str]:
        host, port = self._settings.endpoint
        runner = web.AppRunner(
            self.app,
            access_log=None,
            logger=_protocol_log,
            auto_decompress=False,
            shutdown_timeout=_SHUTDOWN_S,
        )
        await runner.setup()
        recorder = asyncio.create_task(self._page.history.record())
        try:
            try:
                await web.TCPSite(runner, host, port, backlog=_BACKLOG).start()
            except OSError as error:
                cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
                raise ConfigError(f"cannot listen on {self._settings.address}: {cause}") from None
            url = f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}"
            log.info("listening on %s", url)
            yield url
        finally:
            recorder.cancel()
            await runner.cleanup()


def _probe(problem: str | None) -> web.Response:
    return web.json_response({"status": problem or "ok"}, status=503 if problem else 200)
