import pandas
import pytest
from river import feature_extraction
from support import made_up

from streamtext.river import LogisticRegression, NaiveBayes

pytestmark = pytest.mark.compiled_only

TEXTS, LABELS = made_up(200)
INDEX = range(1000, 1200)


@pytest.mark.parametrize("on", [None, "body"])
def test_a_mini_batch_is_its_examples_one_by_one(on):
    X = pandas.DataFrame({"body": TEXTS, "n": 1}, INDEX) if on else pandas.Series(TEXTS, INDEX)
    weights = [n % 3 for n in range(200)]
    many, one = LogisticRegression(on=on), LogisticRegression()
    many.learn_many(X, pandas.Series(LABELS, INDEX), pandas.Series(weights, INDEX))
    for example in zip(TEXTS, LABELS, weights, strict=True):
        one.learn_one(*example)
    assert many.predict_many(X).to_dict() == dict(
        zip(INDEX, map(one.predict_one, TEXTS), strict=True)
    )
    assert many.predict_proba_many(X).loc[1007].to_dict() == one.predict_proba_one(TEXTS[7])


def test_a_pipeline_passes_sparse_frames():
    pipeline = feature_extraction.BagOfWords() | NaiveBayes()
    pipeline.learn_many(pandas.Series(TEXTS), pandas.Series(LABELS))
    expected = NaiveBayes("words")
    expected.learn_many(TEXTS, LABELS)
    assert pipeline[-1].model.counts() == expected.model.counts()
    assert pipeline.predict_many(pandas.Series(TEXTS)).tolist() == list(
        map(pipeline.predict_one, TEXTS)
    )
