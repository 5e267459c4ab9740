import gzip
import tracemalloc

import pytest

from streamtext import NaiveBayes, SourceError, load
from streamtext.records import ExampleParser, InputFile, Layout, Messages
from streamtext.records.layout import MAX_RECORD

GOOD = {
    "jsonl": (b"", b'{"text": "a", "label": 1}\n'),
    "csv": (b"text,label\n", b"a,1\n"),
    "txt": (b"", b"__label__1 a\n"),
}


def bomb(path, before, filler, after):
    """A small gzip file with 128 MiB of filler."""
    member = gzip.compress(filler * ((1 << 20) // len(filler)))
    path.write_bytes(gzip.compress(before) + member * 128 + gzip.compress(after))
    return path


@pytest.fixture
def bounded_memory():
    tracemalloc.start()
    yield
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * MAX_RECORD


@pytest.mark.parametrize("form", GOOD)
def test_an_endless_line_is_set_aside_in_bounded_memory(tmp_path, bounded_memory, form):
    header, good = GOOD[form]
    path = bomb(tmp_path / f"a.{form}.gz", header + good, b"x", b"\n" + good)
    batches = list(InputFile(path).batches())
    assert [text for batch in batches for text in batch.texts] == ["a", "a"]
    [rejected] = [each for batch in batches for each in batch.rejected]
    assert (rejected.reason, rejected.origin) == ("too_large", f"{path}:{2 + bool(header)}")


@pytest.mark.parametrize(
    ("name", "before", "filler"),
    [("a.json.gz", b'[{"text": "', b"x"), ("a.csv.gz", b'text,label\n"', b"x" * 999 + b"\n")],
    ids=["array", "quote"],
)
def test_an_endless_value_stops_the_reading(tmp_path, name, before, filler):
    file = InputFile(bomb(tmp_path / name, before, filler, b""))
    with pytest.raises(SourceError, match="16 MiB"):
        list(file.batches())


@pytest.mark.compiled_only
@pytest.mark.parametrize("before", [b"[", b"text,label\n"])
def test_endless_blank_space_is_refused(tmp_path, before):
    with pytest.raises(SourceError, match="blank space"):
        list(InputFile(bomb(tmp_path / "a.gz", before, b" " * 63 + b"\n", b"")).batches())


def test_a_large_message_is_refused_unread():
    [rejected] = ExampleParser(Layout()).parse(Messages([bytes(MAX_RECORD + 1)])).rejected
    assert rejected.reason == "too_large"


@pytest.mark.compiled_only
def test_huge_and_odd_texts_are_learned_and_survive_a_snapshot(tmp_path):
    texts = ["ab" * 500_000, "\\ud83d\\ude0d" * 1_000_000, "half \\ud83d nul \\u0000"]
    (path := tmp_path / "a.jsonl").write_text(
        "".join(f'{{"text": "{text}", "label": {n}}}\n' for n, text in enumerate(texts))
    )
    model = NaiveBayes()
    for batch in InputFile(path).batches():
        batch.teach(model)
    assert model.examples == 3
    assert load(model.to_bytes()).counts() == model.counts()
