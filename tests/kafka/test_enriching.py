import json
import time

import pytest
from serving import examples, logs, terminate

from streamtext import BadRecord, load
from streamtext.records import Layout

pytestmark = pytest.mark.compiled_only


@pytest.mark.parametrize("partitions", [2, 3])
async def test_an_enriched_post_keeps_its_fields_key_and_time(rig, partitions):
    await rig.broker.create(partitions, rig.replies)
    await rig.broker.send(rig.train, examples(50))
    start = int(time.time() * 1000) - 3_600_000
    posts = {start - 1000 * n: {"data": {"id": str(n), "text": "c0x1"}} for n in range(9)}
    headers = [("__value_schema_id", b"\0"), ("__TypeId__", b"a.Post"), ("Content-Type", b"x")]
    headers += [("trace", b"1"), ("__key_schema_id", b"\0")]
    async with rig.broker.producer() as producer:
        await producer.send(rig.requests, b"\r\n")
        for at, post in posts.items():
            await producer.send(
                rig.requests, json.dumps(post).encode(), b"%d" % at, None, at, headers
            )
    with rig.process("--source", "x", "--enrich", "mood", "--name", "b", "--top", 1) as process:
        await logs(process, "ready, with 50")
        records = await rig.broker.read(rig.replies, 9)
        await terminate(process)
    assert sorted(record.timestamp for record in records) == sorted(posts)
    for record in records:
        post = json.loads(record.value)
        mood = post.pop("mood")
        assert (post, record.key) == (posts[record.timestamp], b"%d" % record.timestamp)
        assert (mood["model"], mood["examples"], len(mood["probabilities"])) == ("b", 50, 1)
        assert list(record.headers) == headers[3:]


async def test_posts_examples_and_labels_each_have_their_own_fields(rig):
    labels = await rig.broker.create()
    await rig.broker.send(rig.train, [{"body": "awful", "mood": "bad"}])
    await rig.broker.send(rig.requests, [{"post": {"n": "7", "words": "lovely"}}])
    options = ["--text-field", "body", "--label-field", "mood", "--status-every", 0.1]
    options += ["--request-text-field", "post.words", "--request-id-field", "post.n"]
    options += ["--remember", "1h", "--label-topic", labels]
    options += ["--label-topic-id-field", "about", "--label-topic-label-field", "verdict"]
    with rig.process(*options) as process:
        assert (await rig.answers(1))[0]["id"] == "7"
        await rig.broker.send(labels, [{"about": "7", "verdict": "good"}])
        await logs(process, "learned 2 ")
        await terminate(process)
    assert load(rig.path).predict_one("lovely") == "good"


async def test_each_topic_may_have_any_decoder(rig):
    def example(value):
        label, text = value.decode().split("|")
        return {"text": text, "label": label}

    def request(value):
        if not value:
            raise BadRecord("nothing to read")
        return value.decode("utf-16")

    await rig.broker.send(rig.train, [b"good|nice", b"bad|awful", b"secret"], partition=0)
    await rig.broker.send(rig.requests, ["awful".encode("utf-16"), b""], partition=0)
    async with rig.running(layout=Layout(decoder=example), request_layout=Layout(decoder=request)):
        good, bad = await rig.answers(2)
    assert (good["label"], bad["error"]) == ("bad", "nothing to read")
    letter = rig.dead_letters()[0]
    assert (letter["error"], letter["record"]) == ("the decoder raised ValueError", "secret")
