"""Only what was learned can be unlearned."""

import base64
import json
from collections import Counter
from operator import eq

import pytest
from support import corpus, made_up

from streamtext import Adaptive, BadRecord, InexactWarning, MultiLabel, NaiveBayes, load
from streamtext.models.algorithms import ALGORITHMS
from streamtext.models.recipe import Recipe

pytestmark = pytest.mark.filterwarnings("error")


def merged(model):
    total = NaiveBayes()
    total.learn_one("a third", "first")
    total.merge(model)
    return total


def without_a_label(model):
    model.drop_label("other")
    return model


@pytest.mark.parametrize(
    "carry", [lambda m: m, lambda m: load(m.to_bytes()), merged, without_a_label, Adaptive]
)
def test_a_text_that_was_never_learned_is_refused(carry):
    model = NaiveBayes()
    model.learn_many(["hello", "my card is lost", "my card was stolen"], ["other", "card", "card"])
    model = carry(model)
    before = model.counts()
    for text, weight in [("my card", 1), ("my card is lost", 0.5), ("", 1)]:
        with pytest.raises(BadRecord, match="not learned"):
            model.unlearn(text, "card", weight)
        with pytest.raises(BadRecord, match="not learned"):
            model.relabel(text, "card", "new", weight)
    assert model.counts() == before
    model.unlearn("My card is LOST", "card")
    with pytest.raises(BadRecord, match="not learned"):
        model.unlearn("my card is lost", "card")


def test_named_features_match_in_any_order_and_by_value():
    model = NaiveBayes()
    model.learn_many([{"a": 2, "b": 1}, ("hi", {"x": "1", "y": "2"}), "rest"], ["up"] * 3)
    with pytest.raises(BadRecord):
        model.unlearn({"a": 1, "b": 1}, "up")
    model.unlearn({"b": 1, "a": 2}, "up")
    model.unlearn(("hi", {"y": "2", "x": "1"}), "up")
    assert model.counts() == {"rest": {"up": 1}}


def test_past_the_cap_on_fingerprints_the_check_says_that_it_is_not_exact():
    model = NaiveBayes("words", max_bytes=1_000_000)
    model.learn_many(["early text"] * 5000 + ["late text"], ["up"] * 5001)
    model.unlearn("early text", "up")
    with pytest.warns(InexactWarning, match="check that a text was learned is not exact"):
        model.unlearn("late text", "up")
    assert "late" not in model.counts()


def test_an_export_has_no_fingerprints():
    model = NaiveBayes()
    model.learn_many(*made_up(20))
    assert (model.unrecorded, load(model.to_bytes(sample=False)).unrecorded) == (0, 20)


LINEAR = ["logistic", "svm", "blend"]


def accuracy(model, texts, labels):
    return 100 * sum(map(eq, model.predict_many(texts), labels)) / len(labels)


@pytest.mark.compiled_only
@pytest.mark.parametrize("algorithm", LINEAR)
def test_correcting_flipped_labels_gives_a_clean_run_s_accuracy(algorithm):
    texts, labels = corpus("sentiment140_100k", 60_000)
    clean, noisy = Recipe(algorithm).build(), Recipe(algorithm).build()
    other = dict(zip(sorted(set(labels)), sorted(set(labels), reverse=True), strict=True))
    flipped = [other[label] if n % 10 == 3 else label for n, label in enumerate(labels[:30_000])]
    clean.learn_many(texts[:30_000], labels[:30_000])
    noisy.learn_many(texts[:30_000], flipped)
    goal = accuracy(clean, texts[30_000:], labels[30_000:]) - 0.5
    assert accuracy(noisy, texts[30_000:], labels[30_000:]) < goal
    for n in range(3, 30_000, 10):
        noisy.relabel(texts[n], flipped[n], labels[n])
    assert accuracy(noisy, texts[30_000:], labels[30_000:]) > goal


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("place", [2, 1500])
def test_an_unlearned_example_leaves_no_word_of_its_own(algorithm, place):
    texts, labels = made_up(2000)
    texts[place] += " zyzzyva"
    model = Recipe(algorithm, settings={"max_bytes": 4_000_000}).build()
    model.learn_many(texts, labels)
    assert b"zyzzy" in model.to_bytes()
    model.unlearn(texts[place], labels[place])
    assert b"zyzzy" not in model.to_bytes()
    assert (model.examples, model.answer("zyzzyva").known) == (1999, 0)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_labels_can_be_renamed_merged_and_dropped(algorithm):
    texts, labels = made_up(1200, ["good", "great", "bad", "spam"])
    model = Recipe(algorithm).build()
    model.learn_many(texts, labels)
    model.rename_label("bad", "negative")
    model.rename_label("great", "good")
    model.drop_label("spam")
    names = {"good": "good", "great": "good", "bad": "negative"}
    assert model.labels == Counter(names[label] for label in labels if label != "spam")
    for text, label in [("c0x1 c0x2", "good"), ("c1x1 c1x2", "good"), ("c2x1 c2x2", "negative")]:
        probabilities = model.predict_proba_one(text)
        assert max(probabilities, key=probabilities.get) == label
    model.unlearn(texts[labels.index("great")], "good")
    with pytest.raises(BadRecord, match="no such label"):
        model.rename_label("spam", "ham")


def test_a_multi_label_example_is_unlearned_only_with_all_its_labels():
    model = MultiLabel()
    model.learn_many(["cats and dogs", "cats", "rain"], [["cat", "dog"], ["cat"], []])
    for labels in (["cat"], [], ["cat", "dog", "bird"]):
        with pytest.raises(BadRecord):
            model.unlearn("cats and dogs", labels)
    model.relabel("cats and dogs", ["dog", "cat"], ["pet"])
    model.unlearn("rain", [])
    assert (model.examples, model.labels) == (2, {"cat": 1, "pet": 1})


@pytest.mark.parametrize("new", ["fresh", "other"])
def test_an_example_leaves_the_calibration_sample_after_its_label_is_renamed(new):
    model = NaiveBayes(features="words")
    model.learn_many(["a a", "a b", "c", "a b d"], ["old", "old", "old", "other"])
    model.rename_label("old", new)
    model = load(model.to_bytes())
    model.unlearn("a b", new)
    state = json.loads(model.to_bytes())
    ids = memoryview(base64.b64decode(state["sample"]["examples"]["features"][0])).cast("i")
    assert [state["vocabulary"][each] for each in ids] == ["a", "a", "c", "a", "b", "d"]
