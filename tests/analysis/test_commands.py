import json
import sys

import pytest
from click.testing import CliRunner
from support import made_up, run, write_examples

from streamtext.analysis import linguistics
from streamtext.cli import main

TEXTS = ["Lost my bag. Again!", "lost bag, rude crew", "great crew", "great flight, great crew"]
LABELS = ["bad", "bad", "good", "good"]


@pytest.fixture
def file(tmp_path):
    return write_examples(tmp_path / "posts.jsonl", TEXTS, LABELS)


def call(*arguments, status=0):
    environment = {"STREAMTEXT_ENTITY_TEXTS": "0"}
    result = CliRunner().invoke(main, list(map(str, arguments)), env=environment)
    assert result.exit_code == status, result.output or result.exception
    return result


def analysis(*arguments):
    return json.loads(call("analyze", *arguments, "--json").stdout)


def test_the_json_report(file):
    report = analysis(file, "--top", 2, "--words", "Great crew,nothing", "--window", "sentence")
    assert [report[key] for key in ("texts", "sentences", "tokens", "types")] == [4, 5, 14, 8]
    assert report["top_words"][0] == {"text": "crew", "count": 3, "proportion": 3 / 14}
    assert report["top_ngrams"]["2"][0]["text"] == report["terms"][0]["text"] == "great crew"
    assert report["cooccurrences"][0] == {"first": "bag", "second": "lost", "count": 2}
    assert report["dispersion"]["counts"] == {"Great crew": [0, 0, 1, 1], "nothing": [0] * 4}
    assert report["rank_frequency"] == [[1, 3], [2, 3], [3, 2], [4, 2], [5, 1], [8, 1]]
    assert [(part["label"], part["distinctive"][0]["text"]) for part in report["labels"]] == [
        ("bad", "lost"),
        ("good", "great"),
    ]
    assert report["notes"] == []


def test_the_summary(file):
    lines = call("analyze", file).stdout.splitlines()
    assert lines[0] == "4 texts, 5 sentences, 14 tokens"
    assert lines[-1].split() == ["2", "good:", "great,", "flight,", "crew"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", "".join(json.dumps({"text": text}) + "\n" for text in TEXTS)),
        ("a.txt", "\n".join(TEXTS)),
        ("a.csv", "text\n" + "\n".join(f'"{text}"' for text in TEXTS)),
    ],
)
def test_it_needs_no_labels(tmp_path, file, name, content):
    (tmp_path / name).write_text(content)
    assert analysis(tmp_path / name) == analysis(file) | {"labels": []}


def test_a_mistyped_label_field_is_noted(file):
    assert analysis(file, "--label-field", "mood")["notes"] == ["No record has a label in 'mood'."]


def test_bad_records_and_labels_are_reported(tmp_path):
    path = write_examples(tmp_path / "a.jsonl", ["a b", "c", "x" * 2_000_001], ["ok", 0.5, "ok"])
    path.write_text(path.read_text() + "{broken\n")
    result = call("analyze", path, "--json")
    report = json.loads(result.stdout)
    assert (report["texts"], report["tokens"], report["labels"][0]["texts"]) == (2, 3, 1)
    assert "the label is 0.5" in report["notes"][0]
    assert report["notes"][1] == "2 records could not be read."
    assert "a.jsonl:3" in result.stderr and "a.jsonl:4" in result.stderr


def test_the_cap_is_owned_up_to(tmp_path):
    texts = [" ".join(f"w{i}x{j}" for j in range(20)) for i in range(200)]
    path = write_examples(tmp_path / "a.jsonl", texts, [1] * 200)
    assert "Approximate: the memory cap was reached" in call("analyze", path, "--max-mb", 1).stdout
    assert "Approximate" not in call("analyze", path).stdout


def test_text_without_spaces_is_read_in_pairs(tmp_path):
    texts = ["很好吃。", "真好吃", "太难吃了", "难吃"]
    report = analysis(write_examples(tmp_path / "a.jsonl", texts, LABELS[::-1]))
    assert [part["distinctive"][0]["text"] for part in report["labels"]] == ["好吃", "难吃"]
    assert "without spaces" in report["notes"][0]


def test_the_dispersion_of_stems_does_not_stem_them_again(tmp_path):
    path = write_examples(tmp_path / "a.jsonl", ["agreed", "agreed"], [1, 2])
    assert analysis(path, "--stemmer", "english")["dispersion"]["counts"] == {"agre": [1, 1]}


def test_the_terminal_gets_no_escapes(tmp_path):
    hostile = "\x1b]0;owned\x07\x9b2J\u202ebag"
    path = write_examples(tmp_path / "a.jsonl", [hostile, "other"], [hostile, "plain"])
    for command in (["analyze", path, "--words", hostile[-4:]], ["similar", path, "2jbag"]):
        output = call(*command).stdout
        assert "\\x1b]0;owned" in output
        assert output.replace("\n", "").isprintable()


def test_only_the_page_needs_the_extras(file, tmp_path, monkeypatch):
    for name in ("jinja2", "matplotlib", "numpy", "scipy", "spacy", "Stemmer"):
        monkeypatch.setitem(sys.modules, name, None)
    linguistics.pipeline.cache_clear()
    output = call("analyze", file, "--entity-texts", 9).stdout
    assert output.splitlines()[-1].startswith("Named entities are left out: spacy is missing")
    assert "great crew" in call("similar", file, "great").stdout
    assert "[analysis]" in call("analyze", file, "--html", tmp_path / "a.html", status=2).stderr


def test_the_page_never_replaces_the_corpus(file, tmp_path):
    assert "an input" in call("analyze", file, "--html", file, status=2).stderr
    assert "folder" in call("analyze", file, "--html", tmp_path / "no/a.html", status=2).stderr
    assert analysis(file)["texts"] == 4


def test_similar(file):
    found = list(map(json.loads, call("similar", file, "LOST bag", "--json").stdout.splitlines()))
    assert [(match["origin"], match["text"], match["label"]) for match in found] == [
        (f"{file}:2", TEXTS[1], "bad"),
        (f"{file}:1", TEXTS[0], "bad"),
    ]
    assert (
        call("similar", file, "great crew", "--top", 1).stdout == f"1.000  {file}:3  great crew\n"
    )
    assert "no text shares a word" in call("similar", file, "bags").stderr
    assert len(call("similar", file, "bags", "--stemmer", "english").stdout.splitlines()) == 2


@pytest.mark.compiled_only
def test_a_pipe_of_many_batches_gives_what_the_library_does(tmp_path):
    from streamtext.analysis import TfIdf

    texts, labels = made_up(12_000)
    path = write_examples(tmp_path / "a.jsonl", texts, labels)
    weights = TfIdf()
    weights.add_many(texts)
    lines = run("similar", "-", "c1x3 w9", "--json", input=path.read_text()).stdout.splitlines()
    assert [(match["origin"], match["similarity"]) for match in map(json.loads, lines)] == [
        (f"stdin:{place + 1}", score) for place, score, _ in weights.nearest("c1x3 w9", texts)
    ]
    piped = run("analyze", "-", "--json", "--entity-texts", 0, input=path.read_text()).stdout
    assert json.loads(piped) == analysis(path)
