import json

import pytest
from commands import assert_holds, call, examples
from support import run

pytestmark = pytest.mark.compiled_only

ROWS = examples(4000)


def messages(rows):
    return [{"text": text, "label": label} for text, label in rows]


def learn(broker, topic, path, *options, status=0):
    arguments = ["--brokers", broker.address, "--topic", topic, "--model", path, *options]
    return run("learn", *arguments, status=status)


async def test_shards_of_a_topic_merge_and_go_on_from_the_joined_positions(broker, tmp_path):
    topic = await broker.create(partitions=4)
    await broker.send(topic, messages(ROWS[:3000]))
    a, b, whole = tmp_path / "a", tmp_path / "b", tmp_path / "whole"
    learn(broker, topic, a, "--partitions", "0")
    learn(broker, topic, b, "--partitions", "1-3", "--jobs", 2)
    assert_holds(a, ROWS[:3000:4])
    call("merge", a, b, "--model", whole)
    assert "overlap" in call("merge", whole, a, "--model", whole, status=2).stderr
    positions = json.loads(call("inspect", whole, "--json").stdout)["positions"]
    assert [each["ranges"] for each in positions.values()] == [[[0, 750]]] * 4

    await broker.send(topic, messages(ROWS[3000:]))
    text, label = ROWS[0]
    await broker.send(topic, [b"{oops", {"action": "unlearn", "text": text, "label": label}], 1)
    result = learn(broker, topic, whole, "--jobs", 8)
    assert "Learned 1,000 examples and 1 correction" in result.stdout
    assert f"{topic}:1:1000" in result.stderr
    assert "nothing new" in learn(broker, topic, whole).stdout
    assert_holds(whole, ROWS[1:])


async def test_a_topic_with_nothing_to_learn_is_a_failure(broker, tmp_path):
    topic, path = await broker.create(partitions=2), tmp_path / "m"
    assert "no examples" in learn(broker, topic, path, status=1).stderr
    await broker.send(topic, [{"tweet": "hi", "label": "a"}] * 4)
    assert "tweet" in learn(broker, topic, path, "--jobs", 2, status=1).stderr
    stray = learn(broker, topic, path, "--partitions", "0,5", "--jobs", 2, status=2)
    assert "partitions 0 to 1" in stray.stderr
    assert not path.exists()
