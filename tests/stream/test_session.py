"""The session's check agrees with its learning, and early corrections wait."""

import random

import pytest

from streamtext import NaiveBayes, load
from streamtext.base.steps import run_steps
from streamtext.models.recipe import Recipe
from streamtext.stream import waiting
from streamtext.stream.batch import Batch, BatchResult, Correction
from streamtext.stream.session import TrainingSession


def apply(session, batch):
    run_steps(session.steps(batch, result := BatchResult(), None))
    return result


def random_batch(chance, learned):
    """Its corrections are of examples that were learned, or of labels that may have been."""
    texts, labels, weights, corrections = [], [], [], []
    for n in range(chance.randint(1, 6)):
        label = chance.choice([*"abcde", None, 1.5])
        if learned and chance.random() < 0.4:
            text, old = learned.pop(chance.randrange(len(learned)))
            action = chance.choice(["unlearn", "relabel", "drop_label"])
            label = label if action == "relabel" else old
            corrections.append((len(texts), Correction(action, text, label, old, origin=f"c{n}")))
            learned[:] = [each for each in learned if action != "drop_label" or each[1] != old]
        else:
            texts.append(chance.choice([f"w{chance.random()}"] * 8 + [None, {"x": -1}]))
            labels.append(label)
            weights.append(chance.choice([1.0] * 9 + [0]))
    return Batch(texts, labels, weights, corrections, trace=lambda index: (f"e{index}", None))


@pytest.mark.parametrize(
    "recipe",
    [
        Recipe(settings={"max_labels": 3}),
        Recipe(settings={"max_labels": 3}, feature_changes={"idf": "smooth"}),
        Recipe("logistic", settings={"max_labels": 3}),
        Recipe("multi-label", settings={"max_labels": 3}),
    ],
)
def test_the_check_refuses_just_what_learning_does(recipe):
    chance, session, learned, reasons = random.Random(0), TrainingSession(recipe.build()), [], set()
    for _ in range(300):
        batch = random_batch(chance, learned)
        before = session.model.labels
        foreseen = session.check(batch)
        assert session.model.labels == before
        refused = apply(session, batch).rejected
        assert foreseen == refused
        reasons.update(each.reason for each in refused)
        dropped = {each.label for _, each in batch.corrections if each.action == "drop_label"}
        origins = {each.origin for each in refused}
        pairs = enumerate(zip(batch.texts, batch.labels, strict=True))
        learned += [
            pair
            for n, pair in pairs
            if f"e{n}" not in origins and pair[1] not in dropped and type(pair[0]) is str
        ]
    assert {"too_many_labels", "label", "weight", "text"} <= reasons


def early(*corrections):
    return Batch(corrections=[(0, each) for each in corrections], unordered=True)


def test_a_chain_of_early_corrections_applies_once_the_example_comes():
    session = TrainingSession(NaiveBayes("words"))
    text = ("good", {"author": "x"})
    apply(
        session, early(Correction("relabel", text, "c", "b"), Correction("relabel", text, "b", "a"))
    )
    session = TrainingSession(load(session.model.to_bytes()))
    assert apply(session, Batch([text], ["a"], caught_up=True)).corrections == 2
    assert (session.model.labels, len(session.waiting)) == ({"c": 1}, 0)


def test_one_that_waits_long_is_reported_once_and_too_many_are_given_up(monkeypatch):
    monkeypatch.setattr(waiting, "REPORT_AFTER_S", 0)
    monkeypatch.setattr(waiting, "MOST", 2)
    session = TrainingSession(NaiveBayes())
    corrections = [Correction("unlearn", f"w{n}", "a", origin=str(n)) for n in range(3)]
    assert [each.origin for each in apply(session, early(*corrections)).rejected] == ["0"]
    for expected in (["1", "2"], []):
        assert [each.origin for each in apply(session, Batch(caught_up=True)).rejected] == expected
    assert len(session.waiting) == 2
