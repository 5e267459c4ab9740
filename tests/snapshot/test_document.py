import hashlib
import json
import random

import pytest
from support import made_up

from streamtext import ConfigError, Features, NaiveBayes, SnapshotError, load
from streamtext.base.lazy_list import LazyList
from streamtext.errors import DamagedSnapshot
from streamtext.models.algorithms import ALGORITHMS
from streamtext.models.recipe import Recipe
from streamtext.snapshot import Positions, Span
from streamtext.storage import document


def trained(model=None, count=60):
    model = model or NaiveBayes()
    model.learn_many(*made_up(count))
    return model


def sealed(body):
    """A document with a true checksum, whatever it holds."""
    return body + f',\n"checksum":"sha256:{hashlib.sha256(body).hexdigest()}"}}\n'.encode()


def body_of(data):
    return data[: data.rindex(b',\n"checksum"')]


def plain(value):
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | LazyList) else value


def test_any_json_parser_reads_a_snapshot_and_can_check_it():
    data = trained().to_bytes()
    parsed = json.loads(data)
    assert (parsed["format"], parsed["version"], parsed["examples"]) == ("streamtext", 2, 60)
    assert sealed(body_of(data)) == data
    assert plain(document.decode(data, "it")) == parsed


@pytest.mark.parametrize("seed", range(20))
def test_reading_by_lines_equals_reading_the_whole(seed):
    chance = random.Random(seed)
    leaves = ["[\n\t", "\n]", "NaN", ",", "é😍\ud800", '\n"context":', "", None, 1.5, -3, True]

    def value(depth):
        kind = chance.randrange(5 if depth else 3)
        if kind == 0:
            return chance.choice(leaves)
        items = chance.choices(leaves, k=chance.choice([0, 1, 7, 600]))
        if kind == 1:
            return items
        if kind == 2:
            return LazyList(len(items), chance.choice([1, 3, 100]), lambda a, b: items[a:b])
        inner = {f"k{n}": value(depth - 1) for n in range(chance.randrange(4))}
        return inner if kind == 3 else [inner, inner]

    state = {f"part{n}": value(3) for n in range(5)}
    expected = plain(state)
    data = b"".join(document.Encoding(state))
    assert plain(document.decode(data, "it")) == json.loads(data)
    assert json.loads(data).items() >= expected.items()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_saving_does_not_change_the_future(algorithm):
    texts, labels = made_up(120)
    whole, stopped = Recipe(algorithm).build(), Recipe(algorithm).build()
    whole.test_then_learn(texts, labels)
    stopped.test_then_learn(texts[:70], labels[:70])
    data = stopped.to_bytes()
    resumed = load(data)
    assert resumed.to_bytes() == data
    resumed.test_then_learn(texts[70:], labels[70:])
    assert resumed.to_bytes() == whole.to_bytes()


def test_labels_keep_their_first_spelling_and_type():
    model = NaiveBayes()
    model.learn_many(["a", "b", "c", "d", "e"], [1, "1", True, "Bad", " bad"])
    saved = json.loads(load(model.to_bytes()).to_bytes())
    assert json.dumps(saved["labels"]) == '[1, true, "Bad"]'
    assert saved["label_examples"] == [2, 1, 2]


def test_settings_survive_and_a_custom_tokenizer_must_be_passed_again():
    def by_dashes(text):
        return text.split("-")

    model = NaiveBayes(Features(tokenizer=by_dashes), alpha=0.3)
    model.learn_many(["good-film", "bad-film"], ["yes", "no"])
    with pytest.raises(ConfigError, match="custom tokenizer <by_dashes>"):
        load(model.to_bytes())
    again = load(model.to_bytes(), tokenizer=by_dashes)
    assert again.predict_proba_one("good-film") == model.predict_proba_one("good-film")


def test_large_positions_are_exact():
    model = trained()
    Positions.of(model).add(Span("topic", 0, 1846987139428634858, "mark"))
    assert Positions.of(load(model.to_bytes())).spans() == Positions.of(model).spans()


def test_no_cut_and_no_changed_byte_goes_unnoticed():
    data = trained(count=10).to_bytes()
    chance = random.Random(0)
    edges = [*range(60), *range(len(data) - 100, len(data) - 1)]
    for at in edges + chance.sample(range(len(data) - 1), 200):
        with pytest.raises(DamagedSnapshot):
            load(data[:at])
        with pytest.raises(SnapshotError):
            load(data[:at] + bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1 :])


def test_windows_line_ends_and_a_byte_order_mark_change_nothing():
    data = trained().to_bytes()
    assert load(b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")).to_bytes() == data


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: b"", "is empty"),
        (lambda data: json.dumps(json.loads(data), indent=2).encode(), "reformatted"),
        (lambda data: json.dumps(json.loads(data) | {"version": 7}).encode(), "version 7.*upgrade"),
        (lambda data: b'{"text": "hi", "label": 1}\n', "not a streamtext snapshot"),
        (lambda data: b'{"words": {}}', "import-goml"),
        (lambda data: sealed(body_of(data) + b","), "not valid JSON"),
        (lambda data: sealed(body_of(data) + b',"x":NaN'), "not valid JSON"),
        (lambda data: sealed(body_of(data) + b',"x":[\n\t1'), "not valid JSON"),
        (lambda data: sealed(body_of(data).replace(b"[\n\t", b"[\n\t,")), "not a valid snapshot"),
        (lambda data: sealed(body_of(data) + b',"labels":7'), "not a valid snapshot"),
        (lambda data: sealed(body_of(data) + b',"vocabulary":[]'), "not a valid snapshot"),
        (lambda data: sealed(body_of(data) + b',"context":{"positions":[1]}'), "not a valid"),
    ],
)
def test_the_error_names_the_cause(change, message):
    with pytest.raises(SnapshotError, match=message):
        load(change(trained(count=5).to_bytes()))


def test_a_value_that_is_not_json_is_refused():
    model = trained(count=5)
    model.attachments["note"] = {1, 2}
    with pytest.raises(SnapshotError, match="not JSON"):
        model.to_bytes()
