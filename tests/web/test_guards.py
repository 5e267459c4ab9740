import asyncio
import gzip
import json
import logging

import pytest

from streamtext import Engine, NaiveBayes
from streamtext.cli import logs
from streamtext.errors import ConfigError
from streamtext.web import Direct, WebSettings, bodies, serving

GOOD = {"text": "hush", "id": "1", "label": "secret"}
JSON = {"Content-Type": "application/json"}
READ = ["/", "/model", "/metrics", "/openapi.json", "/page/state", "/page/words"]
WRITE = ["/predict", "/learn", "/page/explain", "/page/teach", "/page/forget"]


async def statuses(server, **headers):
    found = {(await server.get(path, headers=headers))[0] for path in READ}
    return found | {(await server.post(path, GOOD, headers=headers))[0] for path in WRITE}


async def send_raw(server, data, finish=False):
    reader, writer = await asyncio.open_connection("127.0.0.1", server.url.rpartition(":")[2])
    writer.write(data)
    if finish:
        writer.write_eof()
    line = await reader.readline()
    writer.close()
    return line


def head(size):
    lines = ["POST /learn HTTP/1.1", "Host: localhost", "Content-Type: application/json"]
    return "\r\n".join([*lines, f"Content-Length: {size}", "", ""]).encode()


@pytest.mark.parametrize("address", ["0.0.0.0:80", "[::]:80", "192.0.2.1:80", "localhost.test:80"])
def test_an_address_beyond_loopback_needs_a_token(address):
    with pytest.raises(ConfigError, match="needs a token"):
        WebSettings(address)
    with pytest.raises(ConfigError, match="not empty"):
        WebSettings(address, token=" ")
    assert "s3cret" not in repr(WebSettings(address, token="s3cret\n"))


@pytest.mark.parametrize("address", ["8080", ":8080", "localhost", "http://a:1", "a:70000"])
def test_a_bad_address_is_named(address):
    with pytest.raises(ConfigError, match="expected HOST:PORT"):
        WebSettings(address)


async def test_a_port_in_use_is_named(start):
    address = (await start()).url.removeprefix("http://")
    with pytest.raises(ConfigError, match="already in use"):
        async with serving(Direct(Engine(NaiveBayes())), WebSettings(address)):
            pass


async def test_the_token_guards_all_but_the_probes(start):
    server = await start(token="s3cret")
    for wrong in ("", "Bearer", "Bearer s3cre", "Basic s3cret", "s3cret", "Bearer é"):
        assert await statuses(server, Authorization=wrong) == {401}
    assert server.engine.model.examples == 0
    assert await statuses(server, Authorization="bearer s3cret", Host="any.test") == {200}
    for probe in ("/healthz", "/readyz"):
        assert await server.get(probe) == (200, {"status": "ok"})


async def test_other_sites_can_neither_read_nor_teach(start):
    server = await start()
    for origin in ("https://other.test", "null", "http://127.0.0.1:1", f"{server.url}.test"):
        assert await statuses(server, Origin=origin) == {403}
    for host in ("other.test", "127.0.0.1.test:80", "localhost.test"):
        assert await statuses(server, Host=host, Origin=f"http://{host}") == {403}
    for kind in ("text/plain", "application/x-www-form-urlencoded", "text/plain;application/json"):
        for path in WRITE:
            sent = await server.post(path, data=json.dumps(GOOD), headers={"Content-Type": kind})
            assert sent[0] == 415
    async with server.client.options("/learn", headers={"Origin": "https://other.test"}) as reply:
        assert not reply.ok and "Access-Control-Allow-Origin" not in reply.headers
    assert server.engine.model.examples == 0


async def test_the_services_own_names_are_let_in(start):
    server = await start(hosts=["Proxy.test"])
    for host in ("localhost:9", "[::1]:9", "127.0.0.1", "proxy.test"):
        assert await statuses(server, Host=host, Origin=f"http://{host}") == {200}
    assert await statuses(server, Origin="https://proxy.test") == {200}
    kind = {"Content-Type": "Application/JSON; charset=utf-8"}
    assert (await server.post("/learn", data=json.dumps(GOOD), headers=kind))[0] == 200


async def test_only_the_pages_own_files_are_served(start):
    server = await start()
    assert (await server.get("/static/page.js"))[0] == 200
    assert (await server.get("/static/..%2Fapi.py"))[0] == 404


async def test_bodies_have_limits(start):
    server = await start(max_body_bytes=1000)

    async def chunks(count):
        yield b'{"label": "a", "text": "'
        for _ in range(count):
            await asyncio.sleep(0)
            yield b"word " * 20
        yield b'"}'

    assert (await server.post("/learn", data=chunks(5), headers=JSON))[0] == 200
    assert (await server.post("/learn", data=chunks(50), headers=JSON))[0] == 413
    assert (await server.post("/predict", {"text": "a" * 1000}))[0] == 413
    assert b" 413 " in await send_raw(server, head(10**12))
    packed = gzip.compress(json.dumps(GOOD).encode())
    sent = await server.post("/learn", data=packed, headers=JSON | {"Content-Encoding": "gzip"})
    assert sent[0] == 415
    assert (await (await start()).post("/predict", [""] * 10_001))[0] == 413


async def test_a_body_that_never_ends_is_given_up(start, monkeypatch):
    monkeypatch.setattr(bodies, "_BODY_TIMEOUT_S", 0.05)
    assert b" 408 " in await send_raw(await start(), head(100) + b"{")


async def test_overload_gets_429_and_then_passes(start):
    class Slow(Direct):
        go = asyncio.Event()

        async def submit(self, messages, batch):
            await self.go.wait()
            return {}

    server = await start(backend=Slow)
    body = json.dumps(GOOD | {"padding": "a" * 1_000_000})
    for _ in range(2):  # the second time shows that all the room was given back
        Slow.go.clear()
        calls = [server.post("/learn", data=body, headers=JSON) for _ in range(40)]
        finishing = asyncio.as_completed(calls)
        assert [(await next(finishing))[0] for _ in range(7)] == [429] * 7
        assert (await server.get("/healthz"))[0] == 200
        Slow.go.set()
        assert [(await call)[0] for call in finishing].count(200) >= 8


async def test_texts_and_labels_are_not_logged(start, caplog):
    caplog.set_level(logging.DEBUG)
    server = await start()
    for path in WRITE:
        for message in (GOOD, GOOD | {"weight": 0}, GOOD | {"action": "unlearn", "label": "hush"}):
            await server.post(path, message)
    await server.get("/model?text=hush")
    await send_raw(server, head(2) + b'{}{"text": "hush"}\r\n\r\n')
    await send_raw(server, b"POST /learn HTTP/1.1\r\nhush secret\r\n\r\n")
    await send_raw(server, head(100) + b'{"text": "hush"', finish=True)
    await server.get("/healthz")
    assert "listening on" in caplog.text
    assert not any(word in caplog.text for word in ("hush", "secret", "Traceback"))


def test_json_logs_are_one_object_a_line():
    error = ValueError("no")
    record = logging.makeLogRecord(
        {"msg": "two\n%s", "args": ("lines",), "levelname": "ERROR"}
        | {"exc_info": (ValueError, error, None)}
    )
    line = logs.JsonFormatter().format(record)
    fields = json.loads(line)
    assert "\n" not in line
    assert (fields["message"], fields["level"]) == ("two\nlines", "error")
    assert fields["exception"] == "ValueError: no"
