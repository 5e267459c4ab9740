import asyncio
import json

import pytest
import support
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from brokers import free_port
from click.testing import CliRunner
from serving import counts, examples, learned

from streamtext import SourceError
from streamtext.cli import main
from streamtext.kafka.writer import Writer

pytestmark = pytest.mark.compiled_only


async def publish(rig, name, content, *more, status=0):
    path = rig.path.with_name(name)
    path.write_text(content if isinstance(content, str) else "\n".join(map(json.dumps, content)))
    arguments = ["publish", path, "--brokers", rig.broker.address, "--topic", rig.train, *more]
    result = await asyncio.to_thread(CliRunner().invoke, main, list(map(str, arguments)))
    assert result.exit_code == status, (result.output, result.exception)
    return result.output


async def values(rig):
    return [json.loads(record.value) for record in await rig.broker.read(rig.train)]


async def test_a_file_fills_a_new_topic_and_is_learned_as_from_the_file(rig):
    rows = examples(5000)
    rig.train = rig.broker.name()
    assert "published 5,000" in await publish(rig, "a.jsonl", rows, "--compression", "zstd")
    assert {record.partition for record in await rig.broker.read(rig.train)} == {0, 1, 2, 3}
    assert counts(await rig.catch_up()) == counts(learned(rows))


async def test_a_correction_follows_its_example_into_the_same_partition(rig):
    rows = examples(200)
    await publish(rig, "a.jsonl", rows)
    await publish(rig, "b.jsonl", [row | {"action": "unlearn"} for row in rows[100:]])
    assert (await rig.catch_up()).labels == learned(rows[:100]).labels
    assert not list(rig.path.parent.glob("*dead-letters*"))


async def test_lines_go_as_they_are_and_unreadable_ones_are_listed(rig):
    line = '{"id": 184698713942863485812345, "text": "hi", "explain": true}'
    big = json.dumps({"text": "x" * 1_100_000})
    output = await publish(rig, "a.jsonl", f"{line}\r\n\n{{cut\n{big}\n")
    assert [record.value.decode() for record in await rig.broker.read(rig.train)] == [line]
    assert "a.jsonl:3: not valid JSON" in output and "a.jsonl:4: the record is over" in output


async def test_a_table_becomes_json_with_the_usual_names(rig):
    table = "no,Review,stars,action\n7,so good,5,keep\n8,so so,3,keep\n"
    fields = ["--text-field", "Review", "--label-field", "stars", "--id-field", "no"]
    await publish(rig, "a.csv", table, *fields, "--label-map", "5=good,3=", "--key-field", "no")
    (record,) = await rig.broker.read(rig.train)
    value = json.loads(record.value)
    assert (record.key, value["text"], value["label"]) == (b"7", "so good", "good")
    assert str(value["id"]) == "7" and "action" not in value


async def test_nothing_is_published_under_a_wrong_field_name(rig):
    output = await publish(rig, "a.jsonl", [{"body": "hi", "label": 1}] * 5000, status=1)
    assert "no text field 'text'" in output and await values(rig) == []
    assert "has no records" in await publish(rig, "b.jsonl", "", status=1)


def test_a_broker_that_is_down_is_one_clear_line(tmp_path):
    file = support.write_examples(tmp_path / "a.jsonl", ["hi"], ["a"])
    address = f"127.0.0.1:{free_port()}"
    result = support.run("publish", file, "--brokers", address, status=1)
    assert result.stderr == f"Error: cannot connect to Kafka at {address}: refused\n"


async def test_a_failed_delivery_raises_and_the_next_one_works(rig):
    async def write(size):
        outgoing = await writer.outgoing()
        assert not outgoing.add(0, [(None, b"1" * size, ())])
        return await writer.deliver(outgoing)

    async with Writer(rig.cluster, rig.train, None) as writer:
        assert await write(1) == {0: 1}
        async with rig.broker.admin() as admin:
            limit = {"max.message.bytes": "1000"}
            await admin.alter_configs([ConfigResource(ConfigResourceType.TOPIC, rig.train, limit)])
        written = 1
        with pytest.raises(SourceError, match="refuses messages"):
            while True:  # until the broker has the new limit
                written = (await write(2000))[0]
        assert await write(2) == {0: written + 1}
