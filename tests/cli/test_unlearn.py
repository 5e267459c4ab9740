"""`unlearn` and `drop-label`."""

import pytest
from commands import assert_holds, call, examples, write

from streamtext import load

ROWS = examples(400)
A, B = ROWS[:250], ROWS[250:]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.jsonl", A)
    write(tmp_path / "b.jsonl", [*B, "{oops", {"text": "hi", "label": ["a", "b"]}])
    do("learn", "a.jsonl", "b.jsonl")
    return tmp_path


def do(*arguments, status=0):
    return call(*arguments, "--model", "m", status=status)


def test_a_file_is_taken_back_exactly_and_can_be_learned_anew():
    for _ in range(2):
        assert "Unlearned 150 examples" in do("unlearn", "b.jsonl").stdout
        assert_holds("m", A)
        assert "already unlearned" in do("unlearn", "b.jsonl", status=1).stderr
        assert "Learned 150 examples" in do("learn", "b.jsonl").stdout
    assert_holds("m", ROWS)


def test_a_file_learned_twice_stays_learned_after_one_unlearning():
    do("learn", "a.jsonl", "--again")
    do("unlearn", "a.jsonl")
    assert "nothing new" in do("learn", "a.jsonl").stdout
    do("unlearn", "a.jsonl")
    assert_holds("m", B)


def test_a_folder_is_taken_back_too(folder):
    for number, (text, label) in enumerate(examples(20, seed=5)):
        (folder / "texts" / label).mkdir(parents=True, exist_ok=True)
        (folder / "texts" / label / f"{number}.txt").write_text(text)
    do("learn", "texts")
    do("unlearn", "texts")
    assert_holds("m", ROWS)
    assert "Learned 20 examples" in do("learn", "texts").stdout


def test_some_rows_are_taken_back_once_and_their_file_stays_learned(folder):
    write(folder / "wrong.jsonl", A[:5])
    do("unlearn", "wrong.jsonl")
    do("unlearn", "wrong.jsonl", status=1)
    write(folder / "wrong.jsonl", A[:8])
    assert "Unlearned 3 examples" in do("unlearn", "wrong.jsonl").stdout
    assert "nothing new" in do("learn", "a.jsonl").stdout
    assert_holds("m", ROWS[8:])


@pytest.mark.parametrize("only", [["--labels", "neutral"], ["--label-map", "positive=,negative="]])
def test_a_file_stays_learned_while_some_of_its_labels_do(only):
    do("unlearn", "a.jsonl", *only)
    assert "nothing new" in do("learn", "a.jsonl").stdout
    assert_holds("m", [row for row in A if row[1] != "neutral"] + B)


@pytest.mark.parametrize("options", [[], ["--to", "other"]])
@pytest.mark.parametrize(
    "stranger", [("never seen", "neutral"), {"action": "drop_label", "label": "neutral"}]
)
def test_one_row_that_was_not_learned_leaves_the_model_as_it_was(folder, options, stranger):
    before = (folder / "m").read_bytes()
    write(folder / "c.jsonl", [*A[:200], stranger])
    error = do("unlearn", "b.jsonl", "c.jsonl", *options, status=1).stderr
    assert "c.jsonl:201" in error
    assert "m is unchanged" in error
    assert (folder / "m").read_bytes() == before


def test_a_file_is_relabelled_once_and_stays_learned():
    assert "Relabelled 150" in do("unlearn", "b.jsonl", "--to", "spam").stdout
    assert "already relabelled" in do("unlearn", "b.jsonl", "--to", "spam", status=1).stderr
    assert "nothing new" in do("learn", "b.jsonl").stdout
    assert_holds("m", A + [(text, "spam") for text, _ in B])


def test_new_labels_may_come_from_a_column(folder):
    (x, old), (y, kept) = A[:2]
    (folder / "fixes.csv").write_text(f"text,label,better\n{x},{old},spam\n{y},{kept},\n")
    assert "fixes.csv:3" in do("unlearn", "fixes.csv", "--to-field", "better").stderr
    assert_holds("m", [(x, "spam"), *ROWS[1:]])
    assert "worse" in do("unlearn", "a.jsonl", "--to-field", "worse", status=1).stderr


def test_weights_are_taken_back(folder):
    write(folder / "c.jsonl", [{"text": "very good", "label": "positive", "weight": 2.5}])
    do("learn", "c.jsonl")
    do("unlearn", "c.jsonl")
    assert_holds("m", ROWS)


def test_it_says_once_when_it_is_not_exact():
    call("learn", "a.jsonl", "b.jsonl", "--model", "fading", "--half-life", 1000)
    result = call("unlearn", "b.jsonl", "--model", "fading")
    assert result.stderr.count("decayed, so unlearning is not exact") == 1
    assert load("fading").examples == len(A)


def test_labels_are_dropped_all_or_none():
    assert "it has: " in do("drop-label", "neutral", "nuetral", status=2).stderr
    assert_holds("m", ROWS)
    do("drop-label", "Neutral")
    assert_holds("m", [row for row in ROWS if row[1] != "neutral"])


@pytest.mark.parametrize("command", [["unlearn", "a.jsonl"], ["drop-label", "neutral"]])
def test_any_existing_model_is_corrected(folder, command):
    assert "no model at" in call(*command, "--model", "none", status=1).stderr
    assert not (folder / "none").exists()
    call("learn", "a.jsonl", "--model", "linear", "--algorithm", "logistic")
    before = load(folder / "linear").examples
    call(*command, "--model", "linear")
    assert load(folder / "linear").examples < before
