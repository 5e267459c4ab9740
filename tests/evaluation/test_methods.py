"""Each method against the plain loop that it stands for."""

import pytest
from support import made_up

from streamtext import BadRecord, ConfigError, NaiveBayes
from streamtext.evaluation.assess import evaluate
from streamtext.evaluation.methods import share_of
from streamtext.models.recipe import Recipe
from streamtext.stream.batch import Batch

TEXTS, LABELS = made_up(600)


def by_label():
    return zip(*sorted(zip(TEXTS, LABELS, strict=True), key=lambda pair: pair[1]), strict=True)


@pytest.mark.parametrize("delay", [0, 1, 50, 1000])
def test_an_example_is_learned_only_after_the_delay(delay):
    model, right = NaiveBayes(), 0
    for i, (text, label) in enumerate(zip(TEXTS, LABELS, strict=True)):
        right += model.predict_one(text) == label
        if i >= delay:
            model.learn_one(TEXTS[i - delay], LABELS[i - delay])
    report = evaluate(NaiveBayes(), TEXTS, LABELS, delay=delay)
    assert (report["examples"], report["accuracy"], report["notes"]) == (600, right / 600, [])
    assert report["curve"][-1]["accuracy"] == report["accuracy"]


def test_the_model_that_is_passed_learns_nothing():
    model = NaiveBayes()
    model.learn_many(TEXTS[:400], LABELS[:400])
    evaluate(model, TEXTS[400:], LABELS[400:])
    report = evaluate(model, TEXTS[400:], LABELS[400:], learn=False)
    right = sum(map(str.__eq__, model.predict_many(TEXTS[400:]), LABELS[400:]))
    assert (model.examples, report["accuracy"]) == (400, right / 200)


@pytest.mark.parametrize(("method", "tested"), [({"hold_out": 0.25}, 150), ({"folds": 4}, 600)])
@pytest.mark.compiled_only
def test_no_tested_example_was_learned(method, tested):
    unique = [f"only{i}" for i in range(600)]
    report = evaluate(NaiveBayes("words"), unique, LABELS, **method)
    assert abs(report["examples"] - tested) <= 2
    assert report["accuracy"] < 0.45
    assert evaluate(NaiveBayes(), TEXTS, LABELS, **method)["accuracy"] > 0.7


def test_folds_are_pooled():
    report = evaluate(NaiveBayes(), TEXTS, LABELS, folds=3)
    assert (report["examples"], len(report["fold_accuracies"])) == (600, 3)
    assert report["accuracy"] == pytest.approx(sum(report["fold_accuracies"]) / 3, abs=0.002)


@pytest.mark.parametrize("period", [2, 3, 5, 10])
def test_a_share_is_even_whatever_the_batches_and_the_labels_rhythm(period):
    numbers = list(range(1000))
    batches = [Batch(numbers[i : i + 7], numbers[i : i + 7]) for i in range(0, 1000, 7)]
    taken = [n for batch in share_of(batches, 0, 0.2, inside=True) for n in batch.texts]
    assert taken == next(share_of([Batch(numbers, numbers)], 0, 0.2, inside=True)).texts
    for phase in range(period):
        assert abs(sum(n % period == phase for n in taken) - 200 / period) <= 3


@pytest.mark.parametrize("algorithm", ["naive-bayes", "logistic"])
@pytest.mark.parametrize("method", [{}, {"folds": 3}])
@pytest.mark.compiled_only
def test_a_sorted_input_does_not_flatter(algorithm, method):
    model = Recipe(algorithm).build()
    report = evaluate(model, *by_label(), **method)
    assert "shuffled" in report["notes"][0]
    mixed = evaluate(model, TEXTS, LABELS, **method)
    assert report["accuracy"] == pytest.approx(mixed["accuracy"], abs=0.05)


def test_a_kept_order_comes_with_a_warning():
    report = evaluate(NaiveBayes(), *by_label(), keep_order=True)
    assert report["previous_label_accuracy"] > 0.99
    assert "may be far from" in report["notes"][0]


def test_mistakes_are_explained_as_the_model_was_when_it_made_them():
    model, mistakes = NaiveBayes(), []
    for text, label in zip(TEXTS, LABELS, strict=True):
        answer = model.answer(text, explain=True)
        if len(model.labels) > 1 and answer.label != label:
            mistakes.append((answer.probability, text, answer.as_dict()["explanation"][:10]))
        model.learn_one(text, label)
    report = evaluate(NaiveBayes(), TEXTS, LABELS, explain=True)
    found = [(m["probability"], m["text"], m["explanation"]) for m in report["mistakes"]]
    assert found == sorted(mistakes, key=lambda mistake: -mistake[0])[:20]
    assert report["log_loss"] == evaluate(NaiveBayes(), TEXTS, LABELS)["log_loss"]


def test_the_learning_curve_stays_short():
    report = evaluate(NaiveBayes.textbook(), ["a", "b", "a"] * 4001, ["x", "y", "y"] * 4001)
    assert 100 <= len(report["curve"]) <= 200
    assert report["curve"][-1]["examples"] == 12_003
    assert report["curve"][-1]["accuracy"] == report["accuracy"]


def test_multi_label():
    labels = [
        [label, "long"] if len(x) > 30 else [label] for x, label in zip(TEXTS, LABELS, strict=True)
    ]
    model = Recipe("multi-label").build()
    for method in ({}, {"folds": 2}, {"delay": 3}):
        report = evaluate(model, TEXTS, labels, explain=True, **method)
        assert report["multi_label"] and report["hamming_loss"] < 0.3 < 0.7 < report["auc"]
        assert isinstance(report["mistakes"][0]["predicted"], list)


@pytest.mark.parametrize("method", [{}, {"delay": 2}, {"hold_out": 0.3}, {"folds": 2}])
def test_a_bad_example_is_named(method):
    with pytest.raises(BadRecord, match="item 5: the label is null"):
        evaluate(NaiveBayes(), TEXTS[:20], [*LABELS[:5], None, *LABELS[6:20]], **method)


@pytest.mark.parametrize(
    "method", [{"folds": 1}, {"hold_out": 20}, {"delay": -1}, {"folds": 2, "hold_out": 0.5}]
)
def test_senseless_methods_are_refused(method):
    with pytest.raises(ConfigError):
        evaluate(NaiveBayes(), TEXTS, LABELS, **method)
