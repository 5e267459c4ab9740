import gzip
import json
import random
from collections import Counter
from itertools import islice

import pytest

from streamtext import SourceError
from streamtext.records import InputFile, Layout
from streamtext.records.files import byte_stream
from streamtext.records.files.identity import overlap
from streamtext.snapshot import Positions

WRITERS = {
    "jsonl": lambda texts: "".join(f'{{"text": "{text}", "label": 1}}\n' for text in texts),
    "csv": lambda texts: "label,text\n" + "".join(f'1,"{text}"\n' for text in texts),
    "json": lambda texts: json.dumps([{"text": text, "label": 1} for text in texts]),
    "txt": lambda texts: "".join(f"__label__1 {text}\n" for text in texts),
}
TEXTS = [f"text number {n}" for n in range(300)]


class Learner:
    """Positions that pass through JSON between readings, as in a snapshot."""

    def __init__(self, folder):
        self.folder = folder
        self.saved = {}

    @property
    def positions(self):
        return Positions(self.saved)

    def learn(self, name, content=None, most=None, again=False, **layout):
        if content is not None:
            (self.folder / name).write_bytes(content.encode() if type(content) is str else content)
        self.saved = json.loads(json.dumps(self.saved))
        self.file = InputFile(self.folder / name, Layout(**layout))
        texts = []
        for batch in islice(self.file.batches(self.positions, again=again), most):
            texts += batch.texts
            for span in batch.spans:
                self.positions.add(span)
        return texts


@pytest.fixture
def learner(tmp_path, monkeypatch):
    monkeypatch.setattr(byte_stream, "BLOCK", 500)
    return Learner(tmp_path)


@pytest.mark.parametrize("form", WRITERS)
def test_a_learned_file_is_known_under_any_name_and_packing(learner, form):
    content = WRITERS[form](TEXTS)
    assert learner.learn(f"a.{form}", content) == TEXTS
    assert learner.learn(f"a.{form}") == []
    assert (learner.file.learned, learner.file.sources) == (300, list(learner.positions))
    assert learner.learn(f"b.{form}", content.replace("\n", "\r\n")) == []
    assert learner.learn(f"c.{form}.gz", gzip.compress(content.encode())) == []
    assert learner.learn(f"a.{form}", again=True) == TEXTS


@pytest.mark.parametrize("form", WRITERS)
@pytest.mark.parametrize("seed", range(10))
def test_growth_and_interruptions_count_each_record_once(learner, form, seed):
    chance = random.Random(seed)
    sizes = [*sorted(chance.sample(range(1, 300), 5)), 300]
    learned = []
    for size in sizes:
        content = WRITERS[form](TEXTS[:size])
        content = content.rstrip() if chance.random() < 0.5 else content
        learned += learner.learn(f"a.{form}", content, most=chance.choice([1, 2, None]))
    learned += learner.learn(f"a.{form}")
    assert learned == TEXTS


@pytest.mark.parametrize("form", WRITERS)
@pytest.mark.parametrize("shared", [1, 10])
def test_files_that_only_begin_alike_are_different_files(learner, form, shared):
    other = TEXTS[:shared] + [text.upper() for text in TEXTS[shared:]]
    assert learner.learn(f"a.{form}", WRITERS[form](TEXTS)) == TEXTS
    assert learner.learn(f"a.{form}", WRITERS[form](other)) == other
    assert learner.learn(f"b.{form}", WRITERS[form](TEXTS)) == []


def test_two_continuations_of_one_file_add_only_their_own_records(learner):
    write = WRITERS["jsonl"]
    learner.learn("a", write(TEXTS[:100]))
    assert learner.learn("a", write(TEXTS[:200])) == TEXTS[100:200]
    assert learner.learn("b", write(TEXTS[:100] + TEXTS[200:])) == TEXTS[200:]
    assert learner.learn("c", write(TEXTS[:100])) == learner.learn("a") == learner.learn("b") == []


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_a_line_that_was_half_written_is_read_once_it_is_whole(learner, form):
    content = WRITERS[form](TEXTS)
    cut = content.index(TEXTS[100]) + 4
    assert learner.learn(f"a.{form}", content[:cut]) == TEXTS[:100]
    assert learner.learn(f"a.{form}", content) == TEXTS[100:]
    assert learner.learn(f"a.{form}") == []


def test_a_wrong_setting_leaves_no_position_that_the_right_one_would_trip_on(learner):
    texts = [*TEXTS, *["café"] * 10]
    with pytest.raises(SourceError, match="no record fits"):
        learner.learn("a", WRITERS["jsonl"](texts).encode("cp1252")[:3000], labels=["2"])
    assert learner.saved == {}
    with pytest.raises(SourceError, match="--encoding"):
        learner.learn("a", WRITERS["jsonl"](texts).encode("cp1252"))
    done = learner.positions.next(*learner.positions)
    assert learner.learn("a", encoding="cp1252") == texts[done:]


def test_a_folder_adds_only_its_new_files(learner, tmp_path):
    def add(*names):
        for name in names:
            (path := tmp_path / "docs" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(name[-1])

    add("x/b", "x/d", "y/b")
    assert Counter(learner.learn("docs")) == {"b": 2, "d": 1}
    add("x/a", "z/c")
    (tmp_path / "docs").rename(tmp_path / "moved")
    assert learner.learn("moved") == ["a", "c"]
    assert (learner.learn("moved"), learner.file.learned) == ([], 5)


def test_overlap_sees_versions_of_a_file_but_not_files_that_only_begin_alike(learner, tmp_path):
    write = WRITERS["jsonl"]
    learner.learn("short", write(TEXTS[:200]))
    longer, alike = Learner(tmp_path), Learner(tmp_path)
    longer.learn("long", write(TEXTS).replace("\n", "\r\n"))
    alike.learn("alike", write(TEXTS[:40] + TEXTS[100:]))
    assert overlap(learner.positions, longer.positions) == "short"
    assert overlap(learner.positions, alike.positions) is None
    assert set(learner.positions).isdisjoint(alike.positions)
