import pickle

import numpy
import pandas
import pytest
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks
from support import made_up

from streamtext.models.algorithms import ALGORITHMS
from streamtext.sklearn import TextClassifier

pytestmark = pytest.mark.compiled_only

TEXTS, LABELS = made_up(400)
SINGLE = [name for name in ALGORITHMS if name != "multi-label"]


def as_words(X):
    """scikit-learn's checks bring numbers. Each becomes words for its column and its range."""
    return [
        " ".join(
            f"c{at}w{width}v{int(v // width) + 500}" for at, v in enumerate(row) for width in (1, 2)
        )
        for row in numpy.nan_to_num(2 * numpy.asarray(X, float))
    ]


class OnNumbers(TextClassifier):
    def fit(self, X, y, sample_weight=None):
        return super().fit(as_words(X), y, sample_weight)

    def partial_fit(self, X, y, classes=None, sample_weight=None):
        return super().partial_fit(as_words(X), y, classes, sample_weight)

    def predict(self, X):
        return super().predict(as_words(X))

    def predict_proba(self, X):
        return super().predict_proba(as_words(X))

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = False, True
        tags.no_validation = True  # of the numbers, which this subclass stands in for
        return tags


NOT_FOR_TEXT = {
    "check_estimator_sparse_array",
    "check_estimator_sparse_matrix",
    "check_estimator_sparse_tag",
    "check_estimators_partial_fit_n_features",
}
# Calibration and online updates see one heavy example otherwise than several light ones.
ONLY_FOR_PLAIN_COUNTS = {"check_sample_weight_equivalence_on_dense_data"}


@pytest.mark.parametrize("algorithm", ["textbook", "naive-bayes", "blend"])
def test_scikit_learns_checks(algorithm):
    results = estimator_checks.check_estimator(OnNumbers(algorithm), on_fail=None, on_skip=None)
    failed = {
        r["check_name"]: str(r["exception"])[:150] for r in results if r["status"] == "failed"
    }
    excused = NOT_FOR_TEXT | (set() if algorithm == "textbook" else ONLY_FOR_PLAIN_COUNTS)
    assert {name: why for name, why in failed.items() if name not in excused} == {}
    assert sum(result["status"] == "passed" for result in results) >= 35


@pytest.mark.filterwarnings("ignore:Can't test estimator")
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_its_checks_for_an_estimator_of_strings(algorithm):
    estimator_checks.check_estimator(TextClassifier(algorithm))


@pytest.mark.parametrize("algorithm", SINGLE)
def test_every_algorithm_learns_sorted_examples_and_pickles(algorithm):
    labels, texts = zip(*sorted(zip(LABELS[:300], TEXTS[:300], strict=True)), strict=True)
    fitted = TextClassifier(algorithm).fit(pandas.DataFrame({"text": texts}), pandas.Series(labels))
    assert fitted.classes_.tolist() == ["negative", "neutral", "positive"]
    assert fitted.score(TEXTS[300:], LABELS[300:]) > 0.6
    shares = fitted.predict_proba(TEXTS)
    assert shares.sum(axis=1) == pytest.approx(1)
    assert (fitted.classes_[shares.argmax(axis=1)] == fitted.predict(TEXTS)).all()
    assert pickle.loads(pickle.dumps(fitted)).predict_proba(TEXTS) == pytest.approx(shares)
    with pytest.raises(NotFittedError):
        clone(fitted).predict(TEXTS)


def test_the_textbook_model_gives_scikit_learns_probabilities():
    weights = numpy.arange(400) % 3
    ours = TextClassifier("textbook", features="words", alpha=numpy.float32(0.5))
    words = CountVectorizer().fit(numpy.array(TEXTS)[weights > 0])
    theirs = MultinomialNB(alpha=0.5).fit(words.transform(TEXTS), LABELS, weights)
    expected = theirs.predict_proba(words.transform(TEXTS))
    assert ours.fit(TEXTS, LABELS, weights).predict_proba(TEXTS) == pytest.approx(expected)


def test_partial_fit_takes_new_classes_and_keeps_their_types():
    model = TextClassifier().partial_fit(["tea"], [3], classes=[3, 7])
    assert model.predict_proba(["tea"]).tolist() == [[1, 0]]
    model.partial_fit(["jam"], [1])
    assert (model.classes_.tolist(), model.predict(["jam", "tea"]).tolist()) == ([1, 3, 7], [1, 3])
    for labels in (["A", "a"], [True, False], [1.0, 2.0], ["1", "1.0"]):
        answers = TextClassifier().fit(["tea", "jam"], labels).predict(["tea", "jam"])
        assert repr(answers.tolist()) == repr(labels)


def test_multi_label_takes_and_gives_a_matrix():
    texts, matrix = ["tea jam", "jam pie", "nothing"] * 30, [[1, 1, 0], [0, 1, 1], [0, 0, 0]] * 30
    model = TextClassifier("multi-label").fit(texts, numpy.array(matrix))
    assert model.predict(texts).tolist() == matrix
    assert (model.predict_proba(texts) > 0.5).tolist() == matrix
    with pytest.raises(ValueError, match="MultiLabelBinarizer"):
        model.fit(texts, ["a"] * 90)


def test_pipelines_and_searches_with_several_jobs():
    pipeline = make_pipeline(FunctionTransformer(numpy.char.upper), TextClassifier())
    grid = {
        "textclassifier__algorithm": ["svm", "blend"],
        "textclassifier__ngrams": numpy.arange(1, 3),
    }
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise").fit(TEXTS, LABELS)
    assert search.best_score_ > 0.6
    scores = [cross_val_score(TextClassifier(), TEXTS, LABELS, n_jobs=jobs) for jobs in (1, 2)]
    assert scores[0].tolist() == scores[1].tolist()
    assert (
        CalibratedClassifierCV(TextClassifier(), cv=2).fit(TEXTS, LABELS).score(TEXTS, LABELS) > 0.7
    )
