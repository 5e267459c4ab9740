import random

import pytest
from support import made_up

from streamtext import (
    BadRecord,
    Blend,
    ConfigError,
    LinearSVM,
    LogisticRegression,
    MultiLabel,
    load,
)

LINEAR = [LogisticRegression, LinearSVM, Blend]


def accuracy(model, texts, labels):
    return sum(x == y for x, y in zip(model.predict_many(texts), labels, strict=True)) / len(texts)


@pytest.mark.parametrize("kind", LINEAR)
def test_a_sorted_stream_does_not_collapse(kind):
    examples = list(zip(*made_up(900), strict=True))
    mixed, ordered = kind("words"), kind("words")
    mixed.learn_many(*zip(*examples, strict=True))
    ordered.learn_many(*zip(*sorted(examples, key=lambda example: example[1]), strict=True))
    held_out = made_up(500, seed=1)
    assert accuracy(ordered, *held_out) > accuracy(mixed, *held_out) - 0.03 > 0.7


@pytest.mark.parametrize("kind", [*LINEAR, MultiLabel])
def test_only_count_models_merge(kind):
    model = kind()
    model.learn_one("a", "x")
    with pytest.raises(ConfigError, match="only the naive Bayes"):
        model.merge(kind())


@pytest.mark.parametrize("kind", [LogisticRegression, LinearSVM])
def test_values_may_be_negative(kind):
    model, chance = kind(), random.Random(0)
    for value in (chance.uniform(-1, 1) for _ in range(200)):
        model.learn_one({"x": value}, value > 0)
    assert model.predict_many([{"x": -0.8}, {"x": 0.8}]) == [False, True]


def test_regularisation_shrinks_the_weights():
    strongest = []
    for l2 in (0, 20):
        model = LinearSVM(l2=l2)
        model.learn_many(*made_up(200))
        strongest.append(model.telling_features(1)["positive"][0][1])
    assert strongest[1] < strongest[0] / 2


def tagged(count, seed):
    chance = random.Random(seed)
    sets = [[tag for tag in ("cat", "dog", "fish") if chance.random() < 0.4] for _ in range(count)]
    return [" ".join([*(f"{t}{chance.randrange(4)}" for t in tags), "pet"]) for tags in sets], sets


@pytest.mark.parametrize("order", [list, lambda examples: sorted(examples, key=lambda e: e[1])])
def test_multi_label_answers_with_lists(order):
    model = MultiLabel("words")
    model.learn_many(*zip(*order(zip(*tagged(900, 0), strict=True)), strict=True))
    texts, sets = tagged(100, 1)
    assert [sorted(answer) for answer in load(model.to_bytes()).predict_many(texts)] == sets
    assert model.examples == 900
    outcomes = model.test_many(["cat1 dog2 pet"], [["dog", "bird", "DOG"]])
    assert [outcomes.labels[c] for c in outcomes.truths[0]] == ["dog", "bird"]
    assert "bird" not in model.labels


def test_a_list_needs_the_multi_label_model():
    with pytest.raises(BadRecord, match="multi-label"):
        LogisticRegression().learn_one("a", ["x", "y"])
