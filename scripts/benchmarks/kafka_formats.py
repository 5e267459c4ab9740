"""What enriching and Avro cost `streamtext serve`, per CPU-second of its process, on X's events."""

import asyncio
import io
import json
import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import fastavro
import orjson
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import SerializationContext

from benchmarks.harness import Row, corpus, cpu_seconds
from benchmarks.kafka import Broker, Contender

POSTS = 60_000
ROUNDS = 2


def _record(name: str, **fields: Any) -> dict[str, Any]:
    listed = [{"name": key, "type": kind} for key, kind in fields.items()]
    return {"type": "record", "name": name, "fields": listed}


POST = _record(
    "Post",
    id="string",
    text="string",
    author_id="string",
    created_at="string",
    lang=["null", "string"],
)
RULES = {"type": "array", "items": _record("Rule", id="string", tag="string")}
EVENT = _record("Event", data=POST, matching_rules=RULES)


def _event(n: int, text: str) -> dict[str, Any]:
    post = {"id": str(10**18 + n), "text": text, "author_id": str(10**9 + n)}
    post |= {"created_at": "2026-01-01T00:00:00.000Z", "lang": "en"}
    return {"data": post, "matching_rules": [{"id": "1", "tag": "all"}]}


def _bare_seconds(values: list[bytes]) -> float:
    schema, read = fastavro.parse_schema(EVENT), fastavro.schemaless_reader

    def decode() -> None:
        for value in values:
            read(io.BytesIO(value[5:]), schema)

    return cpu_seconds(decode, 1)


async def measure(broker: Broker, registry: str) -> list[Row]:
    texts, labels = corpus("tweeteval_sentiment")
    examples = [orjson.dumps({"text": x, "label": y}) for x, y in zip(texts, labels, strict=True)]
    events = [_event(n, texts[n % len(texts)]) for n in range(POSTS)]
    naming = {"subject.name.strategy.type": "TOPIC"}
    write = AvroSerializer(SchemaRegistryClient({"url": registry}), json.dumps(EVENT), conf=naming)
    as_json = list(map(orjson.dumps, events))
    as_avro = [write(event, SerializationContext("posts", "value")) for event in events]
    runs = {
        "plain": (as_json, []),
        "enriched": (as_json, ["--enrich", "sentiment"]),
        "avro": (as_avro, ["--schema-registry", registry]),
    }
    best = dict.fromkeys([*runs, "bare"], 0.0)
    for _ in range(ROUNDS):
        for name, (values, options) in runs.items():
            async with Contender(broker).running("streamtext", "--source", "x", *options) as ours:
                await ours.learning(examples)
                best[name] = max(best[name], await ours.answering(values))
        best["bare"] = max(best["bare"], POSTS / _bare_seconds(as_avro))
    both = 1 / (1 / best["bare"] + 1 / best["plain"])
    return [
        Row("Kafka: X's events enriched", best["enriched"], "plain replies", best["plain"], 0.6),
        Row(
            "Kafka: X's events in Avro answered",
            best["avro"],
            "bare fastavro + plain replies",
            both,
            0.7,
        ),
    ]


def run() -> Iterator[Row]:
    from stand_ins import Registry  # among the tests, which benchmarks.kafka puts on the path

    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
    with (
        tempfile.TemporaryDirectory() as folder,
        Broker(Path(folder) / "kafka") as broker,
        Registry() as registry,
    ):
        yield from asyncio.run(measure(broker, registry.url))
