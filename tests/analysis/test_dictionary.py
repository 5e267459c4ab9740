import json
import math
import random
from collections import Counter

import numpy
import pytest
from support import corpus, made_up

from streamtext import ConfigError, Features, NaiveBayes, SnapshotError
from streamtext.analysis import Dictionary, NearestCentroid, TfIdf, cosine
from streamtext.text.scanner import Scanner

COOKING = ["do you know to cook", "do know to go to market"]
words = Scanner(Features(), 10**6).words


def filled(dictionary, texts):
    dictionary.add_many(texts)
    return dictionary


@pytest.fixture(params=["made up", pytest.param("real", marks=pytest.mark.compiled_only)])
def examples(request):
    return made_up(150) if request.param == "made up" else corpus("airline_tweets", 3000)


def test_cosine_of_the_worked_examples():
    assert cosine((3, 1), (4, 1)) == pytest.approx(0.997054, abs=1e-6)
    assert cosine({"a": 3, "b": 1}, {"b": 4, "a": 1}) == pytest.approx(0.536875, abs=1e-6)
    assert cosine({}, {"a": 1}) == cosine((0, 0), (1, 1)) == 0
    with pytest.raises(ValueError, match="2 values"):
        cosine((1, 2), (1, 2, 3))


def test_gensims_weighting_of_the_worked_example():
    weights = filled(TfIdf(idf="log2"), COOKING)
    for text, expected in zip(COOKING, (("you", "cook"), ("go", "market")), strict=True):
        assert weights.vector(text) == pytest.approx(dict.fromkeys(expected, 0.707107), abs=1e-6)


@pytest.mark.parametrize(
    ("tf", "to", "go"),
    [("binary", 1, 1), ("raw", 2, 1), ("length", 2 / 6, 1 / 6), ("goml", 1, 0.75)],
)
@pytest.mark.parametrize(
    ("idf", "common", "rare"),
    [
        ("log2+1", 1, 2),
        ("smooth", 1, math.log(3 / 2) + 1),
        ("goml", math.log(2) - math.log(3), 0),
        (None, 1, 1),
    ],
)
def test_each_weighting(tf, to, go, idf, common, rare):
    vector = filled(TfIdf(tf=tf, idf=idf, norm=None), COOKING).vector(COOKING[1])
    assert (vector["to"], vector.get("go", 0)) == pytest.approx((to * common, go * rare))


@pytest.mark.parametrize("norm", [1, 2, 3.5, math.inf])
def test_any_norm(norm):
    vector = filled(TfIdf(norm=norm), COOKING).vector(COOKING[1])
    assert numpy.linalg.norm(list(vector.values()), norm) == pytest.approx(1)


def test_ids_frequencies_and_bags():
    dictionary = filled(Dictionary(), COOKING)
    assert list(dictionary) == ["do", "you", "know", "to", "cook", "go", "market"]
    assert (dictionary["to"], dictionary.word(3), dictionary.documents) == (3, "to", 2)
    assert [dictionary.frequency(word) for word in ("to", "go", "unseen")] == [2, 1, 0]
    assert dictionary.bag_of_words("To go to Rome") == {3: 2, 5: 1}
    assert dictionary.bag_of_words("To go to Rome", binary=True) == {3: 1, 5: 1}
    assert "rome" not in dictionary
    with pytest.raises(KeyError):
        dictionary["rome"]
    with pytest.raises(TypeError, match="not one str"):
        dictionary.add_many("one text")


def test_the_matrix_agrees_with_scikit_learn(examples):
    from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

    texts = [*examples[0], ""]
    for ours, theirs in ((TfIdf(), TfidfVectorizer), (Dictionary(), CountVectorizer)):
        vectorizer = theirs(analyzer=words)
        expected = vectorizer.fit_transform(texts)
        matrix = filled(ours, texts).matrix(iter(texts))
        order = [ours[word] for word in vectorizer.get_feature_names_out()]
        assert matrix.shape == expected.shape
        assert abs(matrix[:, order] - expected).max() < 1e-12


@pytest.mark.compiled_only
def test_it_agrees_with_gensim(examples):
    from gensim import corpora, models

    texts = examples[0]
    theirs = corpora.Dictionary(map(words, texts))
    model = models.TfidfModel(dictionary=theirs)
    ours = filled(TfIdf(idf="log2"), texts)
    assert {word: ours.frequency(word) for word in ours} == {
        theirs[i]: count for i, count in theirs.dfs.items()
    }
    for text in texts:
        bag = theirs.doc2bow(words(text))
        assert ours.bag_of_words(text) == {ours[theirs[i]]: count for i, count in bag}
        assert ours.vector(text) == pytest.approx({theirs[i]: value for i, value in model[bag]})


def test_empty_matrices():
    assert TfIdf().matrix([]).shape == (0, 0)
    assert filled(TfIdf(), COOKING).matrix(["", "unseen"]).toarray().tolist() == [[0] * 7] * 2


def test_vectors_are_input_for_a_model():
    texts, labels = made_up(200)
    weights, model = filled(TfIdf(), texts), NaiveBayes("words")
    model.learn_many(map(weights.vector, texts), labels)
    assert model.predict_one(weights.vector("c1x1 c1x2 c1x3")) == "negative"


def test_save_load_and_go_on_equals_never_stopping(tmp_path):
    texts = [*made_up(60)[0], "很好吃 supercalifragilistic 😍"] * 2
    features = Features.preset("social", stop_words=["w1"], stemmer="snowball:english")
    whole = filled(TfIdf(features, idf="log2+1", norm=math.inf), texts)
    filled(TfIdf(features, idf="log2+1", norm=math.inf), texts[:70]).save(tmp_path / "d.json")
    loaded = filled(TfIdf.load(tmp_path / "d.json"), texts[70:])
    assert list(loaded) == list(whole)
    assert [loaded.vector(text) for text in texts] == [whole.vector(text) for text in texts]
    assert [path.name for path in tmp_path.iterdir()] == ["d.json"]


def test_a_custom_tokenizer_must_be_passed_again(tmp_path):
    filled(Dictionary(Features(tokenizer=str.split)), ["A-b c"]).save(tmp_path / "d.json")
    with pytest.raises(ConfigError, match="pass it again"):
        Dictionary.load(tmp_path / "d.json")
    assert Dictionary.load(tmp_path / "d.json", tokenizer=str.split).bag_of_words("A-b") == {0: 1}


@pytest.mark.parametrize(
    "change",
    [
        {"format": "streamtext"},
        {"version": 2},
        {"documents": 1},
        {"frequencies": [1]},
        {"vocabulary": [1] * 7},
        {"vocabulary": ["do", "you", "know", "to", "cook", "go", "go"]},
        {"features": {"unknown": 1}},
    ],
)
def test_a_damaged_file_is_refused(tmp_path, change):
    path = tmp_path / "d.json"
    filled(Dictionary(), COOKING).save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(SnapshotError, match=r"d\.json"):
        Dictionary.load(path)


def test_nearest_agrees_with_the_matrix(examples):
    texts = examples[0]
    weights = filled(TfIdf(), texts)
    scores = (weights.matrix(texts) @ weights.matrix([texts[5]]).T).toarray().ravel()
    found = weights.nearest(texts[5], iter(texts), 5)
    assert [score for _, score, _ in found] == pytest.approx(sorted(scores, reverse=True)[:5])
    for place, score, text in found:
        assert text == texts[place]
        assert weights.similarity(text, texts[5]) == pytest.approx(score)
    assert weights.nearest("neverseen", texts) == []


def test_centroids_agree_with_scikit_learn(examples):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics.pairwise import cosine_similarity

    texts, labels = examples
    vectorizer = TfidfVectorizer(analyzer=words)
    rows, names = vectorizer.fit_transform(texts[50:]), list(dict.fromkeys(labels[50:]))
    means = [rows[numpy.array(labels[50:]) == name].mean(axis=0).A1 for name in names]
    expected = cosine_similarity(vectorizer.transform(texts[:50]), numpy.array(means))
    model = NearestCentroid()
    model.learn_many(texts[50:], labels[50:])
    for text, row in zip(texts, expected, strict=False):
        assert model.similarities(text) == pytest.approx(dict(zip(names, row, strict=True)))
    assert model.predict_many(texts[:50]) == [names[i] for i in expected.argmax(axis=1)]


def test_centroids_from_a_cold_start():
    model = NearestCentroid()
    assert (model.predict_one("hi"), model.similarities("hi")) == (None, {})
    for text, label in (("good film", 1), ("bad film", "Neg"), ("awful", "neg ")):
        model.learn_one(text, label)
    assert model.predict_many(["good", "awful", "unseen"]) == [1, "Neg", "Neg"]


def test_the_cap_holds_and_frequent_words_survive():
    chance = random.Random(0)
    model = NearestCentroid(TfIdf(max_bytes=10**6))
    for i in range(300):
        noise = " ".join(f"x{chance.getrandbits(40):x}" for _ in range(100))
        model.learn_one(f"{('good', 'bad')[i % 2]} {noise}", i % 2)
        assert model.dictionary.space.vocabulary.bytes_used() <= 10**6
    assert model.dictionary.prunings > 0
    assert model.dictionary.frequency("good") == 150
    assert model.predict_many(["good", "bad"]) == [0, 1]
    # A centroid's cosines with the single words are its coordinates, so it has length 1.
    squares = Counter()
    for word in model.dictionary:
        squares.update({label: value**2 for label, value in model.similarities(word).items()})
    assert squares == pytest.approx({0: 1, 1: 1})
