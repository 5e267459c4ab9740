"""Only what was learned can be unlearned."""

import pytest
from support import made_up

from streamtext import Adaptive, BadRecord, InexactWarning, NaiveBayes, load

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
