import asyncio
import json
import stat
from contextlib import asynccontextmanager, suppress
from types import SimpleNamespace

import aiohttp
import pytest
from brokers import until
from support import made_up, run

from streamtext import Remember, Service, load
from streamtext.models.recipe import Recipe
from streamtext.records import Layout
from streamtext.web import WebSettings


@asynccontextmanager
async def serve(folder, remember=Remember(3600), algorithm=None, **settings):  # noqa: B008
    service = Service(
        Recipe(algorithm),
        snapshot=folder / "model.json",
        web=WebSettings("127.0.0.1:0"),
        remember=remember,
        **settings,
    )
    task = asyncio.create_task(service.run())
    try:
        await until(lambda: (task.done() and task.result()) or (service.ready and service.url))
        async with aiohttp.ClientSession(service.url) as client:

            async def call(path, message=None):
                method = "GET" if message is None else "POST"
                async with client.request(method, path, json=message) as response:
                    return response.status, await response.json()

            yield SimpleNamespace(call=call, service=service, engine=service.engine)
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


def holding(folder, word):
    return [p.name for p in folder.rglob("*") if p.is_file() and word.encode() in p.read_bytes()]


async def test_a_label_comes_as_an_id_after_a_restart_twice_and_changed(tmp_path):
    async with serve(tmp_path) as app:
        await app.call("/predict", {"id": 7, "text": "late train", "features": {"by": "x"}})
        await app.call("/predict", [{"id": "8", "text": "lovely day"}, {"id": 9}])
    for path in [tmp_path / "model.json.remembered", *tmp_path.glob("*.remembered/*")]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
    async with serve(tmp_path) as app:
        labels = [{"id": "7", "label": "good"}, {"id": 8, "label": "good"}]
        for _ in range(2):
            assert await app.call("/learn", labels) == (200, {"learned": 2})
        await app.call("/learn", {"id": 7, "label": "bad"})
        assert app.engine.model.labels == {"good": 1, "bad": 1}
        assert app.engine.model.counts()["by=x"] == {"bad": 1}
        await app.call("/learn", {"id": 8, "action": "forget"})
        status, refusal = await app.call("/learn", [labels[0], {"id": 9, "label": "bad"}])
        assert status == 422 and refusal["rejected"][0]["reason"] == "unmatched"
        for bad in (None, [1], {"a": 1}, "x" * 600):
            status, refusal = await app.call("/learn", {"id": bad, "label": "bad", "text": "a"})
            assert status == 422 and "the id" in refusal["error"]
    (tmp_path / "model.json").unlink()
    async with serve(tmp_path) as app:  # from the journal alone
        assert app.engine.model.labels == {"bad": 1}


async def test_odd_ids_and_texts_are_found_again(tmp_path):
    posts = {'é😀"\\': "nul\0 half\ud800 word", 10**30: 'it\'s "quoted"'}
    async with serve(tmp_path) as app:
        await app.call("/predict", [{"id": key, "text": text} for key, text in posts.items()])
        assert (await app.call("/learn", [{"id": key, "label": "x"} for key in posts]))[0] == 200
        assert {key: app.engine.model.example(key).document for key in posts} == posts


async def test_ids_count_only_when_asked_and_no_text_is_kept_without_remember(tmp_path):
    example = {"id": 1, "text": "a", "label": "x"}
    async with serve(tmp_path / "plain", None) as app:
        await app.call("/predict", {"id": 2, "text": "zyzzyva"})
        await app.call("/learn", [example, example])
        assert app.engine.model.examples == 2
        assert (await app.call("/review"))[0] == 409
    assert holding(tmp_path, "zyzzyva") == []
    async with serve(tmp_path / "ids", None, layout=Layout(by_id=True)) as app:
        await app.call("/learn", [example, example, {"id": 1, "label": "y"}])
        await app.call("/learn", {"action": "rename_label", "old_label": "y", "label": "z"})
        assert app.engine.model.labels == {"z": 1}
        assert (await app.call("/learn", {"id": 2, "label": "y"}))[0] == 409


async def test_the_answer_that_was_given_is_scored_once(tmp_path):
    async with serve(tmp_path) as app:
        app.engine.model.learn_many(["sun", "rain"], ["good", "bad"])
        assert (await app.call("/predict", {"id": 1, "text": "sun"}))[1]["label"] == "good"
        app.engine.model.learn_many(["sun"] * 20 + ["rain"] * 20, ["bad"] * 20 + ["good"] * 20)
        assert app.engine.model.predict_one("sun") == "bad"
        for label in ("bad", "bad", "good"):
            await app.call("/learn", {"id": 1, "label": label})
        assert (app.engine.metrics.count, app.engine.metrics.accuracy) == (1, 0.0)


async def test_texts_expire_and_leave_the_disk(tmp_path):
    async with serve(tmp_path, Remember(1)) as app:
        await app.call("/predict", {"id": 1, "text": "zyzzyva"})
        assert holding(tmp_path, "zyzzyva")
        await until(lambda: not holding(tmp_path, "zyzzyva"), 20)
        status, refusal = await app.call("/learn", {"id": 1, "label": "x"})
        assert status == 422 and "expired" in refusal["error"]


async def test_the_oldest_texts_go_at_the_size_limit(tmp_path):
    async with serve(tmp_path, Remember(3600, 1_000_000)) as app:
        for start in range(0, 4000, 100):
            posts = [{"id": n, "text": "word " * 150} for n in range(start, start + 100)]
            await app.call("/predict", posts)
        assert (await app.call("/learn", {"id": 3999, "label": "x"}))[0] == 200
        assert (await app.call("/learn", {"id": 0, "label": "x"}))[0] == 422
    assert (tmp_path / "model.json.remembered/posts.sqlite").stat().st_size <= 1_000_000


async def test_a_full_disk_is_reported_and_answers_go_on(tmp_path):
    async with serve(tmp_path) as app:
        posts = app.service.remembered
        await posts.call(lambda: posts.database._run("PRAGMA max_page_count = 1").fetchall())
        assert (await app.call("/predict", {"id": 1, "text": "word " * 9000}))[0] == 200
        assert "disk is full" in app.service.troubles()[0]
        await posts.call(lambda: posts.database._run("PRAGMA max_page_count = 999").fetchall())
        await app.call("/predict", {"id": 2, "text": "word " * 9000})
        assert app.service.troubles() == []
        assert (await app.call("/learn", {"id": 2, "label": "x"}))[0] == 200


async def test_review_lists_the_least_sure_and_scores_only_the_random(tmp_path):
    texts, labels = made_up(900)
    async with serve(tmp_path) as app:
        model = app.engine.model
        model.learn_many(texts[600:], labels[600:])
        await app.call("/predict", [{"id": n, "text": texts[n]} for n in range(600)])
        _, listed = await app.call("/review?n=60")
        by_pick = {"random": [], "unsure": []}
        for post in listed:
            assert post["text"] == texts[int(post["id"])]
            by_pick[post["picked"]].append(post["probability"])
        assert len(by_pick["random"]) == 20 and len(by_pick["unsure"]) == 40
        assert max(by_pick["unsure"]) < sum(by_pick["random"]) / 20
        await app.call("/learn", [{"id": p["id"], "label": labels[int(p["id"])]} for p in listed])
        assert (model.examples, app.engine.metrics.count, app.engine.answered) == (360, 20, 600)
        _, later = await app.call("/review?n=200")
        assert not {post["id"] for post in later} & {post["id"] for post in listed}
        for count in ("0", "201", "x", "-1"):
            assert (await app.call(f"/review?n={count}"))[0] == 400


@pytest.mark.compiled_only
@pytest.mark.parametrize("algorithm", ["naive-bayes", "logistic", "blend"])
async def test_after_an_erasure_no_file_has_the_word(tmp_path, algorithm):
    texts, labels = made_up(300)
    posts = [{"id": "p1", "text": "my zyzzyva is ill"}, {"id": "p2", "text": "a quokka"}]
    async with serve(tmp_path, algorithm=algorithm) as app:
        await app.call("/predict", [*posts, {"id": "p3", "text": "a wombat"}])
        await app.call("/learn", {"id": "p1", "label": "negative"})
        for text, label in zip(texts[:3], labels, strict=False):
            await app.call("/learn", {"text": text, "label": label})
            await app.engine.checkpoint()
        await app.call(
            "/learn", [{"text": x, "label": y} for x, y in zip(texts, labels, strict=True)]
        )
        await app.call("/learn", {"id": "p1", "label": "positive"})
        for text in (posts[0]["text"], "something else"):
            await app.call("/learn", {"action": "unlearn", "text": text, "label": "neutral"})
    found = {name.split(".")[-1] for name in holding(tmp_path, "zyzzyva")}
    assert found == {"json", "1", "2", "log", "jsonl", "sqlite"}
    said = (
        await asyncio.to_thread(run, "erase", "p1", "p2", "--model", tmp_path / "model.json")
    ).stdout
    assert "1 example, 2 remembered posts and 1 dead letter" in said
    assert holding(tmp_path, "zyzzy") == holding(tmp_path, "quokka") == []
    assert holding(tmp_path, "something else")
    async with serve(tmp_path) as app:
        await app.call("/predict", posts)
        assert (await app.call("/learn", {"id": "p3", "label": "neutral"}))[0] == 200
    assert load(tmp_path / "model.json").examples == 304
    assert holding(tmp_path, "zyzzy") == []


@pytest.mark.compiled_only
def test_files_by_id_and_the_commands(tmp_path):
    rows = [{"id": n % 50, "text": f"word{n % 50}", "label": "ab"[n // 50]} for n in range(80)]
    rows += [{"id": 0, "action": "forget"}, {"id": 49, "label": "c"}, {"id": 0, "label": "c"}]
    file, path = tmp_path / "rows.jsonl", tmp_path / "model.json"
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    for more in (["--shuffle"], ["--again"]):
        run("learn", file, "--model", path, "--by-id", *more)
        assert load(path).labels == {"a": 19, "b": 29, "c": 1}
    table = tmp_path / "edited.csv"
    table.write_text("id,text,label\n" + "".join(f"{n},word{n},d\n" for n in range(1, 40)))
    run("learn", table, "--model", path, "--by-id")
    assert "Merged c into d" in run("rename-label", "c", "d", "--model", path).stdout
    assert load(path).labels == {"a": 9, "d": 40}
    assert "has no label 'c'" in run("rename-label", "c", "d", "--model", path, status=2).stderr
    run("unlearn", table, "--model", path, "--by-id")
    assert load(path).labels == {"a": 9, "d": 1}
