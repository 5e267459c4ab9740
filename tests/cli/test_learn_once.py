"""No change to a file, and no option, makes `learn` count a record twice or learn a wrong one."""

import csv
import gzip
import json
import random

import pytest
from commands import assert_holds, call
from support import made_up, write_examples

from streamtext import load

ROWS = [(f"{text} n{n}", label) for n, (text, label) in enumerate(zip(*made_up(600), strict=True))]
FRESH = [(f"{text} again", label) for text, label in ROWS]


def write(path, rows):
    if path.suffix == ".jsonl":
        return write_examples(path, *zip(*rows, strict=True))
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    return path


@pytest.fixture
def learn(tmp_path):
    def run(*arguments, status=0):
        return call("learn", *arguments, "--model", run.model, status=status).output

    run.model = tmp_path / "model.json"
    return run


@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
@pytest.mark.parametrize(
    "changed",
    [
        [*ROWS[:300], ("edited", "neutral"), *ROWS[301:]],
        [("edited", "neutral"), *ROWS[1:]],
        ROWS[50:] + FRESH[:50],
        ROWS[:10],
        ROWS[-2:],
        FRESH + ROWS,
        random.Random(0).sample(ROWS, len(ROWS)),
    ],
    ids=["middle", "first", "window", "head", "tail", "prepended", "shuffled"],
)
def test_another_version_of_a_learned_file_is_refused(learn, tmp_path, suffix, changed):
    learn(write(tmp_path / "old.csv", ROWS))
    path = write(tmp_path / f"new{suffix}", changed)
    output = learn(path, status=1)
    assert "old.csv" in output
    assert "new model" in output
    assert_holds(learn.model, ROWS)
    learn(path, "--again")
    assert_holds(learn.model, ROWS + changed)


def test_a_short_file_with_one_edit_is_refused(learn, tmp_path):
    learn(write(tmp_path / "rows.csv", ROWS[:3]))
    learn(write(tmp_path / "rows.csv", [ROWS[0], FRESH[0], ROWS[2]]), status=1)


def test_files_with_some_common_texts_are_both_learned(learn, tmp_path):
    chance = random.Random(0)
    first, second = (
        [
            (f"thanks {chance.randrange(3)}", y) if chance.random() < 0.15 else (x, y)
            for x, y in rows
        ]
        for rows in (ROWS, FRESH)
    )
    learn(write(tmp_path / "today.csv", first))
    learn(write(tmp_path / "today.csv", second))
    assert_holds(learn.model, first + second)


def test_a_folder_whose_files_were_renamed_is_refused(learn, tmp_path):
    for n, (text, label) in enumerate(ROWS[:20]):
        (tmp_path / "texts" / label).mkdir(parents=True, exist_ok=True)
        (tmp_path / "texts" / label / f"{n}.txt").write_text(text)
    learn(tmp_path / "texts")
    for path in list((tmp_path / "texts").glob("*/*")):
        path.rename(path.with_suffix(".md"))
    learn(tmp_path / "texts", status=1)
    assert_holds(learn.model, ROWS[:20])


@pytest.mark.parametrize(
    ("name", "start", "rest"),
    [
        ("grows.csv", "text,label\ngood,positive\nbad,nega", "tive\nfine,positive\n"),
        ("grows.txt", "__label__positive good\n__label__negative b", "ad\n"),
    ],
)
def test_a_row_that_was_learned_half_written_is_not_learned_again(
    learn, tmp_path, name, start, rest
):
    (tmp_path / name).write_text(start)
    learn(tmp_path / name)
    (tmp_path / name).write_text(start + rest)
    assert "half written" in learn(tmp_path / name, status=1)
    assert load(learn.model).examples == 2


def test_a_row_that_was_set_aside_half_written_is_learned_once_it_is_whole(learn, tmp_path):
    for text in ("text,label\ngood,positive\nba", "text,label\ngood,positive\nbad,negative\n"):
        (tmp_path / "grows.csv").write_text(text)
        learn(tmp_path / "grows.csv")
    assert_holds(learn.model, [("good", "positive"), ("bad", "negative")])


FORMS = {
    "csv": lambda rows: "text,label\n" + "".join(f"{x},{y}\n" for x, y in rows),
    "jsonl": lambda rows: "".join(f'{{"text": "{x}", "label": "{y}"}}\n' for x, y in rows),
    "json": lambda rows: json.dumps([{"text": x, "label": y} for x, y in rows], ensure_ascii=False),
    "txt": lambda rows: "".join(f"__label__{y} {x}\n" for x, y in rows),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_record_that_does_not_decode_is_set_aside_and_no_option_repeats_the_file(
    learn, tmp_path, form
):
    rows = [(f"café {text}", label) for text, label in ROWS]
    data = FORMS[form]([*rows[:500], ("CUT", "neutral"), *rows[500:]]).encode()
    path = tmp_path / f"cut.{form}.gz"
    path.write_bytes(gzip.compress(data.replace(b"CUT", "😀".encode()[:2])))
    output = learn(path)
    assert "set aside 1" in output
    assert "--encoding" not in output
    learn(path, "--encoding", "cp1252", status=1)
    assert_holds(learn.model, rows)


@pytest.mark.parametrize("form", FORMS)
def test_a_file_in_another_encoding_is_refused_and_then_learned_once(learn, tmp_path, form):
    rows = [
        (text if n % 20 < 19 else f"café {text}", label) for n, (text, label) in enumerate(ROWS)
    ]
    path = tmp_path / f"windows.{form}"
    path.write_text(FORMS[form](rows), "cp1252")
    assert "--encoding" in learn(path, status=1)
    learn(path, "--encoding", "cp1252")
    assert_holds(learn.model, rows)


def test_one_heavy_record_is_set_aside_unless_the_limit_is_raised(learn, tmp_path):
    path = write(tmp_path / "rows.jsonl", ROWS)
    with path.open("a") as file:
        file.write('{"text": "a parcel", "label": "positive", "weight": 25000}\n')
    assert "--max-weight" in learn(path)
    assert_holds(learn.model, ROWS)
    learn.model = tmp_path / "other.json"
    learn(path, "--max-weight", 1e5)
    assert load(learn.model).counts()["parcel"] == {"positive": 25000}
