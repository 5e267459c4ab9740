import json

import pytest
from click.testing import CliRunner
from support import corpus_path, made_up, run, write_examples

from streamtext import NaiveBayes
from streamtext.cli import main
from streamtext.evaluation import replayable_input
from streamtext.evaluation.assess import evaluate

TEXTS, LABELS = made_up(400)


@pytest.fixture
def file(tmp_path):
    return write_examples(tmp_path / "examples.jsonl", TEXTS, LABELS)


def invoke(*arguments, status=0):
    result = CliRunner().invoke(main, ["evaluate", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def report_of(*arguments):
    return json.loads(invoke(*arguments, "--json").stdout)


@pytest.mark.parametrize("method", [{}, {"delay": 5}, {"hold_out": 0.2}, {"folds": 3}])
@pytest.mark.compiled_only
def test_json_is_the_report_of_the_function(file, method):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in method.items()]
    assert report_of(file, *flags) == evaluate(NaiveBayes(), TEXTS, LABELS, **method)


@pytest.mark.compiled_only
def test_algorithms_side_by_side(file):
    flags = ["--algorithm", "textbook,complement", "--algorithm", "naive-bayes"]
    reports = report_of(file, *flags)["results"]
    assert [report["algorithm"] for report in reports] == ["textbook", "complement", "naive-bayes"]
    assert reports[2] == report_of(file)
    [row] = [line for line in invoke(file, *flags).stdout.splitlines() if "macro F1" in line]
    assert row.split()[2:] == [f"{report['macro_f1']:.4f}" for report in reports]


def test_a_split_field_and_a_saved_model_agree(tmp_path):
    file, model = tmp_path / "splits.jsonl", NaiveBayes()
    splits = ["train"] * 250 + ["val"] * 50 + ["Test"] * 100
    rows = zip(TEXTS, LABELS, splits, strict=True)
    file.write_text("\n".join(json.dumps({"text": x, "label": y, "part": s}) for x, y, s in rows))
    model.learn_many(TEXTS[:250], LABELS[:250])
    model.save(tmp_path / "model.json")
    held_out = report_of(file, "--split-field", "part")
    saved = report_of(file, "--split-field", "part", "--model", tmp_path / "model.json")
    assert (held_out["examples"], held_out["confusion"]) == (100, saved["confusion"])
    assert report_of(file, "--split-field", "part", "--test-split", "val")["examples"] == 50
    wrong = invoke(file, "--split-field", "part", "--test-split", "dev", status=2)
    assert "it has 'test', 'train', 'val'" in wrong.stderr


def test_a_model_that_learned_the_file_is_said_to_be_flattered(file, tmp_path):
    CliRunner().invoke(main, ["learn", str(file), "--model", str(tmp_path / "m")])
    assert "has learned 400 records" in report_of(file, "--model", tmp_path / "m")["notes"][0]


@pytest.mark.parametrize("kept", [0, 256])
@pytest.mark.compiled_only
def test_bad_records_are_set_aside_once(file, tmp_path, monkeypatch, kept):
    monkeypatch.setattr(replayable_input, "_KEPT", kept)
    clean = report_of(file, "--folds", 2)
    file.write_text('not json\n{"text": "hi", "label": null}\n' + file.read_text())
    flags = ["--folds", 2, "--algorithm", "naive-bayes,textbook", "--rejects", tmp_path / "bad"]
    first, second = report_of(file, *flags)["results"]
    assert first["skipped"] == second["skipped"] == 2
    assert first["accuracy"] == pytest.approx(clean["accuracy"], abs=0.06)
    assert len((tmp_path / "bad").read_text().splitlines()) == 2


def test_too_many_labels_stop_it(file):
    assert "label field is the right one" in invoke(file, "--max-labels", 2, status=1).stderr


def test_labels_cannot_drive_the_terminal(tmp_path):
    file = write_examples(tmp_path / "e.jsonl", ["a", "b"] * 3, ["\x1b[2Jx", "y"] * 3)
    assert "\\x1b[2Jx" in invoke(file).stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--algorithm", "tree"], "expected one of naive-bayes"),
        (["--folds", 3, "--delay", 4], "choose one"),
        (["--split-field", "split"], "no record has that field"),
        (["--html", "no/such/folder.html"], "folder does not exist"),
    ],
)
def test_wrong_options_are_named(file, flags, message):
    assert message in invoke(file, *flags, status=2).stderr


def test_the_report_does_not_overwrite_the_input(file):
    assert "is an input" in invoke(file, "--html", file, status=2).stderr


@pytest.mark.compiled_only
def test_html(file, tmp_path):
    worst = report_of(file, "--html", tmp_path / "report.html")["mistakes"][0]
    page = (tmp_path / "report.html").read_text()
    assert worst["text"] in page and worst["explanation"][0]["feature"] in page


@pytest.mark.compiled_only
def test_a_sorted_pipe_is_shuffled(file):
    lines = sorted(file.read_text().splitlines(), key=lambda line: json.loads(line)["label"])
    result = run("evaluate", "-", "--json", input="\n".join(lines))
    assert "shuffled" in result.stderr
    assert json.loads(result.stdout)["previous_label_accuracy"] < 0.45


@pytest.mark.compiled_only
def test_a_chronological_corpus_keeps_its_order():
    report = report_of(corpus_path("airline_tweets"))
    assert report["notes"] == []
    assert report["accuracy"] > 0.795 and report["calibration_error"] < 0.03
