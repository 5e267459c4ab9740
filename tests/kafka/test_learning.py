import asyncio
import json
import logging

import pytest
import support
from aiokafka import TopicPartition
from aiokafka.admin import NewPartitions, RecordsToDelete
from brokers import until
from serving import counts, examples, learned, logs, requests, terminate

from streamtext import ConfigError, NaiveBayes, SourceError, load
from streamtext.kafka import Topics, health
from streamtext.kafka.source import training_topic
from streamtext.kafka.source.reader import TopicSource
from streamtext.records import Layout
from streamtext.service import Service
from streamtext.snapshot import Positions

pytestmark = pytest.mark.compiled_only


async def expire(rig, partition, before):
    async with rig.broker.admin() as admin:
        await admin.delete_records({TopicPartition(rig.train, partition): RecordsToDelete(before)})


async def recreate(rig, partitions=2):
    async with rig.broker.admin() as admin:
        await admin.delete_topics([rig.train])
    await rig.broker.create(partitions, rig.train)


def skip(rig, *more, **options):
    return support.run("skip", "--model", rig.path, "--topic", rig.train, *more, **options)


async def test_kills_while_learning_lose_nothing_and_count_nothing_twice(rig, tmp_path):
    rows = examples(60_000)
    bad = [b'{"text": "cut', {"text": "hi", "label": None}, None]
    await rig.broker.send(rig.requests, requests(2000))
    for turn in range(3):
        await rig.broker.send(rig.train, [*rows[turn * 20_000 : (turn + 1) * 20_000], bad[turn]])
        before = rig.path.stat().st_ino if turn else None
        with rig.process("--snapshot-every", 0.02) as process:
            await until(lambda old=before: rig.path.exists() and rig.path.stat().st_ino != old)
    with rig.process("--status-every", 0.1) as process:
        await logs(process, "learned 60,000")
        while {reply["id"] for reply in await rig.answers(2000)} != set(range(2000)):
            assert process.poll() is None
        await terminate(process)
    assert "lag 0" in process.log() and "accuracy" in process.log()
    assert counts(load(rig.path)) == counts(learned(rows))
    kept = {letter["origin"]: letter["reason"] for letter in rig.dead_letters()}
    assert sorted(kept.values()) == ["json", "label", "tombstone"]


async def test_a_newcomer_needs_only_the_brokers(broker, tmp_path, rig):
    service = Service(NaiveBayes(), snapshot=tmp_path / "new.json", cluster=rig.cluster)
    task = asyncio.create_task(service.run())
    await service.wait_ready()
    await broker.send(Topics.train, examples(50))
    await until(lambda: service.engine.model.examples >= 50)
    await broker.read(Topics.requests)
    await broker.send(Topics.requests, requests(1))
    assert json.loads((await broker.read(Topics.replies, 1))[0].value)["examples"] >= 50
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert load(tmp_path / "new.json").examples >= 50


async def test_committed_offsets_follow_the_snapshot_but_never_decide(rig):
    rows = examples(100)
    await rig.broker.send(rig.train, rows)
    await rig.catch_up()
    async with rig.broker.admin() as admin:
        committed = await admin.list_consumer_group_offsets(f"{rig.group}.training")
    assert [each.offset for each in committed.values()] == [50, 50]
    rig.path.unlink()
    assert counts(await rig.catch_up()) == counts(learned(rows))


async def test_all_four_codecs_are_read(rig):
    rows = examples(400)
    for n, codec in enumerate(["gzip", "snappy", "lz4", "zstd"]):
        await rig.broker.send(rig.train, rows[n::4], compression_type=codec)
    assert counts(await rig.catch_up()) == counts(learned(rows))


async def test_aborted_transactions_are_never_learned_and_markers_are_no_lag(rig):
    rows = examples(30)
    async with rig.broker.producer(transactional_id=rig.group) as producer:

        async def write(some):
            await producer.begin_transaction()
            for row in some:
                await producer.send_and_wait(rig.train, json.dumps(row).encode(), partition=0)

        await write(rows[:10])
        await producer.commit_transaction()
        await write(examples(10, seed=1))
        await producer.abort_transaction()
        await write(rows[10:])
        async with rig.running() as service:  # an open transaction does not hold readiness back
            await service.learns(10)
            assert service.engine.model.examples == 10
            await producer.commit_transaction()
            await write(examples(5, seed=2))
            await producer.abort_transaction()
            await service.until(lambda: service.engine.positions.next(f"kafka:{rig.train}:0") == 49)
            assert service.lag()["training"] == 0
    assert counts(await rig.catch_up()) == counts(learned(rows))


async def test_added_partitions_are_read_and_the_old_are_not_read_again(rig):
    rows = examples(300)
    await rig.broker.send(rig.train, rows[:100])
    async with rig.running() as service:
        async with rig.broker.admin() as admin:
            await admin.create_partitions({rig.train: NewPartitions(3)})
        await rig.broker.send(rig.train, rows[100:200], partition=0)
        await rig.broker.send(rig.train, rows[200:], partition=2)
        await service.learns(300)
    assert counts(load(rig.path)) == counts(learned(rows))


async def test_a_mistyped_topic_is_named_and_not_created(rig, caplog):
    right = await rig.broker.create(1, rig.broker.name("sentiment-labels"))
    wrong = right.replace("labels", "lables")
    await rig.broker.send(rig.requests, requests(1))
    async with rig.running(False, topics={"train": wrong}) as service:
        await service.until(service.troubles)
        assert f"topic {wrong} does not exist; did you mean {right}?" in caplog.text
        assert not service.ready and service.problem() is None
        async with rig.broker.admin() as admin:
            assert wrong not in await admin.list_topics()
        await rig.broker.create(1, wrong)
        assert len(await rig.answers(1)) == 1


async def test_a_trained_model_answers_while_its_training_topic_is_missing(rig):
    learned(examples(50)).save(rig.path)
    await rig.broker.send(rig.requests, requests(1))
    async with rig.running(topics={"train": "not-there"}):
        assert (await rig.answers(1))[0]["examples"] == 50


@pytest.mark.parametrize(
    ("partitions", "count", "sign"),
    [(2, 10, "now there are 5"), (2, 300, "holds another record"), (1, 300, "which is gone")],
)
async def test_a_recreated_topic_is_refused_until_it_is_forgotten(rig, partitions, count, sign):
    await rig.broker.send(rig.train, examples(100))
    await rig.catch_up()
    await recreate(rig, partitions)
    await rig.broker.send(rig.train, examples(count))
    with pytest.raises(SourceError, match=f"{sign}.*deleted and re-created.*--forget"):
        await rig.service().run()
    assert load(rig.path).examples == 100
    if count == 10:
        skip(rig, "--forget")
        assert (await rig.catch_up()).examples == 110


async def test_a_topic_that_is_recreated_under_a_running_service_stops_it(rig):
    await rig.broker.send(rig.train, examples(100))
    with pytest.raises(SourceError, match="deleted and re-created"):
        async with rig.running() as service:
            async with rig.broker.admin() as admin:
                await admin.delete_topics([rig.train])
            await rig.broker.send(rig.train, examples(10))  # the broker creates it
            await service.task
    assert load(rig.path).examples == 100


async def test_a_recreation_that_the_reader_does_not_meet_is_noticed_too(rig, monkeypatch):
    monkeypatch.setattr(training_topic, "_WATCH_S", 0.05)
    await rig.broker.send(rig.train, examples(100))
    with pytest.raises(SourceError, match="deleted and re-created"):
        async with rig.running() as service:
            consumer = service._feed._reader._consumer
            consumer.pause(*consumer.assignment())
            async with rig.broker.admin() as admin:
                await admin.delete_topics([rig.train])
            await rig.broker.send(rig.train, examples(300))
            await service.task


async def test_retention_past_the_position_names_the_gap(rig):
    rows = examples(100)
    await rig.broker.send(rig.train, rows[:20], partition=0)
    await expire(rig, 0, 5)
    assert (await rig.catch_up()).examples == 15  # a new model starts at what is left
    await rig.broker.send(rig.train, rows[20:], partition=1)
    await expire(rig, 1, 30)
    with pytest.raises(SourceError, match=f"offsets 0 to 29 of {rig.train} partition 1 expired"):
        await rig.service().run()
    assert "30 expired" in skip(rig, "--expired", "--brokers", rig.broker.address).stdout
    assert counts(await rig.catch_up()) == counts(learned(rows[5:20] + rows[50:]))


async def test_rolling_back_and_skipping_leaves_a_poisoned_range_out(rig):
    rows, poison = examples(90), [{"text": "w1 w2", "label": "spam"}] * 20
    await rig.broker.send(rig.train, rows[:30], partition=0)
    await rig.catch_up()
    await rig.broker.send(rig.train, [*rows[30:60], *poison, *rows[60:]], partition=0)
    assert "spam" in (await rig.catch_up()).labels
    offsets = ("--partition", 0, "--from", 60, "--to", 79)
    assert "earlier snapshot" in skip(rig, *offsets, status=2).stderr
    rig.path.with_name("model.json.1").replace(rig.path)
    skip(rig, *offsets)
    assert counts(await rig.catch_up()) == counts(learned(rows))


async def test_a_consumer_that_stalls_in_silence_is_replaced(rig, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "streamtext")
    async with rig.running() as service:
        await rig.broker.send(rig.requests, requests(1))
        await rig.answers(1)
        for consumer in (service._feed._reader._consumer, service._worker._connection._consumer):
            consumer.pause(*consumer.assignment())
        await rig.broker.send(rig.train, examples(10))
        await rig.broker.send(rig.requests, requests(1, start=1))
        monkeypatch.setattr(health, "STALL_S", 0.5)
        await service.until(service.problem)
        await service.learns(10)
        await rig.answers(2)
        await service.until(lambda: not service.problem() and not service.troubles())
    assert caplog.text.count("though it has more") >= 2
    assert load(rig.path).examples == 10


async def test_reading_to_the_end_takes_chosen_partitions_in_bounded_batches(rig):
    rows = examples(6000)
    await rig.broker.send(rig.train, rows)
    positions, texts = Positions({}), []
    async for batch in TopicSource(rig.cluster, rig.train, Layout(), [1]).batches(positions):
        if not texts:
            await rig.broker.send(rig.train, examples(10, seed=1))
        assert len(batch.texts) <= 1000
        texts += batch.texts
        for span in batch.spans:
            positions.add(span)
    assert texts[:3000] == [row["text"] for row in rows[1::2]]
    assert positions.spans()[0][:3] == (f"kafka:{rig.train}:1", 0, 3000) and len(texts) == 3000
    with pytest.raises(ConfigError, match="has partitions 0 to 1"):
        await anext(TopicSource(rig.cluster, rig.train, Layout(), [2]).batches(positions))
