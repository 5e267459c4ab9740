import asyncio
import json
import socket

import pytest
from support import submit

from streamtext import ConfigError, NaiveBayes, load
from streamtext.service import Service
from streamtext.web import WebSettings


async def test_without_kafka_it_learns_from_a_journal_and_saves_when_cancelled(tmp_path, caplog):
    caplog.set_level("INFO", "streamtext")
    path = tmp_path / "model.json"
    web = WebSettings("127.0.0.1:0")
    service = Service(NaiveBayes(), snapshot=path, web=web, status_every_s=0.01)
    task = asyncio.create_task(service.run())
    await service.wait_ready()
    rows = [{"text": "good", "label": "a"}] * 2 + [{"text": "hi", "label": None}]
    assert list(await submit(service, [(b"", json.dumps(row).encode()) for row in rows])) == [2]
    while "accuracy 50.0% (recent 50.0%), set aside 1" not in caplog.text:
        await asyncio.sleep(0.01)
    assert service.problem() is None and service.lag() == {"training": 0}
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert load(path).examples == 2
    assert json.loads((tmp_path / "model.json.dead-letters.jsonl").read_text())["reason"] == "label"


async def test_a_failed_start_ends_the_wait_and_frees_the_snapshot(tmp_path):
    path = tmp_path / "model.json"
    with socket.create_server(("127.0.0.1", 0)) as taken:
        web = WebSettings(f"127.0.0.1:{taken.getsockname()[1]}")
        service = Service(NaiveBayes(), snapshot=path, web=web)
        with pytest.raises(ConfigError, match="in use"):
            await service.run()
    with pytest.raises(ConfigError, match="has stopped"):
        await service.wait_ready()
    NaiveBayes().save(path)
