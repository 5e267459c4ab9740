import csv
import io
import json
import subprocess
import sys

import pytest
from support import COMMAND, run

from streamtext import NaiveBayes

pytestmark = pytest.mark.compiled_only


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    model = NaiveBayes()
    model.learn_many(["good day", "bad day"], ["+good", "bad"])
    model.save(path := tmp_path_factory.mktemp("predict") / "model.json")
    return path


def test_each_request_gets_one_reply_in_order(model, tmp_path):
    lines = ['{"id": 184698713942863485812, "text": "good"}', "{oops", "", '{"text": "zzz"}']
    options = ["--explain", "--min-confidence", 0.51, "--rejects", tmp_path / "r"]
    result = run("predict", "--model", model, *options, input="\n".join(lines))
    good, bad, unknown = map(json.loads, result.stdout.splitlines())
    assert (good["id"], good["label"], "unsure" in good) == (184698713942863485812, "+good", False)
    assert good["explanation"][0]["feature"] == "good"
    assert (bad["id"], set(bad)) == (2, {"id", "error"})
    assert (unknown["id"], unknown["known"], unknown["unsure"]) == (4, 0, True)
    assert "set aside 1 record" in result.stderr and "stdin:2" in result.stderr
    assert json.loads((tmp_path / "r").read_text())["record"] == "{oops"


@pytest.mark.parametrize(
    ("header", "lines"),
    [
        ("", ["good", "bad"]),
        ("", ['{"text": "good"}', '{"text": "bad"}']),
        ("", ["good", '{"text": "bad", "note": "good good day"}']),
        ("n,text\n", ["1,good", '2,"bad\nday"']),
    ],
)
def test_a_pipe_is_answered_line_by_line(model, header, lines):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([*COMMAND, "predict", "--model", model], **pipes) as process:
        process.stdin.write(header)
        for line, label in zip(lines, ["+good", "bad"], strict=True):
            process.stdin.write(line + "\n")
            assert json.loads(process.stdout.readline())["label"] == label
    assert process.returncode == 0


def test_plain_text_keeps_its_lines_even_blank_ones(model):
    result = run("predict", "--model", model, input="good, x\n\n[1] bad\n")
    assert [json.loads(line)["known"] for line in result.stdout.splitlines()] == [1, 0, 1]


def test_csv_keeps_the_columns_and_runs_no_formula(model, tmp_path):
    (path := tmp_path / "a.csv").write_text(
        'n;Text;known;label\n-3.5;=good(A1);@x;a\n007;"bad\nday"\n1;2;3;4;5\n'
    )
    out = run("predict", path, "--model", model, "--csv").stdout
    header, good, bad, broken = csv.reader(io.StringIO(out))
    assert header == [
        "n",
        "Text",
        "known",
        "label",
        "predicted_label",
        "probability",
        "known_",
        "error",
    ]
    assert good[:5] == ["-3.5", "'=good(A1)", "'@x", "a", "'+good"]
    assert bad[:5] == ["007", "bad\nday", "", "", "bad"]
    assert broken[4] == "" and "5 cells" in broken[-1]
    request = '{"id": 1846987139428634858, "text": " =bad"}'
    out = run("predict", "--model", model, "--csv", input=request).stdout
    assert out.splitlines()[1].startswith("1846987139428634858,' =bad,bad,")


def test_a_wrong_field_fails_and_shows_the_fields(model):
    result = run("predict", "--model", model, input='{"body": "good"}\n', status=1)
    assert "found: body" in result.stderr
    assert run("predict", "--model", model, input="").stdout == ""


def test_predict_imports_nothing_heavy(model):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "predict", "--model", model]
    imports = subprocess.run(command, input="good", capture_output=True, text=True).stderr
    names = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "orjson" in names
    assert not names & {"asyncio", "tqdm", "aiokafka", "openpyxl", "numpy"}
