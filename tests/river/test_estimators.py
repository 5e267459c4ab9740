import pickle

import pytest
from river import (
    base,
    checks,
    compose,
    ensemble,
    evaluate,
    feature_extraction,
    metrics,
    naive_bayes,
    tree,
)
from sklearn.feature_extraction.text import TfidfVectorizer
from support import made_up

import streamtext
from streamtext import ConfigError, Features
from streamtext import river as ours
from streamtext.river.bags import FeatureNamer

CLASSIFIERS = [ours.NaiveBayes, ours.LogisticRegression, ours.LinearSVM, ours.Blend]
TEXTS, LABELS = made_up(500)
PAIRS = list(zip(TEXTS, LABELS, strict=True))


def accuracy(model, pairs=PAIRS):
    return evaluate.progressive_val_score(pairs, model, metrics.Accuracy()).get()


@pytest.mark.compiled_only
@pytest.mark.parametrize("kind", [*CLASSIFIERS, ours.TextFeatures])
def test_passes_rivers_checks(kind):
    assert not kind()._unit_test_skips()
    checks.check_estimator(kind())


@pytest.mark.compiled_only
def test_multi_label_passes_rivers_checks(monkeypatch):
    # River would download its multi-label data set, so the checks get one of the same shape.
    rows = [
        (dict.fromkeys(text.split(), 1.0) | {"p": 1, "q": 2, "r": 3}, {label: True, "x": False})
        for text, label in PAIRS
    ]
    monkeypatch.setattr(checks, "_yield_datasets", lambda _, scale=1: [rows[: 50 * scale]])
    checks.check_estimator(ours.MultiLabel())


@pytest.mark.parametrize("kind", CLASSIFIERS)
@pytest.mark.compiled_only
def test_learns_texts_and_in_pipelines(kind):
    assert isinstance(kind(), base.Classifier)
    score = accuracy(kind("words"))
    assert score > 0.6
    assert accuracy(kind("words", on="body"), [({"body": x}, y) for x, y in PAIRS]) == score
    assert accuracy(feature_extraction.BagOfWords() | kind("words")) > 0.6


@pytest.mark.compiled_only
def test_works_in_an_ensemble():
    assert accuracy(ensemble.BaggingClassifier(ours.NaiveBayes(adapt=True), 3, seed=0)) > 0.6


def test_the_textbook_form_agrees_with_rivers():
    mine = ours.NaiveBayes("words", smoothing="uniform", calibrate=False).clone()
    theirs = ours.TextFeatures("words") | naive_bayes.MultinomialNB()
    for text, label in PAIRS:
        mine.learn_one(text, label)
        theirs.learn_one(text, label)
    for text in TEXTS[:20]:
        assert mine.predict_proba_one(text) == pytest.approx(theirs.predict_proba_one(text))


def test_multi_label_speaks_in_booleans():
    model = ours.MultiLabel()
    assert model.predict_one("anything") == {}
    for _ in range(30):
        model.learn_one("rain wind", {"wet": True, "cold": True})
        model.learn_one("snow", {"wet": False, "cold": True})
        model.learn_one("sun", {"wet": False, "cold": False})
    assert model.predict_one("snow") == {"wet": False, "cold": True}
    assert model.predict_proba_one("rain wind")["wet"][True] > 0.5


def test_wraps_a_loaded_model():
    model = streamtext.NaiveBayes("bigrams", alpha=0.5)
    model.learn_many(TEXTS, LABELS)
    wrapped = ours.NaiveBayes.wrap(streamtext.load(model.to_bytes()))
    assert wrapped.predict_proba_one(TEXTS[0]) == model.predict_proba_one(TEXTS[0])
    assert wrapped.clone().model.settings == model.settings
    with pytest.raises(ConfigError, match="cannot wrap"):
        ours.Blend.wrap(model)


def test_features_have_their_names_and_values():
    assert ours.TextFeatures("bigrams").transform_one("Go go stop") == {
        "go": 2,
        "stop": 1,
        "go go": 1,
        "go stop": 1,
    }


def test_a_tree_learns_from_the_features():
    pairs = [({"body": x}, y) for x, y in [("good good", "a"), ("good", "b")] * 300]
    model = compose.Pipeline(ours.TextFeatures("words", on="body"), tree.HoeffdingTreeClassifier())
    assert accuracy(model, pairs) > 0.8


def test_tf_idf_agrees_with_scikit_learn_after_pickling():
    features = ours.TextFeatures(Features(idf="smooth", norm=2))
    for text in TEXTS:
        features.learn_one(text)
    oracle = TfidfVectorizer().fit(TEXTS)
    row = oracle.transform(TEXTS[:1]).toarray()[0]
    expected = {name: v for name, v in zip(oracle.get_feature_names_out(), row, strict=True) if v}
    assert pickle.loads(pickle.dumps(features)).transform_one(TEXTS[0]) == pytest.approx(expected)


def test_an_endless_vocabulary_takes_bounded_memory():
    bagger = FeatureNamer(Features(), most_bytes=4000)
    for n in range(1000):
        assert bagger.bag(f"same w{n}") == {"same": 1, f"w{n}": 1}
        assert len(bagger.names) < 400
