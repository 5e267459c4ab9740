"""Confluent's own serializers write and read the messages. The registry is a stand-in."""

import asyncio
import json
import os
import random
import time
from dataclasses import replace
from decimal import Decimal

import confluent_kafka
import pytest
import stand_ins
from confluent_kafka.schema_registry import (
    Schema,
    SchemaReference,
    SchemaRegistryClient,
    header_schema_id_serializer,
)
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format
from serving import examples, learned, logs, terminate

from streamtext import ConfigError, MultiLabel, NaiveBayes
from streamtext.kafka import Cluster
from streamtext.kafka.formats import codec_for, reply_format_for
from streamtext.records import ExampleParser, Layout, Messages, RequestParser

pytestmark = pytest.mark.compiled_only

LOGIN = ("app", "registry-secret-3")
NAMING = {"subject.name.strategy.type": "TOPIC"}


def record(name, **fields):
    return {
        "type": "record",
        "name": name,
        "fields": [{"name": k, "type": v} for k, v in fields.items()],
    }


NOTE = record("Note", text="string")
POST = record("Post", id="string", text="string", note_tweet=["null", NOTE], likes="long")
RULES = {"type": "array", "items": record("Rule", id="string", tag=["null", "string"])}
EVENT = record("Event", data=POST, matching_rules=RULES)
PLAIN = record("Plain", id="long", text="string")


def event(n):
    note = {"text": f"w1 c{n % 3}x1 c{n % 3}x2"} if n % 2 else None
    post = {"id": str(n), "text": "w1 é…", "note_tweet": note, "likes": 2**62 + n}
    return {"data": post, "matching_rules": [{"id": "1", "tag": None}]}


@pytest.fixture
def registry():
    with stand_ins.Registry(login=LOGIN) as running:
        running.client = SchemaRegistryClient(
            {"url": running.url, "basic.auth.user.info": ":".join(LOGIN)}
        )
        running.settings = {
            "schema_registry": running.url,
            "schema_registry_username": LOGIN[0],
            "schema_registry_password": LOGIN[1],
        }
        yield running


def avro(registry, schema, **settings):
    schema = schema if isinstance(schema, Schema) else json.dumps(schema)
    return AvroSerializer(registry.client, schema, conf=NAMING | settings)


def written(serializer, value, field="value"):
    """The bytes and the headers."""
    context = SerializationContext("posts", field, [])
    return serializer(value, context), context.headers


def codec(registry, **layout):
    return codec_for(Layout(**layout), Cluster("127.0.0.1:1", **registry.settings))


async def decoded(codec, *messages, keys=()):
    values, headers = zip(*messages, strict=True)
    return await codec.decode(
        Messages(list(values), str, list(keys).__getitem__, headers.__getitem__)
    )


async def enriched(registry, *messages):
    requests = RequestParser(Layout(enrich="mood")).parse(await decoded(codec(registry), *messages))
    requests.answer(NaiveBayes())
    replies = list(map(json.loads, requests.replies()))
    return [reply if "error" in reply["mood"] else reply | {"mood": "ok"} for reply in replies]


def protobuf_class():
    """A nested type, in a file that imports one of its own and a well-known one."""
    files = [
        'name: "kind.proto" syntax: "proto3" enum_type {name: "Kind" value {name: "spam"}}',
        """name: "post.proto" package: "a.b" syntax: "proto3"
        dependency: ["kind.proto", "google/protobuf/timestamp.proto"]
        message_type {name: "Other"}
        message_type {name: "Feed" nested_type {name: "Post"
            field {name: "text" number: 1 type: TYPE_STRING}
            field {name: "post_kind" number: 2 type: TYPE_ENUM type_name: ".Kind"}
            field {name: "at" number: 3 type: TYPE_MESSAGE type_name: ".google.protobuf.Timestamp"}
        }}""",
    ]
    pool = descriptor_pool.DescriptorPool()
    known = descriptor_pool.Default().FindFileByName("google/protobuf/timestamp.proto")
    pool.AddSerializedFile(known.serialized_pb)
    for text in files:
        pool.Add(text_format.Parse(text, descriptor_pb2.FileDescriptorProto()))
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("a.b.Feed.Post"))


@pytest.mark.parametrize("settings", [{}, {"schema.id.serializer": header_schema_id_serializer}])
async def test_each_format_is_read_with_its_id_in_the_prefix_or_a_header(registry, settings):
    post, kind = {"id": 7, "text": "héllo"}, protobuf_class()
    as_json = JSONSerializer('{"title": "P"}', registry.client, conf=NAMING | settings)
    as_protobuf = ProtobufSerializer(kind, registry.client, NAMING | settings)
    messages = [
        written(avro(registry, PLAIN, **settings), post),
        written(as_json, post),
        (json.dumps(post).encode(), []),
        written(as_protobuf, kind(text="héllo", at={"seconds": 60})),
        written(avro(registry, "string", **settings), "héllo"),
    ]
    assert bool(messages[0][1]) == bool(settings)
    others = [
        {"text": "héllo", "post_kind": "spam", "at": "1970-01-01T00:01:00Z"},
        {"text": "héllo"},
    ]
    assert await enriched(registry, *messages) == [
        each | {"mood": "ok"} for each in [post] * 3 + others
    ]


async def test_avros_references_and_further_types_come_out_as_json(registry):
    registry.client.register_schema("note", Schema(json.dumps(NOTE)))
    price = {"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2}
    at = {"type": "long", "logicalType": "timestamp-millis"}
    text = json.dumps(record("Rich", text="string", note="Note", raw="bytes", price=price, at=at))
    serializer = avro(registry, Schema(text, "AVRO", [SchemaReference("Note", "note", 1)]))
    post = {
        "text": "hi",
        "note": {"text": "a"},
        "raw": b"\xff",
        "price": Decimal("1.50"),
        "at": 2**62,
    }
    (reply,) = await enriched(registry, written(serializer, post))
    assert reply == post | {"raw": "/w==", "price": "1.50", "mood": "ok"}


@pytest.mark.parametrize(
    ("schema", "key", "field"), [("string", "spam", "@key"), (NOTE, {"text": "spam"}, "@key.text")]
)
async def test_a_label_may_be_in_a_key_with_a_schema(registry, schema, key, field):
    keys = [written(avro(registry, schema), key, "key")[0], b"\0\0\0\0\x63"]
    values = [(b'{"text": "hi"}', [])] * 2
    messages = await decoded(codec(registry, label_field=field), *values, keys=keys)
    batch = ExampleParser(Layout(label_field=field)).parse(messages)
    assert batch.labels == ["spam"] and "in the key" in batch.rejected[0].message


async def test_damaged_values_are_bad_records_that_show_no_text(registry):
    good, _ = written(avro(registry, PLAIN), {"id": 1, "text": "secret"})
    bad = [good[:-1], good + b"x", b"\0\0", b"\1", b"\0\0\0\0\x63secret"]
    values = (await decoded(codec(registry), *[(value, []) for value in [*bad, good]])).values
    assert [value.reason for value in values[:-1]] == ["schema"] * 5 and values[-1]["id"] == 1
    assert "no schema 99" in str(values[4]) and "secret" not in str(values[:-1])
    chance, calls = random.Random(0), registry.calls
    noise = [(good[:5] + chance.randbytes(chance.randrange(20)), []) for _ in range(300)]
    assert len(await enriched(registry, *noise)) == 300 and registry.calls == calls + 1


async def test_a_wrong_login_is_named_and_not_shown(registry):
    registry.settings["schema_registry_password"] = "wrong-secret"
    with pytest.raises(ConfigError, match=r"refuses \(HTTP 401\)") as caught:
        await decoded(codec(registry), (b"\0\0\0\0\1", []))
    with pytest.raises(ConfigError, match="no login in it") as in_url:
        Cluster("127.0.0.1:1", schema_registry="https://app:wrong-secret@127.0.0.1")
    shown = f"{caught.value} {in_url.value} {Cluster('127.0.0.1:1', **registry.settings)}"
    assert "wrong-secret" not in shown


@pytest.mark.parametrize(
    ("kind", "labels", "label"), [(NaiveBayes, [1, 2], "1"), (MultiLabel, [["a"], ["b"]], ["a"])]
)
async def test_plain_replies_may_be_avro(registry, kind, labels, label):
    model, layout = kind(), Layout(reply_format="avro")
    model.learn_many(["good", "bad"] * 20, labels * 20)
    reading = codec(registry)
    asked = [(b'{"id": 7, "text": "good", "explain": true}', []), (b'{"id": "\\ud83d"}', [])]
    requests = RequestParser(layout).parse(await decoded(reading, *asked))
    requests.answer(model)
    replies = await reply_format_for(layout, reading, "scores", model).encode(requests)
    read = AvroDeserializer(registry.client, conf=NAMING)
    good, bad = [read(reply, SerializationContext("scores", "value")) for reply in replies]
    assert (good["id"], good["label"], good["error"]) == ("7", label, None) and good["explanation"]
    assert good["probability"] == model.answer("good").probability
    assert "no text field" in bad["error"] and "scores-value" in registry.subjects


def consume(rig, count):
    consumer = confluent_kafka.Consumer(
        {"bootstrap.servers": rig.broker.address, "group.id": "reader", "fetch.wait.max.ms": 50}
    )
    consumer.assign([confluent_kafka.TopicPartition(rig.replies, n, 0) for n in range(2)])
    try:
        return consumer.consume(count, 60)
    finally:
        consumer.close()


@pytest.mark.parametrize("reply_format", ["json", "avro"])
async def test_avro_posts_and_json_examples_give_whole_enriched_posts(rig, registry, reply_format):
    rows, start = examples(300), int(time.time() * 1000) - 3_600_000
    await rig.broker.send(rig.train, rows)
    in_header = {"schema.id.serializer": header_schema_id_serializer}
    serializers = [avro(registry, EVENT), avro(registry, EVENT, **in_header)]
    producer = confluent_kafka.Producer({"bootstrap.servers": rig.broker.address})
    producer.produce(rig.requests, b"not Avro", partition=0)
    for n in range(40):
        value, headers = written(serializers[n // 20], event(n))
        producer.produce(rig.requests, value, b"%d" % n, timestamp=start + n, headers=headers)
    assert producer.flush(60) == 0
    options = ["--source", "x", "--enrich", "sentiment", "--reply-format", reply_format]
    options += ["--schema-registry", registry.url, "--schema-registry-username", LOGIN[0]]
    environment = os.environ | {"STREAMTEXT_SCHEMA_REGISTRY_PASSWORD": LOGIN[1]}
    with rig.process(*options, env=environment) as process:
        await logs(process, "ready, with 300")
        replies = await asyncio.to_thread(consume, rig, 40 + (reply_format == "json"))
        await terminate(process)
    replies = {int(reply.key()): reply for reply in replies if reply.key()}
    assert sorted(replies) == list(range(40)) and LOGIN[1] not in process.log()
    model, read = learned(rows), AvroDeserializer(registry.client, conf=NAMING)
    for n, reply in replies.items():
        context = SerializationContext(rig.replies, "value", reply.headers())
        post = read(reply.value(), context) if reply_format == "avro" else json.loads(reply.value())
        answer = post.pop("sentiment")
        assert post == event(n) and reply.timestamp() == (
            confluent_kafka.TIMESTAMP_CREATE_TIME,
            start + n,
        )
        assert (
            answer["label"]
            == model.answer((post["data"]["note_tweet"] or post["data"])["text"]).label
        )
    assert [letter["record"] for letter in rig.dead_letters()] == ["not Avro"]


async def test_a_registry_that_is_down_pauses_reading_and_makes_no_dead_letters(rig, registry):
    example = avro(registry, record("Example", text="string", label="string"))
    values = [written(example, row)[0] for row in examples(20)]
    request, _ = written(avro(registry, PLAIN), {"id": 7, "text": "hi"})
    async with rig.running(cluster=replace(rig.cluster, **registry.settings)) as service:
        registry.down = True
        await rig.broker.send(rig.train, values)
        await rig.broker.send(rig.requests, [request])
        await service.until(lambda: str(service.troubles()).count("HTTP 503") == 2)
        calls = registry.calls
        await service.until(lambda: service.ready or registry.calls >= calls + 2)
        assert not service.ready and not service.engine.model.examples
        registry.down = False
        await service.learns(20)
        assert [reply["id"] for reply in await rig.answers(1)] == [7]
    assert service.engine.model.examples == 20 and not service.engine.rejections.by_reason
