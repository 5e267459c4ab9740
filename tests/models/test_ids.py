import asyncio
import pickle
import random

import numpy as np
import pytest
from support import corpus, made_up

from streamtext import Adaptive, BadRecord, Engine, Example, MultiLabel, NaiveBayes, load
from streamtext.models.algorithms import ALGORITHMS
from streamtext.models.recipe import Recipe


def counts(model):
    return model.labels, model.counts()


def once(rows):
    model = NaiveBayes()
    for text, label in rows:
        model.learn_one(text, label)
    return model


@pytest.mark.parametrize("adapt", [False, True])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_last_label_wins_and_forget_takes_it_back(algorithm, adapt):
    model = Recipe(algorithm, settings={"adapt": adapt}).build()
    model.learn_many(["good day", "bad day"], ["up", "down"], ids=[1, None])
    for _ in range(2):
        model.learn_one("zebra crossing", "up", id=7)
    assert model.labels == {"up": 2, "down": 1}
    model = load(model.to_bytes())
    model.learn_one("zebra crossing", "down", id="7")
    assert model.labels == {"up": 1, "down": 2}
    model.set_label(np.int64(7), "up")
    assert model.labels == {"up": 2, "down": 1}
    for _ in range(2):
        model.forget("7")
    assert model.labels == {"up": 1, "down": 1}
    assert b"zebra" not in model.to_bytes()
    with pytest.raises(BadRecord, match="no example was learned with this id"):
        model.forget("8")


@pytest.mark.parametrize("seed", range(5))
def test_any_order_and_batching_of_ordered_messages_gives_the_final_labels(seed):
    chance = random.Random(seed)
    texts, labels = made_up(300, seed=seed)
    messages = [
        (order, chance.randrange(60), text, label if chance.random() < 0.85 else None)
        for order, text, label in zip(range(1, 301), texts, labels, strict=True)
    ]
    final = {key: (text, label) for _, key, text, label in messages}
    left = chance.sample(messages * 2, 600)
    model = NaiveBayes()
    while left:
        some = [left.pop() for _ in range(min(len(left), chance.randint(1, 40)))]
        for order, key, _, _ in (each for each in some if each[3] is None):
            model.forget(key, order=order)
        if some := [each for each in some if each[3] is not None]:
            orders, keys, xs, ys = map(list, zip(*some, strict=True))
            model.learn_by_id(keys, xs, ys, orders=orders, test=chance.random() < 0.5)
        if chance.random() < 0.2:
            model = pickle.loads(pickle.dumps(model))
    assert counts(model) == counts(once(row for row in final.values() if row[1]))


@pytest.mark.parametrize("bad", ["", "x" * 513, "a\0b", [1], {"a": 1}, True, 1.5, 1e30, 10**600])
def test_a_bad_id_changes_nothing(bad):
    model = NaiveBayes()
    with pytest.raises(BadRecord, match="the id"):
        model.learn_one("a", "b", id=bad)
    with pytest.raises(BadRecord, match="item 1: the id"):
        model.learn_many(["a", "b", "c"], ["x", "y", "z"], ids=[1, bad, 3])
    assert model.labels == {"x": 1} and model.example(3) is None


def test_a_bad_example_leaves_its_id_as_it_was():
    model, refused = NaiveBayes(), []
    with pytest.raises(BadRecord):
        model.learn_one(5, "x", id=1)
    texts, labels = ["a", "b", "c", "d", "e", "f"], ["x", "", "y", "x", "", "y"]
    outcomes = model.learn_by_id(
        [1, 2, 3, 2, 1, 4], texts, labels, on_error=lambda at, _: refused.append(at), test=True
    )
    assert refused == outcomes.skipped == [1, 4] and len(outcomes) == 4
    assert [model.example(key).document for key in (1, 2, 3, 4)] == ["a", "d", "c", "f"]
    with pytest.raises(BadRecord, match="item 1"):
        model.learn_many(["g", "h", "i"], ["x", "", "x"], ids=[5, 6, 7])
    assert model.example(5) and not model.example(6) and not model.example(7)
    assert model.examples == 5


@pytest.mark.parametrize("document", ["é😀\ud800", ("a", {"n": 5000, 1: ["x"]}), {"a": 2, 3: 1}])
def test_every_kind_of_document_is_taken_back_after_a_save(document):
    model = once([("b", "y")])
    model.learn_one(document, "x", 2, id=1)
    model = load(model.to_bytes())
    model.forget(1)
    assert counts(model) == counts(once([("b", "y")]))


def test_ids_follow_a_renamed_and_a_dropped_label():
    model = NaiveBayes()
    model.learn_many(["a", "b", "c"], ["X", "y", "z"], ids=[1, 2, 3])
    model.rename_label("x", "y")
    model.drop_label("z")
    model.forget(1)
    model.learn_one("c", "z", id=3)
    assert counts(model) == counts(once([("b", "y"), ("c", "z")]))
    tags = MultiLabel()
    tags.learn_many(["a", "b"], [["x", "y"], {"y", "z"}], ids=[1, 2])
    tags.rename_label("x", "w")
    tags.drop_label("z")
    tags.forget(1)
    assert tags.labels == {"y": 1} and tags.example(2).label == ("y",)


def test_merging_counts_a_shared_id_once():
    one, other = NaiveBayes(), NaiveBayes()
    one.learn_by_id([1, 2], ["a", "b"], ["x", "x"], orders=[5, 5])
    other.learn_by_id([1, 2], ["a", "b"], ["y", "y"], orders=[6, 4])
    one.merge(other)
    assert counts(one) == counts(once([("b", "x"), ("a", "y")]))


def test_a_state_shows_the_ledger_as_it_was_and_an_export_has_none():
    model = NaiveBayes()
    model.learn_one("a secret text", "x", id=1)
    state = model.state()
    model.forget(1)
    model.learn_one("another whole text", "x", id=2)
    assert [row[1] for row in state["ledger"]["rows"]] == ["a secret text"]
    assert b"another whole text" not in model.to_bytes(sample=False)


def test_the_oldest_ids_go_at_the_cap_and_their_examples_stay():
    model = NaiveBayes(max_bytes=1_000_000)
    texts, labels = made_up(20_000)
    model.learn_many(texts, labels, ids=range(20_000))
    assert model.examples == 20_000 and model.bytes_used <= 1_000_000
    model = load(model.to_bytes())
    model.forget(19_999)
    with pytest.raises(BadRecord, match="older than those that the model keeps"):
        model.forget(0)


def test_a_retired_model_has_no_ids():
    model = Adaptive(NaiveBayes())
    texts, labels = made_up(6000)
    model.learn_many(texts, labels[:3000] + [y[::-1] for y in labels[3000:]], ids=range(6000))
    swapped = {"evitisop": "evitagen", "evitagen": "lartuen", "lartuen": "evitisop"}
    texts, labels = made_up(4000, seed=1)
    model.learn_many(texts, [swapped[y[::-1]] for y in labels], ids=range(6000, 10_000))
    assert model.takeovers and b'"ledger"' not in model.retired[0].to_bytes()
    before = model.examples
    model.learn_one(texts[-1], "new", id=9999)
    model.forget(0)
    assert model.examples == before


@pytest.mark.compiled_only
def test_a_quarter_of_a_million_tweets_stay_correctable():
    texts, labels = (3 * column for column in corpus("tweeteval_sentiment"))
    texts, labels = (2 * texts)[:250_000], (2 * labels)[:250_000]
    model = NaiveBayes()
    model.learn_many(texts, labels, ids=range(10**18, 10**18 + 250_000))
    model.forget(10**18)
    assert model.examples == 249_999


async def test_an_engine_takes_ids_from_calls_and_queues():
    engine, queue = Engine(NaiveBayes()), asyncio.Queue()
    for item in (("z", "x"), Example("a", "x", id=1), Example("a", "y", id=1), None):
        queue.put_nowait(item)
    await engine.consume(queue)
    for _ in range(2):
        await engine.learn("b", "y", id=2)
    assert engine.model.labels == {"x": 1, "y": 2} and engine.metrics.count == 3
    await engine.forget(1)
    await engine.rename_label("y", "x")
    assert engine.model.labels == {"x": 2}
