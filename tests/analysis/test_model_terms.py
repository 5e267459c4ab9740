import pytest
from support import made_up

from streamtext import Features, NaiveBayes, load
from streamtext.analysis import TfIdf, key_terms
from streamtext.models.algorithms import ALGORITHMS
from streamtext.models.recipe import Recipe

TEXTS, LABELS = made_up(200)
TEXTS = [f"the {text}" for text in [*TEXTS[:-1], "volcano!"]]
QUERY = "The, the volcano! c0x1 unheard"


def restored(model):
    model.learn_many(TEXTS, LABELS)
    return load(model.to_bytes())


@pytest.mark.parametrize(
    ("features", "weighting"),
    [
        ("social", {}),
        (Features(min_df=2), {}),
        (Features(idf="log2", tf="goml", norm=1), {"idf": "log2", "tf": "goml", "norm": 1}),
    ],
)
def test_they_are_exact_where_the_model_counts_texts(features, weighting):
    dictionary = TfIdf(**weighting)
    dictionary.add_many(TEXTS)
    model = restored(NaiveBayes(features))
    before = model.to_bytes()
    assert dict(key_terms(model, QUERY)) == pytest.approx(dictionary.vector(QUERY))
    assert model.to_bytes() == before


@pytest.mark.parametrize("features", ["social", "words"])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_model_ranks_rare_words_first(algorithm, features):
    model = restored(Recipe(algorithm, features).build())
    terms = [word for word, _ in key_terms(model, QUERY, tf="binary")]
    assert terms == ["volcano", "c0x1", "the"]
    assert len(key_terms(model, QUERY, 2)) == 2


def test_nothing_known_gives_nothing():
    assert key_terms(NaiveBayes(), QUERY) == key_terms(restored(NaiveBayes()), "") == []


def test_an_adaptive_model():
    adaptive = restored(Recipe(settings={"adapt": True}).build())
    assert key_terms(adaptive, QUERY) == key_terms(restored(NaiveBayes()), QUERY) != []
