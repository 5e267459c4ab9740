"""The services that streamtext's is timed against: python -m ... KIND BROKERS TRAIN ASK REPLY."""

import asyncio
import sys

import orjson
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer


async def follow(brokers, topic, handle, group=None):
    options = {"bootstrap_servers": brokers, "auto_offset_reset": "earliest", "group_id": group}
    async with AIOKafkaConsumer(topic, **options) as consumer:
        print("ready", file=sys.stderr, flush=True)
        count = 0
        while True:
            for records in (await consumer.getmany(timeout_ms=500, max_records=500)).values():
                await handle(records)
                count += len(records)
                if group is None:
                    print(f"learned {count:,} ", file=sys.stderr, flush=True)
            await asyncio.sleep(0)


async def bare(brokers, train, *_):
    """Fetches and decodes, and learns nothing."""

    async def decode(records):
        for record in records:
            orjson.loads(record.value)

    await follow(brokers, train, decode)


async def echo(brokers, _, ask, reply):
    async def answer(records):
        for record in records:
            await producer.send(reply, record.value, record.key, record.partition)

    async with AIOKafkaProducer(bootstrap_servers=brokers, acks="all") as producer:
        await follow(brokers, ask, answer, group=ask)


async def river(brokers, train, ask, reply):
    """What users write today: test-then-train on words, and an answer for each request."""
    from river import feature_extraction, metrics, naive_bayes

    model = feature_extraction.BagOfWords() | naive_bayes.MultinomialNB()
    accuracy = metrics.Accuracy()

    async def learn(records):
        for record in records:
            example = orjson.loads(record.value)
            accuracy.update(example["label"], model.predict_one(example["text"]))
            model.learn_one(example["text"], example["label"])

    async def answer(records):
        for record in records:
            request = orjson.loads(record.value)
            shares = model.predict_proba_one(request["text"])
            fields = {"id": request["id"], "label": max(shares, key=shares.get)}
            value = orjson.dumps(fields | {"probabilities": shares})
            await producer.send(reply, value, record.key)

    async with AIOKafkaProducer(bootstrap_servers=brokers, acks="all") as producer:
        await asyncio.gather(follow(brokers, train, learn), follow(brokers, ask, answer, group=ask))


if __name__ == "__main__":
    asyncio.run({"bare": bare, "echo": echo, "river": river}[sys.argv[1]](*sys.argv[2:]))
