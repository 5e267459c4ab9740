"""The tutorial's own commands, on a real broker, with a real browser for its review card."""

import asyncio
import contextlib
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import browser
import pytest
from brokers import free_port
from playwright.async_api import expect

from streamtext import load

ROOT = Path(__file__).parents[1]
LINES = (ROOT / "streamtext/jobs/sample.jsonl").read_text().splitlines()
SAMPLE = {row["text"]: row["label"] for row in map(json.loads, LINES)}


@pytest.fixture
def follow(broker, tmp_path):
    """Runs the commands of the tutorial's numbered steps, and gives what they print."""
    http = f"127.0.0.1:{free_port()}"
    page = (ROOT / "docs/tutorial.md").read_text()
    page = page.replace("127.0.0.1:9092", broker.address).replace("127.0.0.1:8080", http)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "start_new_session": True}
    groups = []

    async def follow(*steps):
        sections = [re.search(rf"^## {n}\..*?^## ", page, re.S | re.M)[0] for n in steps]
        script = "".join(re.findall(r"^```sh\n(.*?)^```", "\n".join(sections), re.S | re.M))
        command = ["bash", "-e", "-o", "pipefail", "-c", script]
        shell = await asyncio.create_subprocess_exec(*command, stdout=subprocess.PIPE, **options)
        groups.append(shell.pid)
        output, _ = await shell.communicate()
        assert shell.returncode == 0, (tmp_path / "serve.log").read_text()
        return output.decode()

    follow.url = f"http://{http}"
    yield follow
    for group in groups:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(group, signal.SIGKILL)


async def label_a_hundred(url):
    labelled = set()
    async with browser.open_page(url) as page:
        while len(labelled) < 100:
            await expect(page.locator("#post")).to_be_visible(timeout=60_000)
            text = await page.locator("#post").text_content()
            buttons = page.locator("#review-choices button", has_text=SAMPLE[text])
            await page.keyboard.press(await buttons.locator("kbd").text_content())
            labelled.add(text)
        await expect(page.locator("#reviewed")).to_have_text("100 posts labelled")
    return labelled


@pytest.mark.compiled_only
@pytest.mark.timeout(400)
async def test_the_tutorial(follow, broker, tmp_path):
    first = json.loads((await follow(2, 3, 4)).partition("The last is:")[2])
    assert (first["id"], first["lang"], first["sentiment"]["examples"]) == ("post-199", "en", 0)
    posts = [json.loads(record.value) for record in await broker.read("scored-posts", 200)]
    assert sum(post["sentiment"]["label"] == SAMPLE[post["text"]] for post in posts) > 120

    labelled = await label_a_hundred(follow.url)
    await follow(6)
    await broker.read("examples", 101)
    examples = len(labelled | {next(iter(SAMPLE))})

    last = json.loads((await follow(7)).partition("300 posts are scored. The last is:")[2])
    assert last["sentiment"]["examples"] == examples
    assert "positive" in await follow(8)
    assert load(tmp_path / "model.json").examples == examples
