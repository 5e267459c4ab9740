import pandas
import pytest
from river import evaluate, feature_extraction, metrics, multiclass
from support import made_up

from streamtext.river import LinearSVM, LogisticRegression, NaiveBayes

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


def test_one_against_one_and_a_kernel():
    def accuracy(model, stream):
        return evaluate.progressive_val_score(stream, model, metrics.Accuracy()).get()

    assert (
        accuracy(multiclass.OneVsOneClassifier(LinearSVM()), zip(TEXTS, LABELS, strict=True)) > 0.6
    )
    # No line parts the middle of a range from its two ends.
    points = [({"x": x}, abs(x) < 1) for x in (n * 0.618 % 4 - 2 for n in range(400))]
    assert accuracy(LinearSVM(), points) < 0.7
    assert accuracy(feature_extraction.RBFSampler(seed=0) | LinearSVM(), points) > 0.85
