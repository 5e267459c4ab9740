import asyncio
import itertools
import random
import signal
import subprocess
from contextlib import asynccontextmanager, suppress

import aiohttp
import pytest
from brokers import free_port, until
from support import COMMAND

from streamtext import load

pytestmark = pytest.mark.compiled_only

KILLS = 3
CALLERS = 16


@asynccontextmanager
async def served(path, options):
    address = f"127.0.0.1:{free_port()}"
    arguments = ["--model", path, "--http", address, "--features", "words", *options]
    with subprocess.Popen([*COMMAND, "serve", *arguments, "--snapshot-every", "0.1"]) as process:
        try:
            async with aiohttp.ClientSession(f"http://{address}") as client:
                while not await is_ready(client):
                    assert process.poll() is None
                    await asyncio.sleep(0.05)
                yield process, client
        finally:
            process.kill()


async def is_ready(client):
    with suppress(aiohttp.ClientConnectionError):
        async with client.get("/readyz") as response:
            return response.ok


async def check_kills(path, *options):
    """Each example is a word of its own, so its count says how often it was learned."""
    chance = random.Random(1)
    words = (f"w{n}" for n in itertools.count())
    acknowledged = []

    async def teach(client):
        with suppress(aiohttp.ClientError):
            while True:
                some = list(itertools.islice(words, chance.choice([1, 1, 20])))
                examples = [{"text": word, "label": "a"} for word in some]
                async with client.post("/learn", json=examples) as response:
                    assert await response.json() == {"learned": len(some)}
                acknowledged.extend(some)

    for _ in range(KILLS):
        async with served(path, options) as (process, client):
            goal = len(acknowledged) + chance.randrange(3000, 9000)
            callers = asyncio.gather(*[teach(client) for _ in range(CALLERS)])
            await until(lambda: (len(acknowledged) > goal and path.exists()) or callers.done())  # noqa: B023
            process.send_signal(signal.SIGKILL)
            await callers
    async with served(path, options) as (process, _):
        process.terminate()
        assert await asyncio.to_thread(process.wait) == 0
    counts = load(path).counts()
    print(f"{len(acknowledged):,} acknowledged, {len(counts):,} learned")
    assert len(acknowledged) > 3000 * KILLS
    assert counts.keys() >= set(acknowledged)
    assert all(count == {"a": 1} for count in counts.values())


async def test_every_acknowledged_example_survives_kill_9_once(tmp_path):
    await check_kills(tmp_path / "m.json")


async def test_the_same_through_kafka(tmp_path, broker):
    topics = {"--train-topic": await broker.create(3), "--request-topic": await broker.create()}
    topics |= {"--reply-topic": await broker.create(), "--group": broker.name("group")}
    options = itertools.chain(*topics.items())
    await check_kills(tmp_path / "m.json", "--brokers", broker.address, *options)
