"""A service that cannot answer says so, and one that can is not held up."""

import asyncio
import json
import signal
import socket
from dataclasses import replace

import pytest
from aiohttp import ClientSession
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import KafkaError
from serving import examples, requests
from support import submit

from streamtext import SourceError
from streamtext.kafka import health
from streamtext.kafka.source.reader import TopicSource
from streamtext.records import Layout
from streamtext.snapshot import Positions
from streamtext.web import WebSettings

pytestmark = pytest.mark.compiled_only


async def texts_in(cluster, topic):
    batches = TopicSource(cluster, topic, Layout()).batches(Positions({}))
    return [text async for batch in batches for text in batch.texts]


async def test_addresses_that_accept_and_never_answer_are_passed_over(rig):
    await rig.broker.send(rig.train, examples(10))
    await rig.broker.send(rig.requests, requests(1))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        cluster = replace(rig.cluster, brokers=f"{address},{address},{rig.broker.address}")
        assert len(await texts_in(cluster, rig.train)) == 10
        async with rig.running(cluster=cluster):
            assert (await rig.answers(1))[0]["examples"] == 10


async def test_a_silent_cluster_shows_in_the_probe_and_the_metrics(rig, monkeypatch):
    monkeypatch.setattr(health, "SLOW_S", 0.7)

    async def get(path):
        async with ClientSession() as session, session.get(service.url + path) as response:
            return response.status, await response.text()

    async with rig.running(web=WebSettings("127.0.0.1:0")) as service:
        await service.until(lambda: service.lag() == {"training": 0, "requests": 0})
        rig.broker.signal(signal.SIGSTOP)
        try:
            await service.until(lambda: all(service.troubled().values()))
            assert [(await get(path))[0] for path in ("/healthz", "/readyz")] == [200, 503]
            _, metrics = await get("/metrics")
            assert json.loads((await get("/model"))[1])["lag"] == {
                "training": None,
                "requests": None,
            }
        finally:
            rig.broker.signal(signal.SIGCONT)
        await service.until(lambda: service.ready and not service.troubles())
    assert 'streamtext_troubled{part="answering"} 1' in metrics and "streamtext_ready 0" in metrics
    assert "streamtext_lag_messages{" not in metrics


async def test_a_deleted_topic_is_not_made_anew(rig):
    async with rig.running() as service, rig.broker.admin() as admin:
        await admin.delete_topics([rig.train, rig.requests])
        await service.until(lambda: str(service.troubles()).count("does not exist") == 2)
        assert not {rig.train, rig.requests} & set(await admin.list_topics()) and not service.ready


async def test_an_open_transaction_counts_in_the_lag(rig):
    async with (
        rig.broker.producer(transactional_id=rig.group) as producer,
        rig.running() as service,
    ):
        async with producer.transaction():
            for topic, rows in (rig.train, examples(30)), (rig.requests, requests(20)):
                for row in rows:
                    await producer.send(topic, json.dumps(row).encode())
            await service.until(lambda: service.lag() == {"training": 30, "requests": 20})
            assert service.ready and not service.engine.answered
        await service.until(lambda: service.lag() == {"training": 0, "requests": 0})


async def test_a_marker_that_compaction_has_emptied_is_passed_over(rig):
    topic = await rig.broker.create(
        cleanup_policy="compact", delete_retention_ms=1, segment_ms=50, min_cleanable_dirty_ratio=0
    )
    value = json.dumps({"text": "good", "label": "positive"}).encode()
    # Only a marker with a new epoch is emptied. Java's client ends each transaction with one, and
    # so does a producer that takes over from another.
    async with rig.broker.producer(transactional_id=rig.group) as first:
        await first.begin_transaction()
        await first.send_and_wait(topic, value, b"key")
        async with rig.broker.producer(transactional_id=rig.group):
            pass

    async def stops_aiokafka():
        options = {"bootstrap_servers": rig.broker.address, "isolation_level": "read_committed"}
        async with AIOKafkaConsumer(**options, fetch_max_wait_ms=10) as consumer:
            consumer.assign([part := TopicPartition(topic, 0)])
            consumer.seek(part, 0)
            try:
                await consumer.getone()
            except KafkaError as error:
                return "Control batch did not contain any records" in str(error)

    # Once this never ends, aiokafka no longer needs the workaround.
    async with rig.broker.producer() as producer, asyncio.timeout(60):
        while await producer.send_and_wait(topic, value, b"key") and not await stops_aiokafka():
            await asyncio.sleep(0.1)
    assert set(await texts_in(rig.cluster, topic)) == {"good"}


async def test_what_a_compacted_training_topic_refuses_is_a_final_error(rig):
    topic = await rig.broker.create(cleanup_policy="compact")
    async with rig.running(topics={"train": topic}) as service:
        refused = await submit(service, [(b"k", b'{"text": "hi", "label": "a"}')])
    assert "compacted" in refused[0].message


@pytest.mark.parametrize("topic", ["train", "requests"])
async def test_a_topic_of_which_nothing_fits_is_an_error_and_nothing_is_used_up(rig, topic):
    posts = [{"id": n, "post": {"body": "hi"}, "label": "a"} for n in range(20)]
    await rig.broker.send(getattr(rig, topic), posts)
    service = rig.service()
    with pytest.raises(SourceError, match=r"no record of .* fits.*found: id, post\.body, label"):
        await service.run()
    async with rig.running(layout=Layout(text_field="post.body")) as service:
        await service.until(lambda: service.engine.answered + service.engine.model.examples == 20)


async def test_misfits_that_come_later_end_readiness_until_one_fits(rig):
    async with rig.running() as service:
        await rig.broker.send(rig.requests, [{"body": "hi"}] * 10)
        await service.until(lambda: not service.ready)
        assert "found: body" in service.troubles()[0]
        await rig.broker.send(rig.requests, requests(1))
        await service.until(lambda: service.ready)


async def test_a_group_that_starts_at_the_latest_request_misses_none_after_that(rig):
    await rig.broker.send(rig.requests, requests(10))
    await rig.catch_up(topics={"requests_from": "latest"})
    await rig.broker.send(rig.requests, requests(4, start=10))
    async with rig.running(topics={"requests_from": "latest"}):
        assert sorted(reply["id"] for reply in await rig.answers(4)) == [10, 11, 12, 13]


async def test_a_stop_during_a_save_saves_no_second_time(rig):
    rows, saves, release = examples(20), [], asyncio.Event()

    async def slow_save():
        saves.append(service.engine.model.examples)
        await release.wait()

    await rig.broker.send(rig.train, rows[:10])
    async with rig.running() as service:
        service.engine.checkpoints.before.append(slow_save)
        saving = asyncio.create_task(service.engine.checkpoint())
        await service.until(lambda: saves)
        try:
            await rig.broker.send(rig.train, rows[10:])
            await asyncio.sleep(0.3)  # for them to be fetched
        finally:
            asyncio.get_running_loop().call_later(0.1, release.set)
    await saving
    assert saves == [10]
    assert (await rig.catch_up()).examples == 20
