import gzip
import json

import pytest
from commands import assert_holds, call, examples, line, write

from streamtext import load

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

ROWS = examples(600)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.jsonl", ROWS[:400])
    write(tmp_path / "b.jsonl", ROWS[400:])
    return tmp_path


def learn(*arguments, status=0):
    return call("learn", *arguments, "--model", "m", status=status)


def test_it_trains_and_continues():
    assert "Learned 400 examples" in learn("a.jsonl").stdout
    assert "m has 600 examples, 3 labels" in learn("b.jsonl").stdout
    assert_holds("m", ROWS)


def test_a_learned_file_is_known_under_any_name_until_again(folder, caplog):
    (folder / "copy.gz").write_bytes(gzip.compress((folder / "a.jsonl").read_bytes()))
    learn("a.jsonl", "copy.gz")
    saved = (folder / "m").read_bytes()
    assert "nothing new" in learn("a.jsonl").stdout
    assert "copy.gz is already learned" in caplog.text
    assert "a.jsonl is already learned; --again" in caplog.text
    assert (folder / "m").read_bytes() == saved
    learn("a.jsonl", "--again")
    assert_holds("m", ROWS[:400] * 2)


def test_a_file_that_has_grown_gives_only_its_new_lines(folder):
    learn("a.jsonl")
    with (folder / "a.jsonl").open("a") as file:
        file.writelines(map(line, ROWS[400:]))
    assert "Learned 200 examples" in learn("a.jsonl").stdout
    assert_holds("m", ROWS)


@pytest.mark.parametrize("options", [[], ["--jobs", 3], ["--shuffle"]])
def test_rejected_rows_are_listed_by_line_and_kept(folder, options):
    bad = ["{oops", {"text": "hi", "label": None}, {"text": "hi", "label": ["a", "b"]}]
    write(folder / "c.jsonl", [*ROWS[:300], *bad, *ROWS[300:]])
    result = learn("c.jsonl", "--rejects", "bad.jsonl", *options)
    assert "Learned 600 examples" in result.stdout
    assert "set aside 3" in result.stdout
    origins = ["c.jsonl:301", "c.jsonl:302", "c.jsonl:303"]
    assert all(f"{origin}: " in result.stderr for origin in origins)
    kept = [json.loads(each) for each in (folder / "bad.jsonl").read_text().splitlines()]
    assert sorted(each["origin"] for each in kept) == origins
    assert_holds("m", ROWS)


@pytest.mark.parametrize("options", [[], ["--jobs", 2], ["--shuffle"]])
@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([], "no records"),
        ([{"tweet": "hi", "label": "a"}], "tweet"),
        ([{"text": "hi", "label": ["a", "b"]}] * 300, "learned nothing"),
        ([{"text": "hi", "label": n} for n in range(1100)], "label field"),
    ],
)
def test_learning_nothing_or_ids_is_a_failure_that_writes_no_model(folder, rows, cause, options):
    result = learn(write(folder / "c.jsonl", rows), *options, status=1)
    assert cause in result.stderr
    assert "Learned" not in result.stdout
    assert not (folder / "m").exists()


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_fault_in_the_input_loses_nothing_once_it_is_mended(folder, jobs):
    whole = write(folder / "c.jsonl", [*ROWS[:500], *[("café", "neutral")] * 10, *ROWS[500:]])
    good = whole.read_bytes().replace(b"\\u00e9", "é".encode())
    whole.write_bytes(good.decode().encode("cp1252"))
    assert "c.jsonl:501" in learn(whole, "--jobs", jobs, status=1).stderr
    learn(whole, "--jobs", jobs, "--encoding", "cp1252")
    assert_holds("m", [*ROWS, *[("café", "neutral")] * 10])


def test_earlier_files_are_kept_when_a_later_one_does_not_fit(folder):
    write(folder / "c.jsonl", [{"body": "hi"}])
    assert "Learned 400" in learn("a.jsonl", "c.jsonl", status=1).stdout
    assert_holds("m", ROWS[:400])


@pytest.mark.parametrize("jobs", [1, 3])
def test_corrections_find_their_examples_in_any_job(folder, jobs):
    (text, label), (gone, its) = ROWS[200], ROWS[300]
    rows = [
        *ROWS[:330],
        {"action": "relabel", "text": text, "old_label": label, "label": "b"},
        *ROWS[330:460],
        {"action": "relabel", "text": text, "old_label": "b", "label": "c"},
        *ROWS[460:],
        {"action": "unlearn", "text": gone, "label": its},
    ]
    assert "3 corrections" in learn(write(folder / "c.jsonl", rows), "--jobs", jobs).stdout
    assert_holds("m", [*ROWS[:200], (text, "c"), *ROWS[201:300], *ROWS[301:]])


def test_jobs_refuse_to_drop_a_label_out_of_order(folder):
    rows = [*ROWS[:300], {"action": "drop_label", "label": "neutral"}, *ROWS[300:]]
    assert (
        "leave out --jobs" in learn(write(folder / "c.jsonl", rows), "--jobs", 2, status=2).stderr
    )
    learn("c.jsonl")
    assert_holds("m", [row for row in ROWS[:300] if row[1] != "neutral"] + ROWS[300:])


def test_jobs_give_the_answers_of_one_job():
    learn("a.jsonl", "b.jsonl", "--jobs", 4)
    call("learn", "a.jsonl", "b.jsonl", "--model", "one")
    assert_holds("m", ROWS)
    for text, _ in examples(20, seed=3):
        assert load("m").predict_proba_one(text) == pytest.approx(
            load("one").predict_proba_one(text)
        )


@pytest.mark.parametrize("options", [["--algorithm", "logistic"], ["--half-life", 200]])
def test_a_sorted_file_is_shuffled_for_a_model_that_leans_on_order(folder, caplog, options):
    held_out = examples(300, seed=4)

    def accuracy(file):
        call("learn", file, "--model", f"{file}.model", *options)
        answers = load(f"{file}.model").predict_many([text for text, _ in held_out])
        return sum(a == y for a, (_, y) in zip(answers, held_out, strict=True)) / len(held_out)

    mixed = accuracy(write(folder / "mixed.jsonl", ROWS))
    assert "shuffled" not in caplog.text
    by_label = sorted(ROWS, key=lambda row: row[1])
    assert accuracy(write(folder / "sorted.jsonl", by_label)) > mixed - 0.05
    assert "shuffled" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Give a FILE"),
        (["missing.jsonl"], "missing.jsonl"),
        (["-", "-"], "only once"),
        (["a.jsonl", "--topic", "t"], "not both"),
        (["--topic", "t", "--partitions", "3-1"], "0,2,4-7"),
        (["a.jsonl", "--jobs", 2, "--half-life", 100], "plain sum"),
        (["a.jsonl", "--jobs", 2, "--algorithm", "logistic"], "plain sum"),
        (["a.jsonl", "--rejects", "a.jsonl"], "of its own"),
    ],
)
def test_a_wrong_call_is_refused_at_once(folder, arguments, cause):
    assert cause in learn(*arguments, status=2).stderr
    assert not (folder / "m").exists()


def test_settings_that_contradict_the_model_are_refused():
    learn("a.jsonl")
    assert "other settings" in learn("b.jsonl", "--features", "words", status=2).stderr
    assert_holds("m", ROWS[:400])
