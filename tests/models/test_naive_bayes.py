import math
import os
import random
import subprocess
import sys

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
from support import made_up

from streamtext import (
    BadRecord,
    ConfigError,
    Features,
    InexactWarning,
    NaiveBayes,
    SourceError,
    load,
)
from streamtext.snapshot import Positions, Span

TEXTS, LABELS = made_up(400)
QUERIES = made_up(30, seed=3)[0]
VARIANTS = ["multinomial", "bernoulli", "complement"]


@pytest.mark.parametrize(
    ("variant", "joint", "expected"),
    [
        ("multinomial", (-4.24312, -6.62855), 0.995900),
        ("bernoulli", (-1.30846, -3.59176), 0.994819),
    ],
)
def test_haruechaiyasaks_worked_example(variant, joint, expected):
    def text(counts):
        words = ["kill ", "bomb ", "kidnap ", "music ", "movie ", "tv "]
        return "".join(word * int(count) for word, count in zip(words, counts, strict=True))

    model = NaiveBayes.textbook(variant=variant)
    rows = ["213001", "111000", "112010", "010211", "001110", "000220"]
    model.learn_many(map(text, rows), ["terrorism"] * 3 + ["entertainment"] * 3)
    chance = model.predict_proba_one(text("212001"))["terrorism"]
    assert chance == pytest.approx(expected, abs=1e-6)
    assert math.log10(chance / (1 - chance)) == pytest.approx(joint[0] - joint[1], abs=2e-5)


@pytest.mark.parametrize(
    ("variant", "oracle"),
    [("multinomial", MultinomialNB), ("bernoulli", BernoulliNB), ("complement", ComplementNB)],
)
@pytest.mark.parametrize("ngrams", [1, 2])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_textbook_forms_equal_scikit_learn(variant, oracle, ngrams, weighted):
    weights = [1 + n % 3 * weighted for n in range(len(TEXTS))]
    model = NaiveBayes.textbook(Features(ngrams=ngrams), variant=variant, alpha=0.5)
    model.test_then_learn(TEXTS[:100], LABELS[:100], weights[:100])
    model.learn_many(TEXTS[100:], LABELS[100:], weights[100:])
    counter = CountVectorizer(ngram_range=(1, ngrams))
    theirs = oracle(alpha=0.5).fit(counter.fit_transform(TEXTS), LABELS, weights)
    ours = [[row[c] for c in theirs.classes_] for row in model.predict_proba_many(QUERIES)]
    np.testing.assert_allclose(ours, theirs.predict_proba(counter.transform(QUERIES)), rtol=1e-9)


def test_share_smoothing_follows_its_formula():
    model = NaiveBayes("words", calibrate=False)
    model.learn_many(["a a b", "a", "b c c c"], ["x", "x", "y"])
    odds = 2 / 1 * ((3 + 1) / (0 + 1)) * ((0 + 1) / (3 + 1)) ** 2  # each label has half the tokens
    assert model.predict_proba_one("a c c")["x"] == pytest.approx(odds / (1 + odds))


def test_contributions_add_up_to_the_log_odds():
    model = NaiveBayes.textbook(priors="equal")
    model.learn_many(TEXTS, LABELS)
    answer = model.answer(QUERIES[0], explain=True)
    second, first = sorted(answer.probabilities.values())[-2:]
    assert sum(part for _, part in answer.explanation) == pytest.approx(math.log(first / second))


def test_order_does_not_matter():
    texts, labels = made_up(1700)
    examples = list(zip(texts, labels, strict=True))
    models = NaiveBayes(), NaiveBayes()
    models[0].learn_many(texts, labels)
    models[1].learn_many(*zip(*sorted(examples, key=lambda example: example[1]), strict=True))
    assert models[0].counts() == models[1].counts()
    for query in QUERIES:
        assert models[0].predict_proba_one(query) == pytest.approx(
            models[1].predict_proba_one(query)
        )


def test_a_weight_is_so_many_copies():
    copies, weighted = NaiveBayes(), NaiveBayes()
    copies.learn_many(TEXTS * 3, LABELS * 3)
    weighted.learn_many(TEXTS, LABELS, [3] * len(TEXTS))
    assert copies.predict_proba_many(QUERIES) == weighted.predict_proba_many(QUERIES)


def test_counts_go_past_what_a_float32_holds():
    model = NaiveBayes("words")
    model.learn_many(["a", "a"], [0, 0], [1 << 25, 1])
    assert model.counts() == {"a": {0: (1 << 25) + 1}}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("features", ["social", "words", Features(min_df=2, tf="binary")])
def test_unlearning_restores_the_model(variant, features):
    model = NaiveBayes(features, variant=variant, calibrate=False)
    model.learn_many(TEXTS[:200], LABELS[:200])
    counts, answers = model.counts(), model.predict_proba_many(QUERIES)
    chance = random.Random(0)
    extra = [
        (x, chance.choice([y, "new"]), chance.random() + 0.1)
        for x, y in zip(*made_up(60, seed=7), strict=True)
    ]
    for example in extra:
        model.learn_one(*example)
    chance.shuffle(extra)
    for example in extra:
        model.unlearn(*example)
    for each in model, load(model.to_bytes()):
        assert (each.counts(), each.examples, each.feature_count) == (counts, 200, len(counts))
        assert each.predict_proba_many(QUERIES) == [pytest.approx(row) for row in answers]


def test_an_unlearned_text_leaves_the_snapshot_and_the_sample():
    model, never = NaiveBayes(), NaiveBayes()
    for each in model, never:
        each.learn_many(TEXTS, LABELS)
    model.learn_one("secret words w1", "positive")
    model.unlearn("secret words w1", "positive")
    assert b"secret" not in model.to_bytes()
    assert model.predict_proba_many(QUERIES) == never.predict_proba_many(QUERIES)


@pytest.mark.parametrize(
    "example",
    [("a b", "y"), ("a a b", "x"), ("a unseen", "x"), ("a b", "z"), ("a b", "x", 3), ("c", "y")],
)
def test_unlearning_too_much_is_refused(example):
    model = NaiveBayes("words")
    model.learn_many(["a b", "b", "c d"], ["x", "x", "y"])
    saved = model.to_bytes()
    with pytest.raises(BadRecord, match="not learned"):
        model.unlearn(*example)
    with pytest.raises(BadRecord):
        model.relabel(example[0], example[1], "w", *example[2:])
    with pytest.raises(BadRecord):
        model.relabel("a b", "x", None)
    assert model.to_bytes() == saved


def test_relabelling_and_dropping_equal_never_having_learned():
    model, expected = NaiveBayes(), NaiveBayes()
    model.learn_many([*TEXTS, "wrongly filed"], [*LABELS, "positive"])
    model.relabel("wrongly filed", "positive", "negative")
    model.drop_label("Neutral")
    kept = [(x, y) for x, y in zip(TEXTS, LABELS, strict=True) if y != "neutral"]
    expected.learn_many(*zip(*kept, ("wrongly filed", "negative"), strict=True))
    assert (model.counts(), model.labels) == (expected.counts(), expected.labels)
    assert model.predict_proba_one("w1 c0x1") == pytest.approx(
        expected.predict_proba_one("w1 c0x1")
    )


def test_merged_shards_equal_one_pass():
    texts, labels = made_up(1600)
    whole, merged = NaiveBayes(), NaiveBayes()
    whole.learn_many(texts, labels)
    for start in range(4):
        shard = NaiveBayes()
        shard.learn_many(texts[start::4], labels[start::4])
        merged.merge(shard)
    assert merged.counts() == whole.counts()
    assert merged.predict_proba_one(QUERIES[0]) == pytest.approx(
        whole.predict_proba_one(QUERIES[0])
    )
    with pytest.raises(ConfigError, match="ngrams"):
        merged.merge(NaiveBayes("words"))


def test_merging_joins_positions_and_refuses_an_overlap():
    models = [NaiveBayes() for _ in range(3)]
    for model, start in zip(models, (0, 10, 15), strict=True):
        model.learn_one("text", "label")
        Positions.of(model).add(Span("topic", start, start + 10))
    models[0].merge(models[1])
    with pytest.raises(SourceError, match="15 to 19 of topic"):
        models[0].merge(models[2])
    assert (models[0].examples, Positions.of(models[0]).ranges("topic")) == (2, [(0, 20)])


def test_an_inexact_model_says_so():
    model = NaiveBayes(half_life=50)
    model.learn_many(TEXTS, LABELS)
    with pytest.warns(InexactWarning, match="decayed"):
        model.unlearn(TEXTS[-1], LABELS[-1])
    with pytest.warns(InexactWarning, match="decayed"):
        model.merge(load(model.to_bytes()))


def test_counts_halve_with_each_half_life():
    model = NaiveBayes("words", half_life=100)
    model.learn_many(["old"] + ["new"] * 249, [0] * 250)
    assert model.counts()["old"][0] == pytest.approx(2**-2.5, rel=1e-4)


def test_export_without_the_sample_answers_alike():
    model = NaiveBayes()
    model.learn_many(TEXTS, LABELS)
    bare = model.to_bytes(sample=False)
    assert len(bare) < len(model.to_bytes())
    assert load(bare).predict_proba_many(QUERIES) == model.predict_proba_many(QUERIES)


@pytest.mark.compiled_only
def test_pruning_does_not_depend_on_the_hash_seed():
    program = (
        "import streamtext, sys; model = streamtext.NaiveBayes(max_bytes=1_000_000)\n"
        "for n in range(9000): model.learn_one(f'longerword{n} w{n % 97} x{n * n % 1013}', n % 3)\n"
        "assert model.inexact; sys.stdout.buffer.write(model.to_bytes())"
    )
    runs = [
        subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": s}
        )
        for s in "12"
    ]
    assert runs[0] == runs[1]
