"""The live page's files, and the data that it asks for. It gets every label as a string."""

import asyncio
import time
from pathlib import Path
from typing import Any

from aiohttp import web

from streamtext.errors import BadRecord
from streamtext.models.core.label_rule import text_of
from streamtext.records import by_id
from streamtext.records.labelling import DROPPED
from streamtext.stream.batch import Correction
from streamtext.text import documents
from streamtext.web.api import Api, reply
from streamtext.web.backend import Backend, Direct
from streamtext.web.colouring import coloured
from streamtext.web.guards import Guard, Refusal
from streamtext.web.history import History

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
_CHANCES = 5
_LATEST = 8
_LATEST_CHARACTERS = 300
_WORDS_REST = 20  # the vocabulary is walked for at most one part in so many of the time


class Page:
    """The handlers of the live page's routes."""

    def __init__(self, backend: Backend, api: Api, guard: Guard) -> None:
        self.history = History(backend)
        self._backend = backend
        self._api = api
        self._guard = guard
        folder = Path(__file__).with_name("static")
        self._files = {path.name: path for path in folder.iterdir() if path.suffix in _TYPES}
        self._words: list[Any] = []
        self._words_of: object = None
        self._words_due = 0.0
        self._walking = asyncio.Lock()
        self._colouring = asyncio.Lock()  # so that pages cannot take every thread

    async def shell(self, request: web.Request) -> web.Response:
        """Without the token the status is 401, and the page asks for it."""
        response = self._file("index.html")
        try:
            self._guard.check(request)
        except Refusal as refusal:
            if refusal.status != 401:
                return refusal.response()
            response.set_status(401)
            response.headers["WWW-Authenticate"] = "Bearer"
        return response

    async def asset(self, request: web.Request) -> web.Response:
        if request.match_info["name"] not in self._files:
            raise web.HTTPNotFound
        return self._file(request.match_info["name"])

    def _file(self, name: str) -> web.Response:
        path = self._files[name]
        return web.Response(
            text=path.read_text("utf-8"), content_type=_TYPES[path.suffix], headers=_HEADERS
        )

    async def state(self, request: web.Request) -> web.Response:
        try:
            after = float(request.query.get("after", 0))
        except ValueError:
            raise Refusal(400, "after must be a number of seconds") from None
        engine, latest = self._backend.engine, await self._latest()
        await engine.ready()
        return reply(
            {
                "algorithm": engine.model.algorithm,
                "examples": engine.model.examples,
                "features": engine.model.feature_count,
                "labels": list(map(text_of, engine.model.labels)),
                "described": list(engine.model.settings.get("describe") or ()),
                "counts": list(engine.model.labels.values()),
                "latest": latest,
                "notice": self._backend.notice if isinstance(self._backend, Direct) else None,
                "rejected": engine.rejections.by_reason.total(),
                "ready": self._backend.ready,
                "problem": self._backend.problem(),
                "history": self.history.after(after),
                "confusion": self._confusion(),
            }
        )

    async def _latest(self) -> list[dict[str, Any]] | None:
        """None if no texts are kept."""
        if (posts := self._backend.remembered) is None:
            return None
        return [
            {
                "text": documents.text_of(post.document)[:_LATEST_CHARACTERS],
                "label": post.answer and _named(post.answer.label),
                "probability": post.answer and post.answer.probability,
            }
            for post in await posts.call(posts.database.latest, _LATEST)
        ]

    def _confusion(self) -> dict[str, Any] | None:
        """The latest examples' matrix as (truth, choice, count) cells; None for multi-label."""
        confusion = self._backend.engine.metrics.recent()["confusion"]
        if confusion is None:
            return None
        rows = enumerate(confusion["matrix"])
        return {
            "labels": list(map(text_of, confusion["labels"])),
            "cells": [(y, x, count) for y, row in rows for x, count in enumerate(row) if count],
        }

    async def words(self, _: web.Request) -> web.Response:
        engine = self._backend.engine
        async with self._walking:
            await engine.ready()
            model, started = engine.model, time.monotonic()
            version = (model.labels, model.feature_count)
            if version != self._words_of and started >= self._words_due:
                most = 6 if len(version[0]) > 7 else 16
                telling = await asyncio.to_thread(model.telling_features, 2 * most)
                self._words = [
                    (text_of(label), _without_echoes(words)[:most])
                    for label, words in telling.items()
                ]
                self._words_of = version
                self._words_due = started + _WORDS_REST * (time.monotonic() - started)
        return reply(self._words)

    async def explain(self, request: web.Request) -> web.Response:
        """Leaves the engine's counts alone: the page asks again whenever the model changes."""
        text = (await self._message(request, "text"))["text"]
        engine = self._backend.engine
        with self._api.budget.holding(len(text)):
            async with self._colouring:
                try:
                    answer = await engine.explain(text)
                    pieces = await asyncio.to_thread(
                        coloured, text, engine.model.features, answer.explanation or []
                    )
                except BadRecord as error:
                    raise Refusal(422, str(error)) from None
        several = isinstance(answer.label, list)
        chosen = answer.label if several else [answer.label]
        ranked = sorted(answer.probabilities.items(), key=lambda item: -item[1])
        return reply(
            {
                "chosen": [text_of(label) for label in chosen if label is not None],
                "chances": [(text_of(label), chance) for label, chance in ranked[:_CHANCES]],
                "several": several,
                "probability": answer.probability,
                "known": answer.known,
                "unsure": answer.unsure,
                "pieces": pieces,
            }
        )

    async def teach(self, request: web.Request) -> web.Response:
        """By id, whatever the layout. A remembered post needs no text."""
        message = await self._message(request, "id", "label")
        try:
            label = self._api.examples.labelling.apply(message["label"])
        except BadRecord as error:
            raise Refusal(422, str(error)) from None
        if label is DROPPED:
            raise Refusal(422, "the label map leaves this label out")
        text = message.get("text")
        teaching = Correction("label", text, label, id=message["id"])
        return await self._api.teach(by_id.message_of(teaching), len(str(text)))

    async def forget(self, request: web.Request) -> web.Response:
        named = (await self._message(request, "id"))["id"]
        return await self._api.teach(by_id.message_of(Correction("forget", id=named)), len(named))

    async def _message(self, request: web.Request, *names: str) -> dict[str, Any]:
        message, _ = await self._api.read(request)
        if isinstance(message, dict) and all(isinstance(message.get(n), str) for n in names):
            return message
        raise Refusal(422, f"expected an object with the strings {' and '.join(names)}")


def _named(label: Any) -> str:
    return ", ".join(map(text_of, label)) if isinstance(label, list) else text_of(label)


def _without_echoes(words: list[tuple[str, float]]) -> list[tuple[str, float]]:
    """Leave out the prefixes of words that are listed whole."""
    whole = [word for word, _ in words if not word.endswith("*")]
    return [
        (word, lead)
        for word, lead in words
        if word in whole or not any(other.startswith(word[:-1] or "*") for other in whole)
    ]
