import bz2
import csv
import gzip
import io
import json
import lzma
import pickle
import random
import zipfile

import cramjam
import openpyxl
import pytest

from streamtext import SourceError
from streamtext.records import ExampleParser, InputFile, Layout
from streamtext.records.files import byte_stream

ROWS = [
    ("I love the café, really", "positive"),
    ('She said "awful"; twice', "negative"),
    ("two\nlines\tof joy 😍", "positive"),
]
OBJECTS = [{"text": text, "label": label} for text, label in ROWS]
JSONL = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in OBJECTS)


def table(rows=ROWS, header=("text", "label"), **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n"} | dialect).writerows([header] * bool(header) + rows)
    return out.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(name, content, **layout):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        batches = list(InputFile(path, Layout(**layout)).batches())
        read.rejected = [
            (each.origin.removeprefix(f"{path}:"), each.reason)
            for batch in batches
            for each in batch.rejected
        ]
        return [pair for batch in batches for pair in zip(batch.texts, batch.labels, strict=True)]

    return read


VARIANTS = {
    "plain.jsonl": JSONL,
    "unended.jsonl": JSONL.rstrip(),
    "windows.jsonl": "\ufeff" + JSONL.replace("\n", "\r\n"),
    "blanks.jsonl": "\n \n" + JSONL.replace("\n", "\n\n"),
    "commas.jsonl": JSONL.replace("\n", ",\n"),
    "capitals.jsonl": JSONL.replace('"text"', '"Text"').replace('"label"', '"LABEL"'),
    "goml.jsonl": JSONL.replace('"text"', '"x"').replace('"label"', '"y"'),
    "lines.json": JSONL,
    "nameless": JSONL,
    "array.json": json.dumps(OBJECTS),
    "indented.json": json.dumps(OBJECTS, indent=2),
    "array.jsonl": json.dumps(OBJECTS),
    "jq.jsonl": "\n".join(json.dumps(each, indent=2) for each in OBJECTS),
    "plain.csv": table(),
    "excel.CSV": "\ufeff" + table(lineterminator="\r\n"),
    "mac.csv": table().replace("\n", "\r"),
    "doubled.csv": table(lineterminator="\r\r\n"),
    "semicolons.csv": "sep=;\n" + table(delimiter=";"),
    "quoted.csv": table(quoting=csv.QUOTE_ALL),
    "title.csv": "Reviews, by label\n\n,\n" + table() + ",\n\n",
    "capitals.csv": table(header=(" Text", "LABEL ")),
    "index.csv": table([(n, y, x) for n, (x, y) in enumerate(ROWS)], ("", "label", "text")),
    "padded.csv": table([(*row, "", "") for row in ROWS], ("text", "label", "", "")),
    "joined.csv": table(ROWS[:1]) + "\ufeff" + table(ROWS[1:]),
    "weight.csv": table([(*row, "2 kg") for row in ROWS], ("text", "label", "weight")),
    "tabs.tsv": table(delimiter="\t"),
    "tabs.csv": table(delimiter="\t"),
    "tabs.txt": table(delimiter="\t"),
    "a.jsonl.gz": gzip.compress(JSONL.encode()),
    "a.csv.bz2": bz2.compress(table().encode()),
    "a.json.xz": lzma.compress(json.dumps(OBJECTS).encode()),
    "a.tsv.zst": bytes(cramjam.zstd.compress(table(delimiter="\t").encode())),
    "unnamed-gzip.jsonl": gzip.compress(JSONL.encode()),
    "a.xlsx": workbook(notes=[["read me"]], data=[["Reviews"], [], ["Text", "Label"], *ROWS, []]),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_ordinary_variants_give_the_same_examples(read, name):
    assert read(name, VARIANTS[name]) == ROWS
    assert read.rejected == []


@pytest.mark.parametrize("name", VARIANTS)
def test_records_can_be_parsed_in_another_process(tmp_path, read, name):
    read(name, VARIANTS[name])
    [messages] = [each for each in InputFile(tmp_path / name).messages() if each.values][:1]
    copy = pickle.loads(pickle.dumps(messages))
    assert ExampleParser(Layout()).parse(copy).texts[0] == ROWS[0][0]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_columns_by_number(read, delimiter):
    rows = [(y, "x", x) for x, y in ROWS]
    layout = {"text_field": "3", "label_field": "1"}
    assert read("a.csv", table(rows, None, delimiter=delimiter), **layout) == ROWS
    headed = table(rows, ("Label", "user", "Tweet"), delimiter=delimiter)
    assert read("a.csv", headed, header=True, **layout) == ROWS
    with pytest.raises(SourceError, match="pass --header or --no-header"):
        read("a.csv", headed, **layout)


def test_fasttext_lines(read):
    content = (
        "__label__a good day\n\n__label__a __label__b both\nlast __label__c\n__label__d\tt\nno\n"
    )
    assert read("a.txt", content) == [
        ("good day", "a"),
        ("both", ["a", "b"]),
        ("last", "c"),
        ("t", "d"),
    ]
    assert read.rejected == [("6", "label")]


def test_a_folder_for_each_label(tmp_path):
    for name in ("pos/1.txt", "pos/2.txt", "neg/1.txt", "neg/.DS_Store", ".git/x", "README"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"\ufeffin {name}")
    [batch] = InputFile(tmp_path).batches()
    assert batch.texts == ["in neg/1.txt", "in pos/1.txt", "in pos/2.txt"]
    assert batch.labels == ["neg", "pos", "pos"]
    (tmp_path / "pos" / "deeper").mkdir()
    with pytest.raises(SourceError, match="expected only"):
        list(InputFile(tmp_path).batches())


def test_quotes_in_unquoted_tsv_swallow_no_rows(read):
    texts = ['"opens', "plain", 'closes"', '"half" quoted', 'a 5" nail', '"never closed', "end"]
    content = "text\tlabel\n" + "".join(f"{text}\ta\n" for text in texts)
    assert read("a.tsv", content) == [(text, "a") for text in texts]


def test_a_stray_carriage_return_ends_no_line(read):
    assert read("a.tsv", "text\tlabel\r\none\rtwo\ta\r\n") == [("one two", "a")]


def test_bad_rows_are_set_aside_with_their_lines(read):
    content = 'text,label\n"a\nb",x\nc, d,x\ne\nf,NaN\n"g,x\nh,x\n"i, j",x\nk,NA\n"l'
    kept = [("a\nb", "x"), ('"g', "x"), ("h", "x"), ("i, j", "x"), ("k", "NA")]
    assert read("a.csv", content) == kept
    assert read.rejected == [("4", "cells"), ("5", "label"), ("6", "label"), ("11", "quote")]
    assert read("a.json", '[\n{"text": "a", "label": 1},\n7, null]') == [("a", 1)]
    assert read.rejected == [("3, item 2", "json"), ("3, item 3", "json")]
    assert read("a.jsonl", b'[1]\n{"text": "a", "label": 1}\n\n\xff\xfe{\n{"text"') == [("a", 1)]
    assert read.rejected == [("1", "json"), ("4", "binary"), ("5", "json")]


@pytest.mark.parametrize("name", ["plain.jsonl", "plain.csv", "indented.json"])
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "gb18030"])
def test_other_encodings_need_the_option(read, name, encoding):
    content = VARIANTS[name].replace("\\u00e9", "é").encode(encoding)
    assert read(name, content, encoding=encoding) == ROWS
    with pytest.raises(SourceError, match=rf"{name}:\d.*--encoding"):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"body": "secret", "user": {"id": 1}}', "found: body, user.id"),
        (
            "a.jsonl",
            '{"text": "secret", "stars": 1}',
            "no label field.*found: text, stars. Try --label-field stars$",
        ),
        ("a.csv", "Review;Stars\nsecret;1", "found 2 columns: Review, Stars\\."),
        ("a.csv", "this is a secret text,1", "found 2 columns, to give by number"),
        ("a.csv", "text,text,label\na,b,c", "2 columns named 'text'"),
        ("a.csv", 'text,label\n"a,b\nc,d\n', "a.csv:2: a quote opens"),
        ("a.csv", "text,label\n,a\n,b", "only empty texts"),
        ("a.csv", "text,label\n", "no records"),
        ("a.csv", b"text,label\na,b\ncaf\xe9,b", "a.csv:3: .*--encoding"),
        ("a.jsonl", "", "no records"),
        ("a.json", json.dumps(OBJECTS)[:-1], "cut short"),
        ("a.json", json.dumps(OBJECTS, indent=1).replace('"negative"', "x"), "a.json:8: not valid"),
        ("a.json", '[{"a":' + "[" * 100_000, "nested too deeply"),
        ("a.gz", gzip.compress(JSONL.encode())[:-9], "damaged or cut short"),
        ("a.zst", VARIANTS["a.tsv.zst"][:-9], "damaged or cut short"),
        ("a.xz", VARIANTS["a.json.xz"][:20] + bytes(99), "damaged or cut short"),
        ("a.xlsx", VARIANTS["a.xlsx"][:500], "not an xlsx workbook"),
        ("a.xlsx", workbook(a=[["text", "label"]], b=[["text", "label"]]), "--sheet"),
        ("a.xls", b"\xd0\xcf\x11\xe0....", "save it as xlsx"),
        ("a.avro", b"Obj\x01\x04", "Avro"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.startswith("a.") else "",
)
def test_what_cannot_be_read_names_the_cause(read, name, content, message):
    with pytest.raises(SourceError, match=message) as caught:
        read(name, content)
    assert "secret" not in str(caught.value)


def test_a_wrong_field_stops_a_long_file_at_once(tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"body": "hello", "label": 1}\n' * 100_000)
    file = InputFile(path)
    with pytest.raises(SourceError, match="found: body, label"):
        next(file.batches())
    assert file.done < file.size / 10


def test_a_workbook_that_unpacks_too_far_is_refused(read):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(40 << 20))
    with pytest.raises(SourceError, match="unpacks to over the limit"):
        read("a.xlsx", out.getvalue())


@pytest.mark.parametrize("seed", range(30))
def test_any_text_comes_back_however_the_file_is_cut(read, monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setattr(byte_stream, "BLOCK", chance.choice([8, 13, 64, 1000]))
    pieces = [*"ab,;\"'\n\\{}[] é😍\0\u2028\x85", '""', "text"]
    rows = [
        ("x" + "".join(chance.choices(pieces, k=chance.randrange(12))), chance.choice("pq"))
        for _ in range(40)
    ]
    objects = [{"text": text, "label": label} for text, label in rows]
    ending = chance.choice(["\n", "\r\n"])
    for name, content in {
        "a.csv": table(rows, delimiter=chance.choice(",;\t"), lineterminator=ending),
        "a.json": json.dumps(objects, indent=chance.choice([None, 1]), ensure_ascii=False),
        "a.jsonl": ending.join(json.dumps(each, ensure_ascii=False) for each in objects),
    }.items():
        assert read(name, content) == rows, name


@pytest.mark.parametrize("name", VARIANTS)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(read, name):
    chance = random.Random(name)
    sound = VARIANTS[name] if isinstance(VARIANTS[name], bytes) else VARIANTS[name].encode()
    for _ in range(25):
        content = bytearray(sound)
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(content))
            content[at : at + chance.randrange(3)] = chance.choice(b'\0\xff"\n,[{}\\\t').to_bytes()
        try:
            assert all(isinstance(text, str) for text, _ in read(name, bytes(content)))
        except SourceError as error:
            assert name in str(error)
