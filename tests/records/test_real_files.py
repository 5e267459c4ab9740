"""Files as people and their tools really save them: read rightly, or refused with the cause."""

import csv
import io
import json
import random
import shlex
import warnings
from pathlib import Path

import openpyxl
import pytest
from commands import call
from support import made_up, run

from streamtext import SourceError, load
from streamtext.records import InputFile, Layout, lookalikes
from streamtext.records.files import byte_stream, resemblance
from streamtext.records.files.problems import InputWarning


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def read(name, content, **layout):
    batches = list(InputFile(write(name, content), Layout(**layout)).batches())
    assert [each for batch in batches for each in batch.rejected] == []
    return [pair for batch in batches for pair in zip(batch.texts, batch.labels, strict=True)]


def table(rows, **dialect):
    csv.writer(out := io.StringIO(), **dialect).writerows(rows)
    return out.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


BY_NUMBER = {"label_field": "1", "text_field": "2"}
MEALS = [("warm rolls", "good"), ("cold tea", "bad")]


@pytest.mark.parametrize(
    "text",
    [
        'the "grand" suite, small\nand damp',
        'she said "no", and left',
        'say "hi"',
        '"',
        'a \\ "b", c',
    ],
)
def test_quotes_escaped_with_backslashes(text):
    cell = '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
    rows = [(text, "bad"), ("fine pool", "good")]
    body = f"{cell},bad\nfine pool,good\n"
    assert read("a.csv", "text,label\n" + body) == rows
    assert read("a.csv", body, text_field="1", label_field="2") == rows


@pytest.mark.parametrize("seed", range(20))
def test_any_text_comes_back_from_a_file_with_backslash_escapes(monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setattr(byte_stream, "BLOCK", chance.choice([8, 64, 1000]))
    texts = ['a "b" c'] + ["x" + "".join(chance.choices('a ,"\\\n', k=9)) for _ in range(30)]
    cells = [text.replace("\\", "\\\\").replace('"', '\\"') for text in texts]
    content = "text,label\n" + "".join(f'"{cell}",p\n' for cell in cells)
    assert read("a.csv", content) == [(text, "p") for text in texts]


def test_backslashes_in_true_csv_stay():
    rows = [("C:\\a, b\\", "p"), ('say \\"hi\\"', "q"), (', and\\"\n",', "p")]
    assert read("a.csv", table([("text", "label"), *rows])) == rows


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", "".join(f'{{"text": "{x}", "label": ["{y}"]}}\n' for x, y in MEALS)),
        (
            "spacy.jsonl",
            '{"text": "warm rolls", "cats": {"good": 1, "bad": 0}}\n'
            '{"text": "cold tea", "cats": {"good": false, "bad": 1.0}}',
        ),
        ("fasttext.tsv", "__label__good\twarm rolls\n__label__bad\tcold tea\n"),
        ("fasttext.csv", "__label__good warm rolls\n__label__bad cold tea\n"),
        ("r.csv", '"text","label"\n"1","warm rolls","good"\n"2","cold tea","bad"\n'),
        ("r.tsv", "text\tlabel\n4\twarm rolls\tgood\n9\tcold tea\tbad\n"),
        ("r.txt", '"text" "label"\n"1" "warm rolls" "good"\n"2" "cold tea" "bad"\n'),
    ],
)
def test_other_tools_files_are_read(name, content):
    assert read(name, content) == MEALS
    call("learn", name, "--model", "m.json")
    assert load("m.json").labels == {"good": 1, "bad": 1}


def test_a_list_of_one_label_is_still_a_set_to_a_multi_label_model():
    write("a.jsonl", '{"text": "a", "label": ["x"]}\n{"text": "b", "cats": {"x": 1, "yz": 1}}')
    call("learn", "a.jsonl", "--model", "m.json", "--algorithm", "multi-label")
    assert load("m.json").labels == {"x": 2, "yz": 1}


def test_a_workbooks_escapes_are_characters():
    rows = [["text", "label"], ["fine_x000D_\nday_xD83D__xDE00_", "a"], ["my_x_ray", "b"]]
    assert read("a.xlsx", workbook(a=rows)) == [("fine\nday😀", "a"), ("my_x_ray", "b")]


def test_a_header_among_numbered_columns_gets_a_note():
    content = "v1,v2,,,\nham,see you then,,,\nspam,claim your prize,,,\nham,all well here,,,\n"
    with pytest.warns(InputWarning, match="looks like a header"):
        read("a.csv", content, **BY_NUMBER)
    with warnings.catch_warnings(action="error"):
        assert len(read("a.csv", content, header=True, **BY_NUMBER)) == 3
        assert len(read("a.csv", content.replace("v1,v2", "ham,Thanks"), **BY_NUMBER)) == 4


@pytest.mark.compiled_only
def test_rows_that_differ_in_length_get_one_note():
    write("a.csv", "good,hot rolls, nice staff\nbad,looks fine, tastes bad\ngood,great view\n")
    options = [
        "--label-field",
        "1",
        "--text-field",
        "2",
        "--algorithm",
        "logistic",
        "--model",
        "m.json",
    ]
    assert run("learn", "a.csv", *options).stderr.count("differ in length") == 1


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("a.csv", "text,label\na,good\nb,good.\nc,bad\n", "'good.' (1) like 'good' (1)"),
        (
            "a.txt",
            "__label__golf,the end\n__label__golf,our club\n__label__tea,hot cup",
            "'golf,our'",
        ),
        ("a.csv", "text,label\n" + "a,positive\n" * 30 + "b,postive\n", "'postive' (1) like"),
    ],
)
def test_the_summary_names_rare_labels_that_resemble_others(name, content, named):
    assert named in call("learn", write(name, content), "--model", "m.json").output
    assert named in call("evaluate", name, "--json").output


def test_labels_that_are_only_related_get_no_note():
    assert lookalikes.note({"-1": 2, "1": 90, "10": 1, "C": 50, "C#": 1, "C++": 1}) is None
    assert lookalikes.note({"happy": 99, "unhappy": 2, "class10": 99, "class11": 1}) is None


@pytest.mark.parametrize("command", ["learn", "analyze"])
@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.arff", "% meals\n@RELATION m\n\n@attribute text string\n@data\n'secret',1\n", "ARFF"),
        (
            "tweets.js",
            'window.YTD.tweets.part0 = [\n {"tweet": {"full_text": "secret"}}]',
            "Twitter",
        ),
        ("a.json", '```json\n[\n {"text": "secret", "label": "a"}\n]\n```\n', "code fence"),
        ("a.csv", "<!DOCTYPE html>\n<html>secret", "a web page"),
        ("a.csv", "version https://git-lfs.example/spec/v1\noid secret", "Git LFS"),
    ],
)
def test_a_format_that_is_not_read_is_named(command, name, content, cause):
    model = ["--model", "m.json"] * (command == "learn")
    output = call(command, write(name, content), *model, status=1).output
    assert cause in output
    assert "secret" not in output


@pytest.mark.parametrize(
    "content",
    [
        "Secret, rolls, jam, pie.\t1\nthe secret waiter was rude\t0\n",
        "secret pool,good\ncold secret,bad\n",
        "secret,good\nsecrets,good\n",
    ],
)
def test_an_error_shows_no_text(content):
    with pytest.raises(SourceError, match="found 2 columns") as caught:
        read("a.txt", content)
    assert "secret" not in str(caught.value).lower()


TEXTS, LABELS = made_up(300)
ROWS = list(enumerate(zip(TEXTS, LABELS, strict=True)))
SORTED = sorted(ROWS, key=lambda row: row[1][1])
PUBLISHED = {
    "intents.csv": table([("text", "category"), *((x, y) for _, (x, y) in SORTED)]),
    "takeaway.csv": table([("label", "review"), *((y, x) for _, (x, y) in SORTED)]),
    "sms.tsv": table([(y, x) for _, (x, y) in ROWS], delimiter="\t"),
    "news.csv": table([(y, x[:8], x) for _, (x, y) in ROWS], quoting=csv.QUOTE_ALL),
    "spam.csv": table(
        [
            ("v1", "v2", "", "", ""),
            *((y, x + " £" * (n % 9 == 8), "", "", "") for n, (x, y) in ROWS),
        ]
    ).encode("cp1252"),
    "emoticons.csv": table(
        [
            (
                y,
                10**9 + n,
                f"Mon Apr 06 22:{n % 60:02}:{n // 60:02} PDT 2009",
                "NO_QUERY",
                f"u{n}",
                x,
            )
            for n, (x, y) in ROWS
        ]
    ),
    "airlines.csv": table(
        [
            [
                "tweet_id",
                "airline_sentiment",
                "airline_sentiment_confidence",
                "airline",
                "sentiment_gold",
                "text",
            ],
            *((10**17 + n, y, n / 301, "AB"[n % 2], "", x) for n, (x, y) in ROWS),
        ]
    ),
    "survey.csv": "Our survey\n\n"
    + table(
        [("No.", "Customer's comment", "Star rating"), *((n, x, y) for n, (x, y) in ROWS)],
        delimiter=";",
    ),
    "twice.csv": table([("a", "a", "b"), *((n, x, y) for n, (x, y) in ROWS)]),
    "r.csv": table([("body", "mood"), *((n, x, y) for n, (x, y) in ROWS)]),
    "nested.jsonl": "\n".join(
        json.dumps({"id": n, "lang": "en", "post": {"url": f"a/{n}", "said": x}, "mood": y})
        for n, (x, y) in ROWS
    ),
    "book.xlsx": workbook(notes=[["read me"]], data=[("Phrase", "Mood"), *(r for _, r in ROWS)]),
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_error_ends_with_a_command_that_works(name):
    write(name, PUBLISHED[name])
    output = call("learn", name, "--model", "my model.json", status=1).output
    program, *command = shlex.split(output.splitlines()[-1])
    assert program == "streamtext"
    assert not Path("my model.json").exists()
    call(*command)
    model = load("my model.json")
    assert model.labels == {label: LABELS.count(label) for label in LABELS}
    assert {word for text in TEXTS for word in text.split()} <= model.counts().keys()


def test_the_command_replaces_a_wrong_option_and_keeps_a_right_one():
    write("a.csv", "body,stars,mood\nhot rolls,5,glad\ncold tea,1,sad\n")
    output = call("evaluate", "a.csv", "--text-field", "bdy", "--label-field=mood", status=1).output
    assert output.endswith("  streamtext evaluate a.csv --label-field=mood --text-field body\n")


@pytest.mark.parametrize("options", [[], ["--algorithm", "logistic"], ["--shuffle"]])
def test_an_empty_file_does_not_stop_the_others(options):
    write("r.log", "")
    write("r.csv", "text,label\n")
    write("r.log.2", '{"text": "hot rolls", "label": "good"}\n')
    assert "no records" in call("learn", "r.log", "r.csv", "--model", "m.json", status=1).output
    call("learn", "r.log", "r.log.2", "r.csv", "--model", "m.json", *options)
    assert load("m.json").examples == 1


def test_a_file_is_compared_only_with_the_few_that_are_like_it(monkeypatch):
    def lines(n):
        texts = ["thanks", *(f"file {n} row {row}" for row in range(5))]
        return "".join(f'{{"text": "{text}", "label": "a"}}\n' for text in texts)

    compared, original = [], resemblance.is_version_of
    monkeypatch.setattr(resemblance, "is_version_of", lambda *a: compared.append(1) or original(*a))
    names = [write(f"{n}.jsonl", lines(n)) for n in range(100)]
    call("learn", *names, write("copy.jsonl", lines(7)), "--model", "m.json")
    assert load("m.json").examples == 600
    assert len(compared) < 300
    edited = write("edited.jsonl", lines(50).replace("row 2", "row two"))
    assert "50.jsonl" in call("learn", *names, edited, "--model", "new.json", status=1).output


@pytest.mark.compiled_only
def test_predict_passes_cells_through_unchanged():
    call("learn", write("a.csv", table([("text", "label"), *MEALS])), "--model", "m.json")
    write("b.csv", 'a,text,b\n  one,"hot, ""rolls""", two \n x, "cold,\n tea",  y\n')
    out = run("predict", "b.csv", "--model", "m.json", "--csv").stdout
    rows = [row[:3] for row in csv.reader(io.StringIO(out))][1:]
    assert rows == [["  one", 'hot, "rolls"', " two "], [" x", "cold,\n tea", "  y"]]


def test_gomls_models_by_language():
    words = {"love": {"Count": [0, 1], "Seen": 1}, "hate": {"Count": [1, 0], "Seen": 1}}
    model = {"words": words, "count": [1, 1]}
    call("import-goml", write("one.json", json.dumps({"en": model})), "--model", "m.json")
    assert load("m.json").predict_one("love") == 1
    write("two.json", json.dumps({"en": model, "de": model | {"count": [2, 3]}}))
    assert "--language" in call("import-goml", "two.json", "--model", "n.json", status=2).output
    call("import-goml", "two.json", "--model", "n.json", "--language", "de")
    assert load("n.json").examples == 5
