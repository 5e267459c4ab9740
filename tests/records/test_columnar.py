import csv
import datetime
import decimal
import gzip
import io
import json
import random
import shlex
from itertools import islice
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from commands import assert_holds, call, examples
from support import run

from streamtext import MultiLabel, NaiveBayes, SourceError
from streamtext.records import InputFile, Layout
from streamtext.records.files import columnar
from streamtext.snapshot import Positions

ROWS = examples(300)


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(columnar, "_MOST_ROWS", 32)


def write(name, columns):
    table = pyarrow.table(columns)
    if name.endswith(".parquet"):
        pyarrow.parquet.write_table(table, name, row_group_size=100)
        return name
    new = pyarrow.ipc.new_file if name.endswith(".feather") else pyarrow.ipc.new_stream
    with new(name, table.schema) as writer:
        writer.write_table(table, 100)
    return name


def labelled(rows):
    labels = pyarrow.array([label for _, label in rows]).dictionary_encode()
    return {"n": range(len(rows)), "Text": [text for text, _ in rows], "label": labels}


@pytest.mark.parametrize("name", ["a.parquet", "a.feather", "a.arrow"])
def test_each_row_is_learned_once(name):
    call("learn", write(name, labelled(ROWS[:200])), "--model", "m.json")
    Path("packed").write_bytes(gzip.compress(Path(write(name, labelled(ROWS))).read_bytes()))
    call("learn", name, "packed", write("again.parquet", labelled(ROWS)), "--model", "m.json")
    assert_holds("m.json", ROWS)
    call("learn", write(name, labelled(ROWS[50:])), "--model", "m.json", status=1)


def test_an_interrupted_reading_goes_on():
    write("a.parquet", labelled(ROWS))
    positions, texts = Positions({}), []
    for most in (2, 3, None):
        for batch in islice(InputFile("a.parquet").batches(positions), most):
            texts += batch.texts
            positions.add(*batch.spans)
    assert texts == [text for text, _ in ROWS]


@pytest.mark.compiled_only
def test_a_pipe_and_several_jobs():
    data = Path(write("a.parquet", labelled(ROWS))).read_bytes()
    run("learn", "-", "--model", "m.json", "--jobs", 2, input=data, text=False)
    assert_holds("m.json", ROWS)


def test_nested_columns_bytes_and_bad_rows():
    texts = ["café".encode(), None, b"\xff", b"tea", b"jam"]
    columns = {
        "post": [{"body": text} for text in texts],
        "label": [[1], [1], [1], None, [2]],
        "meta": [{"day": datetime.date(2020, 1, 2), "fee": decimal.Decimal("1.5")}] * 5,
    }
    layout = Layout(text_field="post.body", features_field="meta")
    [batch] = InputFile(write("a.parquet", columns), layout).batches()
    metadata = {"day": "2020-01-02", "fee": "1.5"}
    assert (batch.texts, batch.labels) == ([("café", metadata), ("jam", metadata)], [1, 2])
    assert [(each.origin, each.reason) for each in batch.rejected] == [
        ("a.parquet:2", "text"),
        ("a.parquet:3", "binary"),
        ("a.parquet:4", "label"),
    ]


def test_columns_that_need_no_parsing_give_what_the_parser_gives():
    write("a.parquet", labelled([*ROWS[:40], ("nothing", None), *ROWS[40:70], ("no label", "")]))

    def found(**layout):
        batches = list(InputFile("a.parquet", Layout(**layout)).batches())
        return [(b.texts, b.labels, list(b.rejected), b.trace(3)[0]) for b in batches[:2]]

    assert found() == found(label_map={"unused": "other"})
    output = call("learn", "a.parquet", "--model", "m.json").output
    assert "a.parquet:41" in output and "a.parquet:72" in output


def test_other_names_give_a_command_that_works():
    columns = dict(zip(["idx", "sentence", "mood"], labelled(ROWS).values(), strict=True))
    output = call("learn", write("a.parquet", columns), "--model", "m.json", status=1).output
    call(*shlex.split(output.splitlines()[-1])[1:])
    assert_holds("m.json", ROWS)


@pytest.mark.parametrize("name", ["a.parquet", "a.feather", "a.arrow"])
def test_a_damaged_file_is_read_or_refused(name):
    sound, chance = Path(write(name, labelled(ROWS[:40]))).read_bytes(), random.Random(name)
    Path(name).write_bytes(sound[:-100])
    with pytest.raises(SourceError, match="damaged or cut short"):
        list(InputFile(name).batches())
    for _ in range(150):
        damaged = bytearray(sound)
        damaged[chance.randrange(len(sound))] ^= 1 << chance.randrange(8)
        Path(name).write_bytes(damaged)
        try:
            assert all(type(x) is str for batch in InputFile(name).batches() for x in batch.texts)
        except SourceError as error:
            assert name in str(error)


def predict(*arguments, model):
    model.save("m.json")
    return call("predict", *arguments, "--model", "m.json").stdout_bytes


def test_predict_writes_parquet_with_the_inputs_own_columns():
    model = NaiveBayes()
    model.learn_many(["hot rolls", "cold tea"], [5, 1])
    when = pyarrow.array([1, 2, None], pyarrow.timestamp("ns"))
    write("a.parquet", {"id": when, "text": ["hot", None, "cold"], "known": [[1.5], [], None]})
    given = pyarrow.parquet.read_table("a.parquet")
    found = pyarrow.parquet.read_table(
        io.BytesIO(predict("a.parquet", "--parquet", "--explain", model=model))
    )
    assert found.select(given.column_names).equals(given)
    assert found["predicted_label"].to_pylist() == [5, None, 1]
    assert found["known_"].to_pylist() == [1, None, 1]
    assert dict(found["probabilities"][0].as_py())["5"] == model.answer("hot").probability
    assert found["explanation"][0][0]["feature"].as_py() == "hot"
    assert [bool(error) for error in found["error"].to_pylist()] == [False, True, False]
    rows = list(csv.reader(io.StringIO(predict("a.parquet", "--csv", model=model).decode())))
    assert rows[1][1:4] == ["hot", "[1.5]", "5"]
    enriched = json.loads(predict("a.parquet", "--enrich", "mood", model=model).splitlines()[0])
    assert (enriched["id"][:4], enriched["known"], enriched["mood"]["label"]) == ("1970", [1.5], 5)
    top = predict("a.parquet", "--csv", "--top", 1, model=model).decode()
    assert list(json.loads(next(csv.DictReader(io.StringIO(top)))["probabilities"])) == ["5"]


def test_predict_writes_parquet_from_json():
    model = MultiLabel()
    model.learn_many(["hot", "cold"] * 20, [["a", "b"], ["c"]] * 20)
    Path("a.jsonl").write_text('{"id": 7, "text": "hot \\ud800"}\n{"id": "x", "text": "cold"}\n{')
    found = pyarrow.parquet.read_table(io.BytesIO(predict("a.jsonl", "--parquet", model=model)))
    assert found["id"].to_pylist() == ["7", "x", "3"]
    assert found["predicted_label"].to_pylist() == [["a", "b"], ["c"], None]
