import json
import re
import signal
import subprocess
import urllib.request
from collections import Counter

import pytest
from commands import call, examples, write
from support import COMMAND

from streamtext import NaiveBayes
from streamtext.cli.terminal import fitted
from streamtext.jobs.demo import SAMPLE

ROW = re.compile(r"^ *([0-9,]+)  [█░]+ +([0-9]+)%  ([✓✗]) (\S+) +[0-9]+%  (.*)$", re.MULTILINE)
POSTS = [json.loads(line) for line in SAMPLE.read_text("utf-8").splitlines()]


def test_the_sample_is_varied_balanced_and_marked():
    assert len({post["text"] for post in POSTS}) == len(POSTS) >= 520
    assert min(Counter(post["label"] for post in POSTS).values()) > len(POSTS) / 4
    assert {post["labelled_by"] for post in POSTS} == {"model"}


def test_it_shows_the_engines_own_answers_and_accuracy_rising(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    output = call("demo").stdout
    outcomes = NaiveBayes().test_then_learn(
        *zip(*[(p["text"], p["label"]) for p in POSTS], strict=True)
    )
    hits = [a == b for a, b in zip(outcomes.truths, outcomes.choices, strict=True)]
    rows = ROW.findall(output)
    for count, accuracy, mark, answer, text in rows:
        at = int(count) - 1
        assert f"{accuracy}%" == f"{sum(hits[: at + 1]) / (at + 1):.0%}"
        assert (mark == "✓", answer) == (hits[at], outcomes.labels[outcomes.choices[at]])
        assert POSTS[at]["text"].startswith(text.removesuffix("…"))
    assert int(rows[-1][1]) > int(rows[3][1]) + 20
    assert "model-labelled" in output
    assert f"Learned {len(POSTS)} examples" in output
    assert not list(tmp_path.iterdir())


def test_a_files_text_and_labels_stay_inert(tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    nasty = "\x1b]0;title\x07\x9b2J\r\n\u202e\ud800"
    rows = [(f"{nasty}{text}", f"\x1b[2J{label}") for text, label in examples(60)]
    output = call("demo", write(tmp_path / "a.jsonl", [*rows, "{oops"])).stdout
    assert r"\x1b]0;title\x07\x9b2J \u202e\ud800" in output
    assert output.replace("\n", "").isprintable()
    assert "Learned 60 examples with 3 labels, and set aside 1" in output


def test_a_sorted_file_does_not_flatter(tmp_path):
    rows = [(f"w{n}", n // 100) for n in range(300)]
    output = call("demo", write(tmp_path / "a.jsonl", rows)).stdout
    assert "shuffled" in output
    assert int(ROW.findall(output)[-1][1]) < 50


def test_a_file_with_nothing_to_learn_is_a_failure(tmp_path):
    file = write(tmp_path / "a.jsonl", [{"text": "hi", "label": ["a", "b"]}] * 9)
    assert "learned nothing" in call("demo", file, status=1).stderr


def test_text_is_cut_by_the_columns_that_it_takes():
    assert fitted("很好吃的面", 7) == "很好吃…"
    assert fitted("cafe\u0301", 6, pad=True) == "cafe\u0301  "


@pytest.mark.compiled_only
def test_with_http_it_serves_until_told_to_stop():
    command = [*COMMAND, "demo", "--http", "127.0.0.1:0", "--rate", "5000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            last = next(line for line in process.stdout if "Still serving" in line)
            url = re.search(r"http://127\.0\.0\.1:[0-9]+", last)[0]
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            body = json.dumps({"text": "I love it"}).encode()
            request = urllib.request.Request(
                f"{url}/predict", body, {"Content-Type": "application/json"}
            )
            with direct.open(request) as response, direct.open(url) as page:
                reply = json.load(response)
                assert b"<html" in page.read()
            assert (reply["label"], reply["examples"]) == ("positive", len(POSTS))
            process.send_signal(signal.SIGINT)
            assert process.wait() == 0
        finally:
            process.kill()
