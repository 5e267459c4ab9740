from contextlib import AsyncExitStack
from types import SimpleNamespace

import aiohttp
import pytest

from streamtext import Engine, NaiveBayes
from streamtext.web import Direct, WebSettings, serving


@pytest.fixture
async def start():
    """Starts a server of its own on a free port. Gives its `url`, `engine`, `backend` and calls."""
    async with AsyncExitStack() as stack:

        async def started(model=None, *, layout=None, backend=Direct, engine=None, **settings):
            engine = await stack.enter_async_context(engine or Engine(model or NaiveBayes()))
            behind = backend(engine, layout)
            listening = serving(behind, WebSettings("127.0.0.1:0", **settings))
            url = await stack.enter_async_context(listening)
            connector = aiohttp.TCPConnector(limit=0)
            client = await stack.enter_async_context(
                aiohttp.ClientSession(url, connector=connector)
            )

            async def call(method, path, **options):
                async with client.request(method, path, **options) as response:
                    is_json = response.content_type == "application/json"
                    return response.status, await (response.json() if is_json else response.text())

            return SimpleNamespace(
                url=url,
                engine=engine,
                backend=behind,
                client=client,
                get=lambda path, **options: call("GET", path, **options),
                post=lambda path, json=None, **options: call("POST", path, json=json, **options),
            )

        yield started
