import pytest
from browser import PHONE, open_page, overflows
from playwright.async_api import expect
from support import made_up

from streamtext import Engine, NaiveBayes
from streamtext.engine import Batch
from streamtext.text.features import Features

pytestmark = pytest.mark.compiled_only
expect.set_options(timeout=60_000)

MARKUP = '<img src=x onerror=alert(1)><script>alert(2)</script><b id="made">"\'&amp;'


async def teach(page, text, label):
    await page.fill("#text", text)
    await page.fill("#label", label)
    await page.click("#send")
    await expect(page.locator("#taught")).to_have_text(f"Learned as {label}.")


async def test_teaching_a_label_changes_the_answer(start):
    server = await start()
    async with open_page(server.url) as page:
        answer = page.locator("#answer")
        await page.fill("#text", "the trains are late")
        await expect(answer).to_have_text("No label yet")
        await teach(page, "the trains are lovely", "positive")
        await page.fill("#text", "the trains are late")
        await expect(answer).to_have_text("positive")
        await teach(page, "the trains are late", "negative")
        await expect(answer).to_have_text("negative")
        await expect(page.locator("mark:not(.against)", has_text="late")).to_be_visible()
        await page.fill("#text", "late again")
        await page.locator("#choices button", has_text="negative").dblclick()
        await expect(page.locator("#summary")).to_contain_text("3 examples")
        await expect(page.locator("#words")).to_contain_text("lovely")
        await expect(page.locator("#matrix td")).to_have_count(4)
        assert server.engine.model.labels == {"positive": 1, "negative": 2}
        await teach(page, "late again", "positive")
        assert server.engine.model.labels == {"positive": 2, "negative": 1}
        await page.click("#undo")
        await expect(page.locator("#taught")).to_have_text("Took back positive.")
        assert server.engine.model.labels == {"positive": 1, "negative": 1}
        assert page.problems == []
        assert all(url.startswith(f"{server.url}/") for url in page.requested)


async def test_markup_stays_inert_even_without_the_policy(start):
    server = await start(NaiveBayes(features=Features(tokenizer=str.splitlines)))
    async with server.client.get("/") as response:
        policy = response.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    async with open_page(server.url, bypass_csp=True) as page:
        await teach(page, "plain", "__proto__")
        for text in (f"{MARKUP}\n", MARKUP):
            await teach(page, text, MARKUP)
            await expect(page.locator("#undo")).to_be_visible()
        await server.post("/predict", [MARKUP, "plain"])
        for part in ("#answer", "#coloured", "#chances", "#choices", "#matrix", "#mix", "#words"):
            await expect(page.locator(part)).to_contain_text(MARKUP)
        await expect(page.locator(".word", has_text="<script>alert(2)")).to_be_visible()
        await expect(page.locator("#mix")).to_contain_text("__proto__")
        assert await page.locator("body img, body script, #made").count() == 0
        assert page.problems == []


async def test_the_page_asks_for_the_token(start):
    server = await start(token="s3cret")
    async with open_page(server.url) as page:
        await page.fill("#token", "wrong")
        await page.keyboard.press("Enter")
        await expect(page.locator("#login-note")).to_contain_text("not this service's token")
        await page.fill("#token", "s3cret")
        await page.keyboard.press("Enter")
        await teach(page, "hello", "greeting")
        assert server.engine.model.labels == {"greeting": 1}
        assert not any("s3cret" in url for url in page.requested)


async def test_many_long_labels_and_drift_fit_a_dark_phone(start):
    server = await start(engine=Engine(NaiveBayes(), drift="adwin"))
    texts, labels = made_up(3000, labels=[f"{'a_long_label_' * 6}{n}" for n in range(77)])
    await server.engine.apply(Batch(texts, labels))
    await server.engine.apply(Batch(texts[:900], labels[1:901]))
    await server.engine.predict_many(texts[:200])
    async with open_page(server.url, color_scheme="dark", **PHONE) as page:
        await page.fill("#text", "c3x1 c3x2 " + "w" * 300)
        await expect(page.locator("#choices button")).to_have_count(5)
        await expect(page.locator("#words h3")).to_have_count(77)
        await expect(page.locator("#by-label li")).to_have_count(77)
        await expect(page.locator("#by-label li").first).to_contain_text(" of ")
        offered = await page.locator("#choices button").all_text_contents()
        await page.locator("#choices button").last.focus()
        await page.keyboard.press("Enter")
        await expect(page.locator("#summary")).to_contain_text("3,901 examples")
        assert await page.locator("#choices button").all_text_contents() == offered
        await expect(page.locator("#choices button").last).to_be_focused()
        await expect(page.locator("#accuracy .drift").first).to_be_attached()
        await expect(page.locator("#mix .key")).to_have_count(4)
        assert not await overflows(page)
        await page.fill("#filter", "label_76")
        await expect(page.locator("#words h3")).to_have_count(1)
        assert page.problems == []


async def test_a_lost_reply_and_a_frozen_service(start):
    model = NaiveBayes()
    model.learn_many(["sun", "rain"], ["good", "bad"])
    server = await start(model)
    async with open_page(server.url) as page:
        await expect(page.locator("#matrix")).to_contain_text("learned without a test")

        async def lose_reply(route):
            await route.fetch()
            await route.abort()

        await page.route("**/page/teach", lose_reply, times=1)
        await teach(page, "snow", "bad")
        assert model.labels == {"good": 1, "bad": 2}
        await expect(page.locator("#answer")).to_have_text("bad")
        held = []
        await page.route("**/page/*", lambda route: held.append(route))
        await page.fill("#text", "sun")
        await expect(page.locator("#result")).to_be_hidden()
        await expect(page.locator("#status")).to_have_text("Not responding", timeout=15_000)
        await page.unroute_all(behavior="ignoreErrors")
        await expect(page.locator("#answer")).to_have_text("good")


async def test_another_sites_page_can_neither_teach_nor_read(start):
    server, other = await start(), await start()
    attempts = """async (url) => {
        const body = JSON.stringify({text: "a", label: "b"});
        const headers = {"Content-Type": "application/json"};
        const results = await Promise.allSettled([
            fetch(`${url}/learn`, {method: "POST", body, mode: "no-cors"}),
            fetch(`${url}/learn`, {method: "POST", body, headers}),
            fetch(`${url}/model`),
        ]);
        return results.map((result) => result.value?.type ?? result.status);
    }"""
    async with open_page(f"{other.url}/healthz") as page:
        assert await page.evaluate(attempts, server.url) == ["opaque", "rejected", "rejected"]
    assert server.engine.model.examples == 0
