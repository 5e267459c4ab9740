"""A blend with an encoder, which here is a function."""

import math
import pickle
import threading

import numpy as np
import pytest
from encoders import DIMENSIONS, Watched, meanings
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from support import made_up

from streamtext import Adaptive, BadRecord, Blend, ConfigError, load, river
from streamtext.encoder.discriminant import Discriminant
from streamtext.models.recipe import Recipe
from streamtext.snapshot import SnapshotFile, resume

pytestmark = pytest.mark.compiled_only

TEXTS, LABELS = made_up(400)
HELD, TRUTHS = made_up(300, seed=1)
DESCRIBED = {"positive": "c0x90 c0x91", "negative": "c1x90 c1x91", "neutral": "c2x90 c2x91"}


def trained(count=400, encoder=meanings, **settings):
    model = Blend(encoder=encoder, **settings)
    model.learn_many(TEXTS[:count], LABELS[:count])
    return model


def accuracy(model):
    return np.mean([a == b for a, b in zip(model.predict_many(HELD), TRUTHS, strict=True)])


def assert_same_sums(model, other):
    ours, theirs = (each._member.head for each in (model, other))
    assert sorted(ours.names) == sorted(theirs.names)
    order = [theirs.names.index(name) for name in ours.names]
    ours, theirs = ours._discriminant, theirs._discriminant
    np.testing.assert_allclose(ours.masses, theirs.masses[order])
    np.testing.assert_allclose(ours._sums, theirs._sums[order], atol=1e-10)
    np.testing.assert_allclose(ours._products, theirs._products, atol=1e-10)


def test_few_labels_go_further():
    assert isinstance(trained(0), Blend)
    assert accuracy(trained(30)) > accuracy(trained(30, None)) + 0.15


def test_the_discriminant_agrees_with_scikit_learn():
    chance = np.random.default_rng(0)
    labels = np.arange(9000) % 3
    vectors = (chance.normal(size=(9000, 4)) + np.eye(4)[labels]) @ chance.normal(size=(4, 4))
    vectors += chance.normal(size=vectors.shape)
    ours = Discriminant(4, np.zeros((0, 4)))
    for _ in range(3):
        ours.add_label()
    for vector, label in zip(vectors, labels, strict=True):
        ours.add(vector, label, 1.0)
    theirs = LinearDiscriminantAnalysis().fit(vectors, labels).decision_function(vectors[:200])
    found = np.array([ours.scores(vector).ratios for vector in vectors[:200]])
    assert np.corrcoef(np.diff(found).ravel(), np.diff(theirs).ravel())[0, 1] > 0.999


def test_every_call_gives_the_same_answer():
    model, tested = trained(100), trained(100)
    outcomes = model.test_many(HELD[:20], TRUTHS[:20], probabilities=True)
    for text, row in zip(HELD, outcomes.probabilities, strict=False):
        expected = dict(zip(outcomes.labels, row, strict=True))
        assert model.predict_proba_one(text) == pytest.approx(expected)
        assert model.predict_one(text) == max(expected, key=expected.get)
        assert model.answer(text) == model.answer_many([text])[0]
    stream = tested.test_then_learn(HELD[:20], TRUTHS[:20])
    for text, truth, likelihood in zip(HELD, TRUTHS, stream.likelihoods, strict=False):
        assert model.predict_proba_one(text)[truth] == pytest.approx(likelihood)
        model.learn_one(text, truth)
    assert model.to_bytes() == tested.to_bytes()
    assert list(model.answer(HELD[0], top=1).probabilities) == [model.predict_one(HELD[0])]


@pytest.mark.parametrize("settings", [{}, {"describe": DESCRIBED, "class_weights": "balanced"}])
@pytest.mark.parametrize("count", [0, 1, 233])
def test_a_restored_model_goes_on_in_the_same_way(count, settings):
    model = trained(count, **settings)
    copies = [load(model.to_bytes(), encoder=meanings), pickle.loads(pickle.dumps(model))]
    for each in [model, *copies]:
        each.learn_many(TEXTS[count : count + 5], LABELS[count : count + 5])
    for copy in copies:
        assert copy.answer_many(HELD[:20]) == model.answer_many(HELD[:20])


def test_a_snapshot_needs_its_own_encoder(tmp_path):
    trained(20).save(path := tmp_path / "model.json")
    with pytest.raises(ConfigError, match="custom encoder <meanings>; pass it again"):
        load(path)
    with pytest.raises(ConfigError, match="gives other vectors"):
        load(path, encoder=lambda texts: np.flip(meanings(texts), 1))
    with pytest.raises(ConfigError, match="none here"), SnapshotFile(path) as file:
        resume(file, Blend())
    with pytest.raises(ConfigError, match="none there"):
        load(trained(20, None).to_bytes(), encoder=meanings)


def test_corrections_leave_the_sums_of_the_right_examples():
    model = trained(100)
    model.learn_many(HELD[:30], ["wrong"] * 10 + TRUTHS[10:30], [2.5] * 30)
    for text, truth in zip(HELD[:10], TRUTHS, strict=False):
        model.relabel(text, "wrong", truth, 2.5)
    for text, truth in zip(HELD[:30], TRUTHS, strict=False):
        model.unlearn(text, truth, 2.5)
    with pytest.raises(BadRecord):
        model.unlearn(HELD[0], TRUTHS[0])
    assert_same_sums(model, trained(100))


def test_labels_are_renamed_joined_and_dropped():
    model, expected = trained(100), Blend(encoder=meanings)
    model.rename_label("positive", "good")
    model.rename_label("neutral", "negative")
    expected.learn_many(
        TEXTS[:100], [{"positive": "good"}.get(y, "negative") for y in LABELS[:100]]
    )
    assert_same_sums(model, expected)
    assert model.predict_one("c0x77 c0x78") == "good"
    model.learn_one("c2x1", "other")
    model.drop_label("good")
    assert set(load(model.to_bytes(), encoder=meanings).predict_proba_one("w1")) == {
        "negative",
        "other",
    }
    assert model.predict_one("c1x1 c1x2") == "negative"


def test_models_merge():
    model, other, whole = trained(200), Blend(encoder=meanings), trained()
    other.learn_many(TEXTS[:199:-1], LABELS[:199:-1])
    model.merge(other)
    assert_same_sums(model, whole)
    assert (model.labels, model.counts()) == (whole.labels, whole.counts())
    assert accuracy(model) > accuracy(whole) - 0.03
    model = load(model.to_bytes(), encoder=meanings)
    model.unlearn(TEXTS[-1], LABELS[-1])
    assert_same_sums(model, trained(399))


def test_a_merge_brings_new_labels():
    model, other = trained(100), Blend(encoder=meanings)
    other.learn_many([f"c3x{n} w1" for n in range(20)], ["other"] * 20)
    model.merge(other)
    model.learn_one("c3x1", "other")
    assert load(model.to_bytes(), encoder=meanings).predict_one("c3x50 c3x51") == "other"


def test_examples_with_ids_count_once():
    model, other = Blend(encoder=meanings), Blend(encoder=meanings)
    model.learn_one(HELD[0], "wrong", id=0)
    model.learn_one(HELD[1], "neutral", id="gone")
    model.learn_many(TEXTS[:60] * 2, LABELS[:60] * 2, ids=[*range(60)] * 2)
    model.forget("gone")
    other.learn_many(TEXTS[50:100], LABELS[50:100], ids=range(50, 100))
    model.merge(other)
    assert_same_sums(model, trained(100))


def test_sorted_input_does_no_harm():
    labels, texts = zip(*sorted(zip(LABELS, TEXTS, strict=True)), strict=True)
    model = Blend(encoder=meanings)
    model.learn_many(texts, labels)
    assert accuracy(model) > accuracy(trained()) - 0.03


def test_descriptions_answer_until_examples_outweigh_them():
    model = trained(0, describe=DESCRIBED)
    assert (model.examples, model.answer("c1x1").unsure) == (0, False)
    assert accuracy(model) > 0.65
    swapped = DESCRIBED | {"positive": DESCRIBED["negative"], "negative": DESCRIBED["positive"]}
    assert accuracy(trained(0, describe=swapped)) < 0.45
    assert accuracy(trained(describe=swapped)) > accuracy(trained()) - 0.03


def test_described_labels_take_the_spelling_of_their_examples():
    numbers = Blend(encoder=meanings, describe={0: "c0x1", 1: "c1x1"})
    assert load(numbers.to_bytes(), encoder=meanings).predict_one("c1x2") == 1
    model = Blend(encoder=meanings, describe={"0": "c0x1", "1": "c1x1"})
    outcomes = model.test_then_learn(["c1x2", "c2x2"], [1, 2])
    assert (outcomes.labels, outcomes.truths, outcomes.choices[0]) == (["0", 1, 2], [1, 2], 1)
    assert model.test_many(["c0x2", "w1"], [0, 3]).truths == [0, 3]
    model.unlearn("c1x2", 1)
    assert list(model.predict_proba_one("w1")) == ["0", "1", 2]


@pytest.mark.parametrize("at_once", [1, 300])
def test_only_the_least_sure_share_is_encoded(at_once):
    model = trained(100, encoder := Watched(), encode_share=0.3)
    words, encoder.texts = trained(100, None), []
    for start in range(0, len(HELD), at_once):
        model.predict_many(HELD[start : start + at_once])
    assert len(encoder.texts) == pytest.approx(90, abs=20)
    sureness = {text: words.answer(text).probability for text in HELD}
    assert np.mean([sureness[t] for t in encoder.texts]) < np.mean([*sureness.values()]) - 0.1
    rest = max(sureness, key=sureness.get)
    assert model.predict_proba_one(rest) == pytest.approx(words.predict_proba_one(rest))


def test_a_far_text_is_unsure():
    model = trained()
    near, far = model.answer("c0x1 c0x2"), model.answer("c0x1 c0x2 elsewhere")
    assert (near.unsure, far.unsure) == (False, True)
    assert far.probability < near.probability
    assert np.mean([answer.unsure for answer in model.answer_many(HELD)]) < 0.06


def test_an_explanation_has_one_item_for_the_encoder():
    model = trained(priors="equal")
    explanation = model.answer("c0x1 c0x77 c0x78", explain=True).explanation
    assert [name for name, _ in explanation].count("(encoder)") == 1
    assert dict(explanation)["(encoder)"] > 0 < dict(explanation)["c0x1"]
    assert {type(amount) for _, amount in explanation} == {float}  # orjson takes no NumPy number
    unknown = model.answer("c0x77 c0x78", explain=True)
    first, second = sorted(unknown.probabilities.values(), reverse=True)[:2]
    assert unknown.explanation == [("(encoder)", pytest.approx(math.log(first / second), abs=0.1))]


def test_class_weights_shift_the_odds():
    plain, weighted = trained(50), trained(50, class_weights={"neutral": 3})
    before, after = plain.predict_proba_one("w1"), weighted.predict_proba_one("w1")
    odds = before["neutral"] / before["positive"]
    assert after["neutral"] / after["positive"] == pytest.approx(3 * odds)


def test_bad_examples_change_nothing_and_others_need_no_text():
    model, expected, errors = trained(10), trained(10), []
    texts, labels = [5, "a", {"w1": 2}, ("c0x1", {"by": "x"}), " ", "\ud83d"], [1, None, 1, 1, 1, 1]
    outcomes = model.test_then_learn(texts, labels, on_error=lambda at, _: errors.append(at))
    assert errors == outcomes.skipped == [0, 1]
    with pytest.raises(BadRecord, match="item 4"):
        expected.learn_many([*texts[2:], None], [1] * 5)
    assert model.to_bytes() == expected.to_bytes()
    assert model.answer_many(texts, on_error=lambda *_: None)[0] is None


def test_encoding_holds_no_lock():
    model = trained(10, encoder := Watched())
    seen = []

    def look(_):
        thread = threading.Thread(target=lambda: seen.append(model.labels), daemon=True)
        thread.start()
        thread.join(2)
        assert not thread.is_alive()

    encoder.hook = look
    model.learn_one(HELD[0], "a")
    model.test_then_learn(HELD[1:3], ["a", "b"])
    model.answer(HELD[3])
    model.test_many(HELD[4:6], ["a", "b"])
    assert len(seen) == 4


def test_the_memory_cap_holds():
    model = Blend(
        encoder=lambda texts: [[1, len(t)] * DIMENSIONS for t in texts], max_bytes=2_000_000
    )
    for n in range(1500):
        model.learn_one(" ".join(f"u{n}x{k}" for k in range(20)), n % 3)
        assert model.bytes_used <= 2_000_000
    assert "pruned" in model.inexact
    assert (
        load(model.to_bytes(), encoder=model.vectors.encoder).feature_count == model.feature_count
    )


def test_river_estimators_take_an_encoder():
    estimator = river.Blend(encoder=meanings, describe=DESCRIBED).clone()
    assert estimator.predict_one("c1x5") == "negative"
    assert river.Blend.wrap(trained(30)).clone().model.vectors is not None


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Blend(describe=DESCRIBED), "need an encoder"),
        (lambda: Recipe(settings={"encode_share": 0.5}).build(), "need an encoder"),
        (lambda: Blend(encoder=5), "a model's name, a folder or a function"),
        (lambda: Blend(encoder=lambda texts: [1.0] * len(texts)), "expected a vector for each"),
        (lambda: Blend(encoder=lambda texts: [[math.nan]]), "not finite"),
        (lambda: trained(0, encode_share=30), "encode_share is 30"),
        (lambda: trained(0, describe={"a": "x", "b": " "}), "a sentence"),
        (lambda: trained(0, describe={"a": "x", "A": "y"}), "each once"),
        (lambda: trained(0, half_life=100), "half_life"),
        (lambda: trained(0, max_bytes=1_000_000), "24 dimensions needs"),
        (lambda: Adaptive(trained(0)), "cannot adapt"),
    ],
)
def test_wrong_settings_are_named(make, message):
    with pytest.raises(ConfigError, match=message):
        make()
