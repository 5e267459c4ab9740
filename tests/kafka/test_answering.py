import asyncio
import json
import signal

import pytest
from aiokafka import AIOKafkaConsumer
from brokers import until
from serving import examples, logs, requests, terminate

from streamtext import NaiveBayes, SourceError, load
from streamtext.kafka.worker import group

pytestmark = pytest.mark.compiled_only


async def members(rig, count):
    """Wait until the group has settled with so many."""
    async with rig.broker.admin() as admin, asyncio.timeout(90):
        while True:
            (response,) = await admin.describe_consumer_groups([rig.group], 1)
            _, _, state, _, _, found, *_ = response.groups[0]
            if state == "Stable" and len(found) == count:
                return found
            await asyncio.sleep(0.05)


async def all_answered(rig, count):
    async with asyncio.timeout(90):
        while {reply["id"] for reply in await rig.answers(count)} != set(range(count)):
            await asyncio.sleep(0.1)


async def test_early_requests_are_answered_only_once_the_model_has_caught_up(rig):
    await rig.broker.send(rig.requests, requests(500))
    await rig.broker.send(rig.train, examples(20_000))
    async with rig.running():
        replies = await rig.answers(500)
    assert sorted(reply["id"] for reply in replies) == list(range(500))
    assert {reply["examples"] for reply in replies} == {20_000}
    assert set(replies[0]) == {"id", "label", "probability", "probabilities", "known", "examples"}


async def test_a_stop_in_good_order_repeats_no_reply(rig):
    for turn in range(2):
        await rig.broker.send(rig.requests, requests(100, start=100 * turn))
        async with rig.running():
            await all_answered(rig, 100 * turn + 100)
    assert len(await rig.answers(200)) == 200


async def test_bad_requests_among_good_ones_each_get_one_reply(rig):
    asked = [{"id": 1846987139428634858, "text": ""}, b"{", None, {"id": "x"}, {"text": "no id"}]
    await rig.broker.send(rig.requests, asked, partition=1)
    async with rig.running():
        replies = await rig.answers(5)
    origins = [f"{rig.requests}:1:{n}" for n in range(5)]
    assert [each["id"] for each in replies] == [asked[0]["id"], *origins[1:3], "x", origins[4]]
    assert ["error" in each for each in replies] == [False, True, True, True, False]


@pytest.mark.parametrize("partitions", [2, 3])
async def test_a_reply_has_its_requests_key_and_headers_and_is_in_that_keys_partition(
    rig, partitions
):
    await rig.broker.create(partitions, rig.replies)
    beside = await rig.broker.create(partitions)
    async with rig.broker.producer() as producer:
        for n in range(20):
            for topic in (rig.requests, beside):
                headers = [("trace", b"%d" % n), ("empty", None)]
                await producer.send(topic, b'{"text": "hi"}', b"user%d" % n, headers=headers)
    async with rig.running():
        replies = await rig.broker.read(rig.replies, 20)
    expected = await rig.broker.read(beside, 20)
    assert {(r.key, r.headers, r.partition) for r in replies} == {
        (r.key, r.headers, r.partition) for r in expected
    }


async def test_a_reply_too_large_for_its_topic_becomes_an_error(rig):
    await rig.broker.create(2, rig.replies, max_message_bytes=2000)
    asked = [*requests(200), {"id": "x" * 5000, "text": "hi"}, *requests(1, start=200)]
    await rig.broker.send(rig.requests, asked, partition=0)
    async with rig.running():
        replies = await rig.answers(202)
    assert [reply["id"] for reply in replies if "error" not in reply] == list(range(201))
    assert [reply["id"] for reply in replies if "error" in reply] == [f"{rig.requests}:0:200"]


async def test_a_request_is_not_committed_when_its_reply_is_refused(rig):
    keyed = await rig.broker.create(2, cleanup_policy="compact")
    await rig.broker.send(rig.requests, requests(10))
    with pytest.raises(SourceError, match=f"{keyed} refuses messages"):
        await rig.service(topics={"replies": keyed}).run()
    async with rig.running():
        await all_answered(rig, 10)


async def test_replicas_share_the_requests_and_each_learns_everything(rig, tmp_path):
    await rig.broker.send(rig.train, examples(500))
    async with rig.running() as first:
        await members(rig, 1)
        await rig.broker.send(rig.requests, requests(100))
        async with rig.running(snapshot=tmp_path / "second.json") as second:
            await members(rig, 2)
            await rig.broker.send(rig.requests, requests(100, start=100))
            await all_answered(rig, 200)
        await rig.broker.send(rig.requests, requests(100, start=200))
        await all_answered(rig, 300)
    assert first.engine.answered >= 150 and second.engine.answered >= 50
    assert load(tmp_path / "second.json").counts() == load(rig.path).counts()


async def test_a_restarted_replica_does_not_wait_for_its_killed_self(rig):
    options = {
        "client_id": group.client_name(rig.path, rig.train, NaiveBayes()),
        "session_timeout_ms": 600_000,
    }
    ghost = AIOKafkaConsumer(
        rig.requests,
        bootstrap_servers=rig.broker.address,
        group_id=rig.group,
        enable_auto_commit=False,
        heartbeat_interval_ms=500_000,
        **options,
    )
    async with ghost:
        await rig.broker.send(rig.requests, requests(10))
        async with rig.running():
            await all_answered(rig, 10)


async def test_a_frozen_replica_loses_its_share_while_the_others_go_on_learning(rig, tmp_path):
    with rig.process(path=tmp_path / "frozen.json") as frozen:
        await members(rig, 1)
        frozen.send_signal(signal.SIGSTOP)
        await rig.broker.send(rig.requests, requests(100))
        async with rig.running(snapshot_every_s=0.05) as service:  # its rebalance hangs
            await rig.broker.send(rig.train, examples(10))
            await until(lambda: rig.path.exists() and load(rig.path).examples == 10)
            await all_answered(rig, 100)
            assert service.engine.answered >= 100
        frozen.send_signal(signal.SIGCONT)
        await rig.broker.send(rig.requests, requests(100, start=100))
        await all_answered(rig, 200)
        await logs(frozen, "ready")
        await terminate(frozen)


async def test_a_missing_request_topic_does_not_stop_learning(rig):
    await rig.broker.send(rig.train, examples(10))
    async with rig.running(False, topics={"requests": "questons"}) as service:
        await service.until(service.troubles)
        assert "answering waits: topic questons does not exist" in service.troubles()[0]
        assert service.engine.model.examples == 10 and not service.ready
    name = rig.broker.name()
    async with rig.running(topics={"requests": name, "create": True}):
        await rig.broker.read(name)
        await rig.broker.send(name, requests(1))
        assert json.loads((await rig.broker.read(rig.replies, 1))[0].value)["id"] == 0
