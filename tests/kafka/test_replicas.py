"""Replicas of one model agree, and services of different models are kept apart."""

import asyncio
import json
import re

import confluent_kafka
import pytest
from aiokafka import TopicPartition
from aiokafka.admin import RecordsToDelete
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from commands import call
from serving import counts, examples, learned, requests
from support import run

from streamtext import ConfigError, SourceError, load
from streamtext.kafka.keys import text_key
from streamtext.snapshot import Positions, Span


async def follow_advice(error, rig, path):
    (command,) = re.findall(r"streamtext (skip .*)", str(error))
    command = command.replace("MODEL", str(path)).replace("BROKERS", rig.broker.address)
    await asyncio.to_thread(call, *command.split())


async def test_a_service_of_another_training_topic_may_not_share_the_requests(rig, tmp_path):
    await rig.broker.send(rig.requests, requests(2))
    async with rig.running():
        await rig.answers(2)
        other = {"train": await rig.broker.create()}
        with pytest.raises(ConfigError, match="--group"):
            async with asyncio.timeout(20):
                await rig.service(other, snapshot=tmp_path / "other.json").run()
        await rig.broker.send(rig.requests, requests(10, start=2))
        assert sorted(reply["id"] for reply in await rig.answers(12)) == list(range(12))


async def test_corrections_from_another_partitioner_give_every_replica_the_same_counts(
    rig, tmp_path
):
    rig.train = await rig.broker.create(4)
    rows = [row | {"text": f"{row['text']} n{n}"} for n, row in enumerate(examples(200))]
    await rig.broker.send(rig.train, rows)
    producer = confluent_kafka.Producer({"bootstrap.servers": rig.broker.address})
    for row in rows:
        fix = row | {"action": "relabel", "old_label": row["label"], "label": "fixed"}
        producer.produce(rig.train, json.dumps(fix), text_key(row["text"]))
    assert producer.flush(30) == 0
    expected = counts(learned([row | {"label": "fixed"} for row in rows]))
    assert counts(await rig.catch_up()) == expected
    assert not rig.path.with_name("model.json.dead-letters.jsonl").exists()

    shards = [tmp_path / f"shard-{n}.json" for n in range(2)]
    options = ("--brokers", rig.broker.address, "--topic", rig.train)
    for shard, partitions in zip(shards, ("0-1", "2-3"), strict=True):
        await asyncio.to_thread(
            run, "learn", *options, "--partitions", partitions, "--model", shard
        )
    call("merge", *shards, "--model", tmp_path / "merged.json")
    assert counts(load(tmp_path / "merged.json")) == expected


async def test_a_correction_waits_for_its_example_across_a_restart(rig):
    rows = examples(10)
    late = {"text": "a late example", "label": "positive"}
    await rig.broker.send(rig.train, [*rows, late | {"action": "unlearn"}])
    assert b"a late example" not in (await rig.catch_up()).to_bytes(sample=False)
    await rig.broker.send(rig.train, [late])
    assert counts(await rig.catch_up()) == counts(learned(rows))


async def test_the_advice_after_a_lost_tail_counts_nothing_twice(rig):
    rows = examples(20)
    await rig.broker.send(rig.train, rows, partition=0)
    model = await rig.catch_up()
    # The model has read one record more than the partition now has.
    source = f"kafka:{rig.train}:0"
    positions = Positions.of(model)
    positions.add(Span(source, 20, 21, [20, *positions.mark(source)[1:]]))
    model.save(rig.path)
    with pytest.raises(SourceError) as caught:
        await rig.service().run()
    await follow_advice(caught.value, rig, rig.path)
    await rig.broker.send(rig.train, examples(5, seed=1), partition=0)
    assert counts(await rig.catch_up()) == counts(learned(rows + examples(5, seed=1)))


async def test_a_training_topic_that_we_create_never_expires(rig):
    rig.train = rig.broker.name()
    await rig.catch_up(topics={"create": True})
    wanted = ConfigResource(ConfigResourceType.TOPIC, rig.train, {"retention.ms": None})
    async with rig.broker.admin() as admin:
        (response,) = await admin.describe_configs([wanted])
    assert response.resources[0][-1][0][1] == "-1"


async def test_a_new_replica_that_cannot_get_what_its_group_has_learned_stops(rig, tmp_path):
    rows = examples(200)
    await rig.broker.send(rig.train, rows, partition=0)
    await rig.catch_up()
    async with rig.broker.admin() as admin:
        await admin.delete_records({TopicPartition(rig.train, 0): RecordsToDelete(150)})
    rig.path = tmp_path / "new.json"
    with pytest.raises(SourceError, match="other replicas have learned them") as caught:
        async with asyncio.timeout(20):
            await rig.service().run()
    await follow_advice(caught.value, rig, rig.path)
    assert counts(await rig.catch_up()) == counts(learned(rows[150:]))


async def test_a_published_drop_label_goes_to_every_partition(rig, tmp_path):
    rows = examples(40)
    lines = [*rows, {"action": "drop_label", "label": "neutral"}]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, lines)))
    options = ("--brokers", rig.broker.address, "--topic", rig.train)
    await asyncio.to_thread(run, "publish", tmp_path / "in.jsonl", *options)
    assert len(await rig.broker.read(rig.train)) == 42
    kept = [row for row in rows if row["label"] != "neutral"]
    assert counts(await rig.catch_up()) == counts(learned(kept))
