import json

import pytest
from support import corpus, corpus_path, run

from streamtext import ConfigError, SnapshotError, load
from streamtext.goml import from_goml
from streamtext.text.tokenize.goml import tokenizer

CLASSES = {0: "hate los angeles mother not nice lady", 1: "love the city"}
SAVED = {
    "words": {
        word: {"Count": [1 - c, c], "Seen": 1} for c in CLASSES for word in CLASSES[c].split()
    },
    "count": [2, 1],
    "probabilities": [2 / 3, 1 / 3],
    "document_count": 3,
    "vocabulary_size": 10,
}


def saved(**changes):
    return json.dumps(SAVED | changes).encode()


@pytest.fixture
def reference():
    """A model that goml saved, and its answers, which are kept beside the corpora."""
    folder = corpus_path("tweeteval_sentiment").parent.parent / "goml"
    if not folder.is_dir():
        pytest.skip("there is no goml folder beside STREAMTEXT_CORPORA")
    return folder


def test_the_answers_in_gomls_readme():
    model = load(from_goml(saved()).to_bytes())
    assert model.predict_proba_one("My mother is in Los Angeles")[0] == pytest.approx(16 / 17)
    assert model.predict_proba_one("love the CiTy")[1] == pytest.approx(0.8)
    assert model.predict_one("love " * 5000) == 1


def test_a_tie_goes_to_the_lowest_class():
    assert from_goml(saved(count=[1, 1])).predict_one("love hate") == 0


def test_an_imported_model_answers_as_goml_did(reference):
    model = from_goml(reference / "model.json")
    rows = [json.loads(line) for line in (reference / "predictions.jsonl").read_text().splitlines()]
    answers = model.answer_many([row["text"] for row in rows])
    assert len(rows) == 500
    assert [answer.label for answer in answers] == [row["class"] for row in rows]
    wanted = pytest.approx([row["probability"] for row in rows], abs=1e-9, rel=0)
    assert [answer.probability for answer in answers] == wanted


def test_learning_counts_as_goml_does(reference):
    names = ["negative", "neutral", "positive"]
    imported = from_goml(reference / "model.json", labels=names)
    learned = from_goml(saved(words=None, count=[0, 0, 0]))
    learned.learn_many(*corpus("tweeteval_sentiment", 3000))
    assert (learned.counts(), learned.labels) == (imported.counts(), imported.labels)


def test_the_other_scoring_has_the_same_counts():
    theirs, ours = from_goml(saved()), from_goml(saved(), scoring="streamtext")
    assert ours.counts() == theirs.counts()
    assert ours.predict_one("love the city") == 1
    assert ours.predict_proba_one("love") != theirs.predict_proba_one("love")


def test_a_class_without_examples_keeps_its_name():
    words = {"abc": {"Count": [1, 0, 0]}}
    model = from_goml(saved(words=words, count=[1, 0, 1]), labels="xyz")
    assert model.predict_proba_one("abc") == pytest.approx({"x": 2 / 3, "z": 1 / 3})


@pytest.mark.parametrize(
    ("sanitizer", "tokens"),
    [
        ("OnlyWordsAndNumbers", ["dont", "éa", "b2b", "isσ", "好"]),
        ("OnlyWords", ["dont", "éa", "isσ", "好"]),
        ("OnlyLetters", ["dontéabbisσ好"]),
        ("OnlyAsciiWordsAndNumbers", ["dont", "b2b"]),
        ("OnlyAsciiWords", ["dont"]),
        ("OnlyAsciiLetters", ["dontabbs"]),
    ],
)
def test_sanitizers(sanitizer, tokens):
    assert tokenizer(sanitizer)("Don't  Éa B2B İ\nSΣ 好 ½😍") == tokens


@pytest.mark.parametrize(
    ("source", "options", "error", "message"),
    [
        (b"{", {}, SnapshotError, "not valid JSON"),
        (b"[0.1, 2]", {}, SnapshotError, "not goml's"),
        (saved(count=[1, -1]), {}, SnapshotError, "damaged"),
        (saved(count=[1]), {}, SnapshotError, "damaged"),
        (saved(count=None), {}, SnapshotError, "damaged"),
        (saved(tokenizer={"SplitOn": ","}), {}, SnapshotError, "splits"),
        (saved(), {"labels": ["a", "A"]}, ConfigError, "2 different labels"),
        (saved(words={"b2b": {"Count": [1, 0]}}), {"sanitizer": "OnlyWords"}, ConfigError, "make"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_imported_names_the_cause(source, options, error, message):
    with pytest.raises(error, match=message):
        from_goml(source, **options)


@pytest.mark.compiled_only
def test_import_then_learn_gomls_datapoints(tmp_path):
    (source := tmp_path / "goml.json").write_bytes(saved())
    model = ["--model", tmp_path / "model.json"]
    run("import-goml", source, *model, "--labels", "bad,good")
    run("learn", "-", *model, "--label-map", "0=bad,1=good", input='{"x": "Love it!", "y": 1}')
    assert load(model[1]).counts()["love"] == {"good": 2}
    assert "exists" in run("import-goml", source, *model, status=2).stderr
