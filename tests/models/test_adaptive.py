import copy
import json
import random
from functools import cache
from operator import eq

import pytest
from river import drift
from support import corpus, made_up

from streamtext import BadRecord, ConfigError, Engine, Example, NaiveBayes, load
from streamtext.models.algorithms import ALGORITHMS
from streamtext.models.drift.adaptive import Adaptive
from streamtext.models.recipe import Recipe

SWAP = 1500
TEXTS, TRUE = made_up(2700, ("a", "b"))
LABELS = TRUE[:SWAP] + ["a" if label == "b" else "b" for label in TRUE[SWAP:]]
ON_TRIAL = 2000


def adaptive(algorithm="naive-bayes"):
    return Recipe(algorithm, "words", settings={"adapt": True}).build()


def labels_for(algorithm):
    return [[label] for label in LABELS] if algorithm == "multi-label" else LABELS


@cache
def uninterrupted(algorithm):
    model = adaptive(algorithm)
    model.learn_many(TEXTS, labels_for(algorithm))
    return model


def on_trial():
    model = adaptive()
    model.learn_many(TEXTS[:ON_TRIAL], LABELS[:ON_TRIAL])
    assert model.challenging
    return model


def always_alarmed():
    return drift.DummyDriftDetector(t_0=8)


def test_a_challenger_takes_over_after_a_label_swap():
    model = on_trial()
    model.attachments["positions"] = {"file": {"ranges": [[0, ON_TRIAL]], "mark": None}}
    model.learn_many(TEXTS[ON_TRIAL:], LABELS[ON_TRIAL:])
    assert (model.alarms, model.takeovers, model.challenging) == (1, 1, False)
    assert model.inexact == ("replaced",)
    assert model.examples < len(TEXTS) - SWAP
    [old] = model.retired
    assert (old.predict_one("c0x1 c0x2 c0x3"), model.predict_one("c0x1 c0x2 c0x3")) == ("a", "b")
    assert old.attachments == model.attachments != {} and old.attachments is not model.attachments


@pytest.mark.parametrize(
    "algorithm",
    [
        pytest.param(name, marks=[] if name == "naive-bayes" else [pytest.mark.compiled_only])
        for name in ALGORITHMS
    ],
)
def test_batch_sizes_and_saving_change_nothing(algorithm):
    model, labels, chance = adaptive(algorithm), labels_for(algorithm), random.Random(0)
    start = 0
    while start < len(TEXTS):
        stop = start + chance.choice([1, 1, 7, 100, 300])
        if stop == start + 1:
            model.learn_one(TEXTS[start], labels[start])
        else:
            model.test_then_learn(TEXTS[start:stop], labels[start:stop])
        if stop // 400 > start // 400:
            model = load(model.to_bytes())
        start = stop
    assert model.alarms
    assert model.to_bytes() == uninterrupted(algorithm).to_bytes()


def test_outcomes_name_the_right_labels_across_a_takeover():
    labels = ["gone", *LABELS[1:SWAP], *map(str.upper, LABELS[SWAP:-1]), "late"]
    model, twin = adaptive(), adaptive()
    outcomes = model.test_then_learn(TEXTS, labels, probabilities=True)
    assert set(model.labels) == {"a", "b", "late"}
    assert [outcomes.labels[n] for n in outcomes.truths] == list(map(str.lower, labels))
    twin.learn_many(TEXTS[:-1], labels[:-1])
    chances = dict(zip(outcomes.labels, outcomes.probabilities[-1], strict=False))
    assert {k: v for k, v in chances.items() if v} == twin.predict_proba_one(TEXTS[-1])


@pytest.mark.compiled_only
def test_bad_examples_change_nothing():
    model, refused = on_trial(), []
    with pytest.raises(BadRecord, match=r"^the label is null"):
        model.learn_one("text", None)
    with pytest.raises(BadRecord, match="item 10"):
        model.learn_many([*TEXTS[2000:2010], None, "b"], [*LABELS[2000:2010], "a", "b"])
    texts, labels = [3, *TEXTS[2010:], "x"], ["a", *LABELS[2010:], ""]
    outcomes = model.test_then_learn(texts, labels, on_error=lambda i, _: refused.append(i))
    assert refused == outcomes.skipped == [0, len(texts) - 1]
    assert model.to_bytes() == uninterrupted("naive-bayes").to_bytes()


@pytest.mark.compiled_only
def test_corrections_reach_the_challenger():
    model = on_trial()
    model.learn_many(["secret", "other"], ["a", "dropped"])
    model.unlearn("secret", "a")
    model.unlearn(TEXTS[0], LABELS[0])
    model.drop_label("dropped")
    model.learn_many(TEXTS[ON_TRIAL:], LABELS[ON_TRIAL:])
    assert model.takeovers == 1
    assert "secret" not in model.counts() and "dropped" not in model.labels


@pytest.mark.parametrize("run", [1, 400])
@pytest.mark.compiled_only
def test_false_alarms_and_runs_of_one_label_replace_nothing(run):
    model, plain = Adaptive(NaiveBayes("words"), always_alarmed), NaiveBayes("words")
    texts, labels = made_up(4500, ("a", "b"), seed=1)
    pairs = list(zip(texts, labels, strict=True))
    for start in range(1500, 4500, 2 * run):
        pairs[start : start + 2 * run] = sorted(pairs[start : start + 2 * run], key=lambda p: p[1])
    for each in (model, plain):
        each.learn_many(*zip(*pairs, strict=True))
    assert model.alarms and not model.takeovers
    assert model.counts() == plain.counts()


def test_a_challenger_that_knows_one_label_does_not_take_over():
    model = Adaptive(NaiveBayes("words"))
    model.learn_many(TEXTS[:1536], [*TRUE[:1408], *LABELS[SWAP : SWAP + 128]])
    assert model.challenging
    model.learn_many(TEXTS, ["a"] * len(TEXTS))
    assert not model.takeovers


def test_a_custom_detector_is_needed_again_to_learn_but_not_to_answer():
    model = Adaptive(NaiveBayes(), always_alarmed)
    model.learn_many(TEXTS[:50], LABELS[:50])
    loaded = load(model.to_bytes())
    assert loaded.predict_proba_one("c0x1") == model.predict_proba_one("c0x1")
    with pytest.raises(ConfigError, match="custom detector <always_alarmed>"):
        loaded.learn_one("text", "a")
    for again in (load(model.to_bytes(), detector=always_alarmed), copy.deepcopy(model)):
        again.learn_one("text", "a")
        assert again.examples == 51


def test_adapting_can_be_switched_on_and_off():
    on = load(NaiveBayes().to_bytes(), recipe=Recipe(settings={"adapt": True}))
    assert json.loads(on.to_bytes())["adapt"]["detector"] == "adwin"
    assert type(load(on.to_bytes(), recipe=Recipe(settings={"adapt": False}))) is NaiveBayes


@pytest.mark.parametrize("detector", ["adwin:2", "adwin:x", "no-such", drift.ADWIN()])
def test_a_wrong_detector_fails_at_once(detector):
    with pytest.raises(ConfigError):
        Adaptive(NaiveBayes(), detector)


@pytest.mark.compiled_only
async def test_the_engine_keeps_the_replaced_model(tmp_path):
    async def examples(part):
        for text, label in zip(TEXTS[part], LABELS[part], strict=True):
            yield Example(text, label)

    for part in (slice(ON_TRIAL), slice(ON_TRIAL, None)):
        async with Engine(adaptive(), snapshot=tmp_path / "m") as engine:
            await engine.consume(examples(part))
    assert engine.metrics.alarms == 1 and engine.metrics.count == len(TEXTS)
    assert load(tmp_path / "m").counts() == uninterrupted("naive-bayes").counts()
    assert load(tmp_path / "m.retired-1").examples > SWAP


@pytest.mark.compiled_only
def test_recovers_from_a_swap_in_real_tweets():
    texts, labels = corpus("sentiment140_100k", 53_000)
    one, other = set(labels)
    labels[50_000:] = [one if label == other else other for label in labels[50_000:]]
    outcomes = Adaptive(NaiveBayes()).test_then_learn(texts, labels)
    assert sum(map(eq, outcomes.truths[-1000:], outcomes.choices[-1000:])) > 700
