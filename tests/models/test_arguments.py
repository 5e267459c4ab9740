"""What data scientists pass means what it evidently means, or is refused."""

import copy
import json
import pickle
import random

import numpy
import pandas
import pytest
from support import made_up

from streamtext import Adaptive, BadRecord, Engine, MultiLabel, NaiveBayes, evaluate
from streamtext.models.algorithms import ALGORITHMS
from streamtext.models.recipe import Recipe

TEXTS, LABELS = made_up(60)
FRAME = pandas.DataFrame({"text": TEXTS, "label": LABELS})


@pytest.mark.parametrize("column", [lambda name: FRAME[[name]], lambda name: FRAME[[name]].values])
async def test_a_table_with_one_column_is_that_column(column):
    model, plain = NaiveBayes(), NaiveBayes()
    model.learn_many(column("text"), column("label"))
    plain.learn_many(TEXTS, LABELS)
    assert model.counts() == plain.counts()
    assert model.predict_many(column("text")) == plain.predict_many(TEXTS)
    assert len(await Engine(model).predict_many(column("text"))) == 60
    assert evaluate(NaiveBayes(), column("text"), column("label"))["examples"] == 60


@pytest.mark.parametrize(
    ("texts", "cause"),
    [(FRAME, "shape"), (dict.fromkeys(TEXTS), "dict"), (set(TEXTS), "order")],
    ids=["frame", "dict", "set"],
)
def test_other_containers_are_refused(texts, cause):
    with pytest.raises(TypeError, match=cause):
        NaiveBayes().learn_many(texts, LABELS)


@pytest.mark.parametrize("rows", [[[0, 1], [1, 0]], [[0, 1, 1], [1, 0, 0]]])
@pytest.mark.parametrize("form", [list, numpy.array, pandas.DataFrame])
def test_a_matrix_of_zeros_and_ones_is_not_taken_for_labels(rows, form):
    model = MultiLabel()
    with pytest.raises(TypeError, match="matrix"):
        model.learn_many(["a", "b"], form(rows))
    with pytest.raises(BadRecord, match="0s and 1s"):
        model.learn_one("a", [0, 1, 0])
    assert not model.examples


@pytest.mark.parametrize("record", [{"text": "w1 c0x1"}, {"id": 7, "body": "w1"}])
def test_a_record_is_not_taken_for_feature_values(record):
    model = NaiveBayes()
    model.learn_many(TEXTS, LABELS)
    with pytest.raises(BadRecord, match="pass the text itself"):
        model.answer(record)


@pytest.mark.parametrize("method", [{"folds": 5}, {"hold_out": 0.4}])
@pytest.mark.parametrize("wrap", [lambda model: model, Adaptive])
def test_folds_and_hold_outs_start_from_an_empty_model(method, wrap):
    chance = random.Random(0)
    texts = [f"word{n} other{n}" for n in range(300)]
    labels = [chance.choice("ab") for _ in texts]
    model = wrap(NaiveBayes())
    model.learn_many(texts, labels)
    assert evaluate(model, texts, labels, **method)["accuracy"] < 0.65
    assert "flatter" in evaluate(model, texts, labels)["notes"][0]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_model_is_unsure_until_it_has_two_labels(algorithm):
    model = Recipe(algorithm).build()
    assert model.answer("good").unsure
    model.learn_one("bad", "negative")
    assert model.answer("good").unsure
    assert model.answer_many(["bad"], min_confidence=0.5)[0].as_dict()["unsure"]
    model.learn_one("good", "positive")
    assert not model.answer("good").unsure


def test_results_pickle_copy_and_turn_into_json():
    model = NaiveBayes()
    outcomes = model.test_then_learn(TEXTS, LABELS)
    answer = model.answer(TEXTS[0], explain=True, min_confidence=1)
    assert (
        pickle.loads(pickle.dumps(answer)) == copy.copy(answer) == copy.deepcopy(answer) == answer
    )
    assert json.loads(json.dumps(dict(answer))) == answer.as_dict()
    assert pickle.loads(pickle.dumps(outcomes)).choices == outcomes.choices
