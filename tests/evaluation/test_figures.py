"""The figures against known answers and scikit-learn."""

import random

import numpy as np
import pytest
from sklearn import metrics

from streamtext.evaluation.report import Evaluation
from streamtext.models.results import Outcomes

near = pytest.approx


def outcomes_of(labels, truths, chances):
    outcomes = Outcomes(True)
    outcomes.labels, outcomes.truths, outcomes.probabilities = labels, truths, chances
    outcomes.choices = [row.index(max(row)) if row else -1 for row in chances]
    outcomes.confidences = [max(row, default=0.0) for row in chances]
    outcomes.likelihoods = [
        row[truth] if truth < len(row) else 0.0 for truth, row in zip(truths, chances, strict=True)
    ]
    return outcomes


def report_on(*parts):
    evaluation = Evaluation()
    for outcomes in parts:
        evaluation.add(outcomes, [f"text {i}" for i in range(len(outcomes))])
    return evaluation.report()


def random_outcomes(seed, count=600):
    chance = random.Random(seed)
    width, sharpness = chance.randint(3, 7), chance.choice([0.5, 2, 6])
    truths = chance.choices(range(width), range(1, width + 1), k=count)
    logits = [[chance.gauss(c == truth, 1) * sharpness for c in range(width)] for truth in truths]
    chances = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    return outcomes_of(list(range(width)), truths, chances.tolist())


def test_the_worked_example():
    yes, no = [0.9, 0.1], [0.2, 0.8]
    truths = [0] * 562 + [1] * 77 + [0] * 225 + [1] * 436
    report = report_on(outcomes_of(["a", "b"], truths, [yes] * 639 + [no] * 661))
    assert report["confusion"] == {"labels": ["a", "b"], "matrix": [[562, 225], [77, 436]]}
    totals = {"accuracy": 0.767692, "error_rate": 0.232308, "matthews": 0.551416}
    assert {name: report[name] for name in totals} == near(totals, abs=1e-6)
    positive = {
        "precision": 0.879499,
        "recall": 0.714104,
        "f1": 0.788219,
        "fall_out": 0.150097,
        "negative_predictive_value": 0.659607,
        "false_discovery_rate": 0.120501,
        "matthews": 0.551416,
    }
    assert {name: report["labels"][0][name] for name in positive} == near(positive, abs=1e-6)
    assert report["labels"][0]["roc"] == [[0, 0], near([0.150097, 0.714104], abs=1e-6), [1, 1]]
    assert report["calibration_error"] == near((abs(562 - 639 * 0.9) + abs(436 - 661 * 0.8)) / 1300)


@pytest.mark.parametrize("seed", range(6))
def test_agrees_with_scikit_learn(seed):
    outcomes = random_outcomes(seed)
    report = report_on(outcomes)
    y, guess, chances = map(np.array, (outcomes.truths, outcomes.choices, outcomes.probabilities))
    assert report["accuracy"] == near(metrics.accuracy_score(y, guess))
    assert report["matthews"] == near(metrics.matthews_corrcoef(y, guess))
    assert report["log_loss"] == near(metrics.log_loss(y, chances))
    assert report["auc"] == near(metrics.roc_auc_score(y, chances, multi_class="ovr"), abs=3e-4)
    assert report["confusion"]["matrix"] == metrics.confusion_matrix(y, guess).tolist()
    names = ("precision", "recall", "f1")
    for average in ("macro", "micro"):
        expected = metrics.precision_recall_fscore_support(y, guess, average=average)
        assert [report[f"{average}_{name}"] for name in names] == near(expected[:3])
    each = np.transpose(metrics.precision_recall_fscore_support(y, guess))
    for label, row in enumerate(report["labels"]):
        assert [row[name] for name in (*names, "support")] == near(each[label])
        assert row["matthews"] == near(metrics.matthews_corrcoef(y == label, guess == label))
        curve = metrics.roc_curve(y == label, chances[:, label], drop_intermediate=False)
        exact = np.transpose(curve[:2])
        assert 20 < len(row["roc"]) <= 202
        assert all(np.abs(exact - point).sum(axis=1).min() < 1e-9 for point in row["roc"])
    top = chances.max(axis=1)
    bins = np.minimum((top * 10).astype(int), 9)
    gaps = [abs(((y == guess) - top)[bins == b].sum()) for b in range(10)]
    assert report["calibration_error"] == near(sum(gaps) / len(y))


def test_no_answer_is_a_mistake_and_an_unknown_label_has_no_chance():
    chances = [[], [1.0], [0.7, 0.3], [0.4, 0.6], [0.6, 0.4]]
    report = report_on(outcomes_of(["a", "b"], [0, 1, 0, 1, 1], chances))
    y, guess = list("ababb"), list("-aaba")
    assert report["accuracy"] == 0.4
    assert report["macro_f1"] == near(
        metrics.f1_score(y, guess, labels=["a", "b"], average="macro")
    )
    assert report["matthews"] == near(metrics.matthews_corrcoef(y, guess))
    expected = metrics.roc_auc_score([0, 1, 0, 1, 1], [0, 0, 0.3, 0.6, 0.4])
    assert report["labels"][1]["auc"] == near(expected)
    assert [mistake["probability"] for mistake in report["mistakes"]] == [0.6]


def test_models_may_number_and_spell_their_labels_differently():
    first = outcomes_of(["a", "b"], [0, 1], [[0.9, 0.1], [0.3, 0.7]])
    second = outcomes_of(["B", "A"], [0, 1], [[0.8, 0.2], [0.6, 0.4]])
    report = report_on(first, second)
    assert report["confusion"] == {"labels": ["a", "b"], "matrix": [[1, 1], [0, 2]]}
    assert report["auc"] == 1
    assert [(m["label"], m["predicted"]) for m in report["mistakes"]] == [("a", "b")]


def test_one_label_alone_has_no_curve():
    report = report_on(outcomes_of(["a"], [0, 0], [[1.0], [1.0]]))
    assert (report["auc"], report["labels"][0]["roc"], report["matthews"]) == (None, [], 0)


def test_multi_label_agrees_with_scikit_learn():
    chance = np.random.default_rng(0)
    y = chance.random((400, 4)) < 0.3
    chances = 1 / (1 + np.exp(-chance.normal(3 * y - 1.5, 1.5)))
    guess = chances > 0.5
    outcomes = outcomes_of(list("abcd"), [0] * 400, chances.tolist())
    outcomes.multi = True
    outcomes.truths, outcomes.choices = (
        [tuple(np.flatnonzero(row).tolist()) for row in rows] for rows in (y, guess)
    )
    report = report_on(outcomes)
    assert report["confusion"] is None
    assert report["accuracy"] == near(metrics.accuracy_score(y, guess))
    assert report["hamming_loss"] == near(metrics.hamming_loss(y, guess))
    assert report["auc"] == near(metrics.roc_auc_score(y, chances), abs=3e-4)
    for average in ("macro", "micro"):
        assert report[f"{average}_f1"] == near(metrics.f1_score(y, guess, average=average))
