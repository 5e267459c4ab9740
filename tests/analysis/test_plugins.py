from importlib.util import find_spec

import pytest
from support import lacking, made_up

from streamtext import BadRecord, ConfigError, Features, NaiveBayes, load
from streamtext.analysis import Entities, Survey, linguistics
from streamtext.analysis.stemming import snowball


@pytest.fixture
def english():
    if not find_spec("en_core_web_sm"):
        lacking("spaCy's en_core_web_sm is not installed")


@pytest.mark.parametrize(
    ("language", "text"),
    [("english", "running flies generously cancelled"), ("German", "häuser katzen laufen")],
)
def test_snowball_agrees_with_nltk(language, text):
    from nltk.stem import SnowballStemmer

    expected = map(SnowballStemmer(language.lower()).stem, text.split())
    assert list(map(snowball(language), text.split())) == list(expected)


@pytest.mark.parametrize("language", ["klingon", "", "中文"])
def test_an_unknown_language_lists_the_known(language):
    with pytest.raises(ConfigError, match="english"):
        snowball(language)


@pytest.mark.compiled_only
def test_spacy_features_survive_a_snapshot(english):
    model = NaiveBayes(Features(tokenizer="spacy:en_core_web_sm:lemma,pos,entities"))
    model.learn_many(["The mice were flying to New York.", "odd \ud800"], ["trip", "other"])
    model = load(model.to_bytes())
    assert {"mouse", "fly", "pos=VERB", "entity=GPE", "GPE=new_york"} <= model.counts().keys()
    assert model.predict_one("A mouse flew") == "trip"
    with pytest.raises(BadRecord, match="100,000 characters"):
        model.predict_one("a " * 60_000)


@pytest.mark.compiled_only
def test_a_pipelines_words_do_not_pile_up(english, monkeypatch):
    monkeypatch.setattr(linguistics, "_NEW_STRINGS", 50)
    tokens = linguistics.tokenizer("en_core_web_sm")
    start = len(linguistics.pipeline("en_core_web_sm", frozenset()).vocab.strings)
    assert len(tokens(" ".join(f"zq{i}x" for i in range(200)))) == 200
    assert tokens("Two words") == ["two", "words"]
    assert len(linguistics.pipeline("en_core_web_sm", frozenset()).vocab.strings) < start + 50


@pytest.mark.compiled_only
@pytest.mark.parametrize("argument", ["this:lemma", "/tmp:lemma", "en_core_web_sm:rhymes"])
def test_only_an_installed_pipeline_is_loaded(argument):
    with pytest.raises(ConfigError, match="spaCy"):
        linguistics.tokenizer(argument)


@pytest.mark.compiled_only
def test_entities_overall_and_by_label(english):
    examples = [("We flew to Paris on Monday.", "Trip")] * 3 + [("Barack Obama spoke.", "news")]
    report = Survey().run(examples)
    paris = {"text": "Paris", "kind": "place", "count": 3}
    assert report["entities"] == [paris, {"text": "Barack Obama", "kind": "person", "count": 1}]
    assert report["labels"][0]["entities"] == [paris]
    assert report["notes"] == ["Named entities are from all 4 texts."]


@pytest.mark.compiled_only
def test_entities_come_from_a_bounded_sample_of_the_whole_stream(english):
    entities = Entities(40)
    for i in range(2000):
        entities.add("We flew to Paris." if i < 1000 else "We flew to London.")
    found = entities.find()[None]
    assert sum(entity.frequency for entity in found) == 40
    assert min(entity.frequency for entity in found) > 10
    assert entities.extent == "a random 40 of the 2,000 texts"
    entities = Entities(40)
    for _ in range(50):
        entities.add("word " * 500)
    assert entities.extent == "the first 1,000 characters of a random 10 of the 50 texts"


@pytest.mark.compiled_only
def test_a_missing_pipeline_is_one_note():
    report = Survey(pipeline="xx_absent").run(zip(*made_up(5), strict=True))
    (note,) = report["notes"]
    assert note.startswith("Named entities are left out: spaCy's pipeline 'xx_absent' is missing")
    assert report["entities"] is None
