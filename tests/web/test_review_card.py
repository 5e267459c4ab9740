import asyncio
from contextlib import suppress

import aiohttp
import pytest
from brokers import until
from browser import PHONE, open_page, overflows
from playwright.async_api import expect

from streamtext import NaiveBayes, Remember, Service
from streamtext.web import WebSettings

pytestmark = pytest.mark.compiled_only
expect.set_options(timeout=60_000)

POSTS = [{"id": n, "text": f"<b>post{n}</b> {'w' * 200}"} for n in range(12)]


def settings():
    return {"web": WebSettings("127.0.0.1:0"), "remember": Remember(3600)}


async def label_by_keyboard(page, service):
    model, post, note = service.engine.model, page.locator("#post"), page.locator("#review-note")
    seen = []

    async def press(*keys, says):
        await expect(post).to_be_visible()
        seen.append((await post.text_content()).split("<")[1][2:])
        for key in keys:
            await page.keyboard.press(key)
        await expect(note).to_have_text(says)

    await press(*"nsun", "Enter", says="Learned as sun.")
    await press(*"nrain", "Enter", says="Learned as rain.")
    await press("s", says="Skipped.")
    await press("1", says="Learned as sun.")
    await until(lambda: model.labels == {"sun": 2, "rain": 1})
    await press("u", says="Took back sun.")
    await press("2", says="Learned as rain.")
    await until(lambda: model.labels == {"sun": 1, "rain": 2})
    assert len(set(seen[:5])) == 5 and seen[5] == seen[3]
    counts = model.counts()
    assert counts[seen[0]] == {"sun": 1} and counts[seen[3]] == {"rain": 1}
    assert seen[2] not in counts
    await expect(page.locator("#posts > div")).to_have_count(8)
    assert await page.locator("main b").count() == 0 and page.problems == []


async def label_by_touch(page, service):
    await page.locator("#review-choices button", has_text="rain").dblclick()
    await expect(page.locator("#review-note")).to_have_text("Learned as rain.")
    await page.locator("#skip").tap()
    await page.locator("#review-choices button", has_text="sun").tap()
    await expect(page.locator("#reviewed")).to_have_text("2 posts labelled")
    await until(lambda: service.engine.model.labels == {"sun": 2, "rain": 3})
    assert not await overflows(page) and page.problems == []


async def review(service):
    async with open_page(service.url) as page:
        await label_by_keyboard(page, service)
    async with open_page(service.url, **PHONE) as page:
        await label_by_touch(page, service)


async def test_without_kafka(tmp_path):
    service = Service(NaiveBayes(), snapshot=tmp_path / "model.json", **settings())
    task = asyncio.create_task(service.run())
    try:
        await until(lambda: service.ready and service.url)
        async with aiohttp.ClientSession() as client:
            assert (await client.post(f"{service.url}/predict", json=POSTS)).ok
        await review(service)
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


async def test_with_kafka(rig):
    await rig.broker.send(rig.requests, POSTS)
    async with rig.running(**settings()) as service:
        await rig.answers(len(POSTS))
        await review(service)
