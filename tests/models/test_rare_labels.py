"""Rare features and rare labels cost what they hold."""

import random

import pytest
from support import made_up

from streamtext import NaiveBayes, load
from streamtext.models.recipe import Recipe


def with_rare_words(count):
    texts, labels = made_up(count)
    return [f"{text} r{n}a r{n}b r{n}c" for n, text in enumerate(texts)], labels


@pytest.mark.compiled_only
@pytest.mark.parametrize("algorithm", ["naive-bayes", "logistic", "blend"])
@pytest.mark.parametrize("junk_first", [False, True])
def test_a_burst_of_junk_labels_prunes_nothing(algorithm, junk_first):
    texts, labels = with_rare_words(4500)
    good = texts[:4000], labels[:4000]
    junk = [f"j{n} {text}" for n, text in enumerate(texts[:200])], [f"id{n}" for n in range(200)]
    clean, model = (Recipe(algorithm, "words", {}, {"max_bytes": 4_000_000}).build() for _ in "ab")
    clean.learn_many(*good)
    for part in (junk, good) if junk_first else (good, junk):
        model.learn_many(*part)
    assert not model.inexact
    assert model.feature_count == clean.feature_count + 200
    answers = model.predict_many(texts[4000:])
    agreed = sum(a == b for a, b in zip(answers, clean.predict_many(texts[4000:]), strict=True))
    assert agreed > 425
    loaded = load(model.to_bytes())
    assert loaded.bytes_used == model.bytes_used
    assert loaded.predict_many(texts[4000:]) == answers


@pytest.mark.compiled_only
def test_junk_labels_leave_naive_bayes_as_sure_as_it_was():
    texts, labels = with_rare_words(4200)
    model = NaiveBayes()
    model.learn_many(texts[:4000], labels[:4000])
    before = [answer.probability for answer in model.answer_many(texts[4100:])]
    model.learn_many(texts[4000:4100], [f"id{n}" for n in range(100)])
    after = [answer.probability for answer in model.answer_many(texts[4100:])]
    assert sum(after) == pytest.approx(sum(before), rel=0.03)


def test_a_feature_of_one_label_costs_the_same_among_many():
    costs = []
    for label_count in (10, 80):
        model = NaiveBayes("words")
        model.learn_many([f"w{n}" for n in range(400)], [n % label_count for n in range(400)])
        costs.append(model.bytes_used / model.feature_count)
    assert costs[0] == costs[1] < 50


@pytest.mark.parametrize("algorithm", ["naive-bayes", "logistic"])
def test_reading_ahead_in_a_batch_changes_no_result(algorithm):
    chance = random.Random(0)
    texts = [" ".join(f"w{chance.getrandbits(14)}" for _ in range(50)) for _ in range(250)]
    texts[5:9] = [texts[4], ("a", {"by": "b"}), "x " * 3000, texts[4]]
    labels = [n % 12 for n in range(len(texts))]
    batch, single = (Recipe(algorithm, settings={"max_bytes": 1_000_000}).build() for _ in "ab")
    batch.learn_many(texts, labels)
    for text, label in zip(texts, labels, strict=True):
        single.learn_one(text, label)
    assert "pruned" in batch.inexact
    assert batch.to_bytes() == single.to_bytes()
    assert batch.predict_proba_many(texts[:20]) == list(map(single.predict_proba_one, texts[:20]))
