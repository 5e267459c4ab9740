import json

import pytest
from commands import assert_holds, call, examples, write

from streamtext import NaiveBayes, load

ROWS = examples(800)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for shard, name in enumerate("abcd"):
        write(tmp_path / f"{name}.jsonl", ROWS[shard::4])
    return tmp_path


def shard(name, *options):
    call("learn", f"{name}.jsonl", "--model", name, *options)
    return name


def digest(path):
    return json.loads(call("inspect", path, "--json", "--digest").stdout)["digest"]


def test_four_shards_merged_have_exactly_the_counts_of_one_pass(folder):
    result = call("merge", *map(shard, "abcd"), "--model", "m")
    assert result.stderr == ""
    assert_holds("m", ROWS)
    call("learn", write(folder / "all.jsonl", ROWS), "--model", "one")
    assert digest("m") == digest("one")
    text = ROWS[0][0]
    assert load("m").predict_proba_one(text) == pytest.approx(load("one").predict_proba_one(text))
    assert "nothing new" in call("learn", "a.jsonl", "d.jsonl", "--model", "m").stdout


def test_overlapping_positions_are_refused(folder):
    (folder / "crlf.jsonl").write_bytes((folder / "a.jsonl").read_bytes().replace(b"\n", b"\r\n"))
    call("learn", "b.jsonl", "crlf.jsonl", "--model", "both")
    assert "overlap" in call("merge", shard("a"), "both", "--model", "m", status=2).stderr
    assert not (folder / "m").exists()


def test_one_model_is_not_added_to_its_copy_even_without_positions(folder):
    model = NaiveBayes()
    model.learn_one("good", "positive")
    model.save("x")
    (folder / "y").write_bytes((folder / "x").read_bytes())
    assert "the same as x" in call("merge", "x", "y", "--model", "m", status=2).stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--features", "words"], "ngrams"),
        (["--alpha", 2], "alpha"),
        (["--algorithm", "logistic"], "only the naive Bayes"),
    ],
)
def test_different_settings_are_refused(options, cause):
    assert cause in call("merge", shard("a"), shard("b", *options), "--model", "m", status=2).stderr


def test_it_says_when_the_sum_is_not_exact():
    shards = [shard(name, "--half-life", 50) for name in "ab"]
    assert "decayed, so merging is not exact" in call("merge", *shards, "--model", "m").stderr


def test_an_existing_target_is_added_to_or_replaced_only_when_asked():
    a, b, c = map(shard, "abc")
    assert "--overwrite" in call("merge", a, b, "--model", c, status=2).stderr
    assert_holds(c, ROWS[2::4])
    call("merge", a, "./c", "--model", c)
    assert_holds(c, ROWS[::2])
    call("merge", a, b, "--model", c, "--overwrite")
    assert_holds(c, ROWS[::4] + ROWS[1::4])
    assert_holds("c.1", ROWS[::2])
