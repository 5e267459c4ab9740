import asyncio
import json
import re
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from pathlib import Path

import pytest

from streamtext import ConfigError, Engine, NaiveBayes, ReadOnlyEngine, SnapshotError
from streamtext.engine import read_only


def save(path, label):
    model = NaiveBayes()
    model.learn_many(["tea", "jam"], [label, "other"])
    model.save(path)


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.005)


async def test_readers_follow_a_running_learner(tmp_path):
    path = tmp_path / "m.json"
    async with (
        Engine(NaiveBayes(), snapshot=path) as learner,
        ReadOnlyEngine(path, check_every_s=0.005) as first,
        ReadOnlyEngine(path, check_every_s=1000) as second,
    ):
        assert (await first.predict("tea")).unsure
        await learner.learn("tea", "a")
        await learner.learn("jam", "b")
        await learner.checkpoint()
        await until(lambda: first.model.examples == 2)
        assert (await first.predict("tea", top=1)).probabilities.keys() == {"a"}
        assert [await second.refresh(), await second.refresh()] == [True, False]
        assert [answer.label for answer in await second.predict_many(["jam", "tea"])] == ["b", "a"]
    with pytest.raises(ConfigError, match="async with"):
        await first.predict("tea")


async def test_a_damaged_snapshot_is_left_alone_and_the_last_model_answers(tmp_path):
    save(path := tmp_path / "m.json", "old")
    async with ReadOnlyEngine(path, check_every_s=0.005) as engine:
        path.write_bytes(cut := path.read_bytes()[:-50])
        await until(lambda: engine.error)
        assert (await engine.predict("tea")).label == "old"
        with pytest.raises(SnapshotError):
            await ReadOnlyEngine(path).__aenter__()
        assert (path.read_bytes(), list(tmp_path.iterdir())) == (cut, [path])
        save(path, "new")
        await until(lambda: engine.error is None)
        assert (await engine.predict("tea")).label == "new"


async def test_answers_go_on_while_a_snapshot_loads(tmp_path, monkeypatch):
    save(path := tmp_path / "m.json", "old")
    began, go_on, load = threading.Event(), threading.Event(), read_only.load
    async with ReadOnlyEngine(path, check_every_s=0.005) as engine:
        monkeypatch.setattr(
            read_only, "load", lambda p: began.set() or (go_on.wait(30) and load(p))
        )
        save(path, "new")
        await until(began.is_set)
        assert (await engine.predict("tea")).label == "old"
        go_on.set()
        await until(lambda: "new" in engine.model.labels)


@pytest.mark.compiled_only
def test_the_manuals_fastapi_app_with_two_workers(tmp_path):
    page = (Path(__file__).parents[2] / "docs/web-apps.md").read_text()
    source = re.search(r"```python\n(# app.py.*?)```", page, re.DOTALL)[1]
    source += """
import os

@app.middleware("http")
async def name_the_worker(request, answer):
    response = await answer(request)
    response.headers["worker"] = str(os.getpid())
    return response
"""
    (tmp_path / "app.py").write_text(source)
    save(tmp_path / "model.json", "old")

    def await_both_workers(label):
        workers, deadline = set(), time.monotonic() + 90
        while len(workers) < 2:
            assert time.monotonic() < deadline and server.poll() is None
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                request, timeout=60
            ) as reply:
                workers |= (
                    {reply.headers["worker"]} if json.load(reply)["label"] == label else set()
                )

    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/classify"
        request = urllib.request.Request(
            url, b'{"text": "tea"}', {"Content-Type": "application/json"}
        )
        options = f"app:app --workers 2 --log-level warning --fd {listener.fileno()}".split()
        command = [sys.executable, "-m", "uvicorn", *options]
        with subprocess.Popen(command, cwd=tmp_path, pass_fds=[listener.fileno()]) as server:
            try:
                await_both_workers("old")
                save(tmp_path / "model.json", "new")
                await_both_workers("new")
            finally:
                server.terminate()
