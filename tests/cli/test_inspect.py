"""`inspect` and `export`."""

import asyncio
import json
from collections import Counter

import pytest
from commands import call, examples, write

from streamtext import Engine, NaiveBayes, load
from streamtext.jobs.summary import digest
from streamtext.models.algorithms import ALGORITHMS

ROWS = examples(300)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.jsonl", ROWS)
    return tmp_path


def inspected(*options):
    return json.loads(call("inspect", "m", "--json", *options).stdout)


def model_of(rows):
    model = NaiveBayes()
    model.learn_many(*zip(*rows, strict=True))
    return model


def test_it_shows_what_was_learned_and_from_where():
    call("learn", "a.jsonl", "--model", "m", "--features", "words", "--stop-words", "english")
    found = inspected("--top", 3)
    assert found["examples"] == 300
    assert found["labels"] == Counter(label for _, label in ROWS)
    assert found["features"] == len({word for text, _ in ROWS for word in text.split()})
    assert (found["exact"], found["metrics"]) == (True, None)
    assert list(found["positions"].values()) == [{"name": "a.jsonl", "ranges": [[0, 300]]}]
    assert [each["feature"][:2] for each in found["telling_features"]["negative"]] == ["c1"] * 3
    text = call("inspect", "m").stdout
    assert "words, with stop_words=(" in text
    assert "(a.jsonl): 0 to 299" in text


def test_it_shows_an_engines_metrics_and_why_counts_are_not_exact():
    async def stream():
        async with Engine(NaiveBayes(half_life=100), snapshot="m") as engine:
            for row in ROWS:
                await engine.learn(*row)
            return engine.metrics.accuracy

    accuracy = asyncio.run(stream())
    found = inspected()
    assert found["metrics"]["lifetime"]["accuracy"] == accuracy
    assert (found["exact"], found["inexact"]) == (False, ["decayed"])
    text = call("inspect", "m").stdout
    assert f"accuracy {accuracy:.1%}" in text
    assert "not exact: decayed" in text


def test_an_empty_model_and_labels_of_any_kind_are_shown_inertly():
    NaiveBayes().save("m")
    assert "examples   0" in call("inspect", "m", "--digest").stdout
    model_of([("a", 1), ("b", True), ("c", "\x1b]0;title\x07\nred")]).save("m")
    assert list(inspected()["labels"]) == ["1", "true", "\x1b]0;title\x07\nred"]
    assert r"\x1b]0;title\x07\nred" in call("inspect", "m").stdout


def test_the_digest_depends_on_the_counts_alone():
    same = digest(model_of(ROWS))
    assert digest(model_of([(text, label.upper()) for text, label in ROWS[::-1]])) == same
    corrected = model_of([("a stray text", "other"), *ROWS])
    corrected.unlearn("a stray text", "other")
    assert digest(corrected) == same
    (x, a), (y, b) = ROWS[0], next(row for row in ROWS if row[1] != ROWS[0][1])
    swapped = [row for row in ROWS if row[0] not in (x, y)] + [(x, b), (y, a)]
    others = [swapped, ROWS[1:], ROWS * 2, [*ROWS, ("", a)]]
    assert len({same, *(digest(model_of(rows)) for rows in others)}) == 5


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_an_export_answers_the_same(folder, algorithm):
    call("learn", "a.jsonl", "--model", "m", "--algorithm", algorithm)
    call("export", "m", "out")
    assert call("export", "m", "-").stdout_bytes == (folder / "out").read_bytes()
    assert (folder / "out").read_bytes() == load("m").to_bytes(sample=False)
    texts = [text for text, _ in examples(20, seed=1)]
    assert load("out").predict_proba_many(texts) == load("m").predict_proba_many(texts)
    assert "examples   300" in call("inspect", "out").stdout


def test_an_export_holds_no_example_and_replaces_nothing_unasked(folder):
    model_of(ROWS).save("m")
    model_of(ROWS[:5]).save("out")
    assert "--overwrite" in call("export", "m", "out", status=2).stderr
    assert "itself" in call("export", "m", "./m", "--overwrite", status=2).stderr
    call("export", "m", "out", "--overwrite")
    assert json.loads((folder / "m").read_text())["sample"]["examples"]["features"]
    assert not json.loads((folder / "out").read_text())["sample"]["examples"]["features"]
    assert not (folder / "out.1").exists()
