import asyncio
import json
import shutil

import aiohttp
import pytest
from serving import requests
from support import run

from streamtext import Remember
from streamtext.kafka.late_labels import forwarding
from streamtext.records import Layout
from streamtext.web import WebSettings

pytestmark = pytest.mark.compiled_only

DEEP = b"[" * 1000 + b"]" * 1000


async def test_labels_before_and_after_their_posts_and_after_a_lost_disk(rig, monkeypatch):
    monkeypatch.setattr(forwarding, "GRACE_S", 1.0)
    monkeypatch.setattr(forwarding, "_HEAD_START_S", 0.0)
    topic = await rig.broker.create(2)
    settings = {"remember": Remember(3600, label_topic=topic)}
    await rig.broker.send(topic, [{"id": 0, "label": "early"}])
    await rig.broker.send(rig.requests, requests(10))
    await rig.broker.send(rig.requests, [b'{"text": "a", "features": {"a": %b}}' % DEEP])
    async with rig.running(**settings) as service:
        await service.learns(1)
        labels = [{"id": 1, "label": "a"}, {"id": 1, "label": "b"}, {"id": 0, "action": "forget"}]
        bad = [{"id": None, "label": "a"}, {"text": "no id", "label": "a"}]
        bad.append(b'{"id": 2, "label": %b}' % DEEP)
        await rig.broker.send(topic, [*labels, *bad, {"id": 10, "label": "a"}], partition=0)
        await service.until(lambda: service.engine.rejections.by_reason["unmatched"])
        assert service.engine.model.labels == {"b": 1}
        await rig.broker.send(rig.requests, requests(1, 10))
        await service.learns(2)
    reasons = sorted(letter["reason"] for letter in rig.dead_letters())
    assert reasons == ["features", "id", "id", "label", "unmatched"]
    shutil.rmtree(rig.path.parent)
    async with rig.running(**settings) as service:
        await rig.broker.send(topic, [{"id": 5, "label": "a"}])
        await service.learns(3)
        assert service.engine.model.labels == {"a": 2, "b": 1}
    assert len(await rig.answers(12)) == 12


async def test_held_requests_can_be_labelled_through_a_replica_that_lacks_them(rig):
    settings = {"remember": Remember(3600), "min_examples": 2, "web": WebSettings("127.0.0.1:0")}
    async with rig.running(**settings) as service, aiohttp.ClientSession() as client:
        await service.until(lambda: service.url and service.remembered.ranges is not None)
        async with rig.broker.admin() as admin:
            while f"{rig.train}.labels" not in await admin.list_topics():
                pass
        labels = [{"id": 0, "label": "a"}, {"id": 1, "label": "b"}]
        async with client.post(f"{service.url}/learn", json=labels) as response:
            assert await response.json() == {"learned": 0, "waiting": 2}
        await rig.broker.send(rig.requests, requests(5))
        assert {reply["examples"] for reply in await rig.answers(5)} == {2}


async def test_the_later_message_wins_whichever_partition_is_read_first(rig):
    for partition, label in ((1, "old"), (0, "new")):
        await rig.broker.send(rig.train, [{"id": 1, "text": "a", "label": label}], partition)
        await rig.broker.send(rig.train, [{"id": 2, "text": "b", "label": label}], 1 - partition)
    await rig.broker.send(rig.train, [{"id": 3, "text": "c", "label": "old"}], 1)
    await rig.broker.send(rig.train, [{"id": 3, "label": "new"}], 0)
    assert (await rig.catch_up(layout=Layout(by_id=True))).labels == {"new": 3}


async def test_publishing_a_file_twice_is_harmless(rig):
    rows = [{"id": n % 20, "text": f"word{n}", "label": "ab"[n // 20]} for n in range(40)]
    rows += [{"id": 0, "action": "forget"}, {"id": 1, "label": "c"}]
    rows += [{"action": "rename_label", "old_label": "b", "label": "d"}]
    file = rig.path.with_name("rows.jsonl")
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    for _ in range(2):
        options = ("--brokers", rig.broker.address, "--topic", rig.train, "--by-id")
        await asyncio.to_thread(run, "publish", file, *options)
        model = await rig.catch_up(layout=Layout(by_id=True))
        assert model.labels == {"c": 1, "d": 18} and "word2" not in model.counts()
