"""The files in `version-1` were saved by release 0.1.0, each a model of `EXAMPLES`."""

import json
from pathlib import Path

import pytest

from streamtext import InexactWarning, load

FOLDER = Path(__file__).parent / "version-1"
ANSWERS = json.loads((FOLDER / "answers.json").read_text())
EXAMPLES = [
    ("A wonderful, unforgettable evening :) #happiness", "positive"),
    ("I don't like the overcomplicated instructions!!", "negative"),
    ("@someone the timetable is at https://example.com", "neutral"),
    ("Très chaleureux, 很好吃 😍", "positive"),
    ("Not wonderful &amp; soooo disappointing", "negative"),
    ("Platform 12 opens on Wednesday", "neutral"),
]
TEXTS = ["wonderful instructions", "not chaleureux 好", "the Wednesday timetable :)", ""]


def answers(model):
    return [chance for each in model.predict_proba_many(TEXTS) for chance in each.values()]


@pytest.mark.parametrize("name", ANSWERS)
def test_a_released_snapshot_opens_whole_and_goes_on_learning(name):
    path = FOLDER / f"{name}.json"
    model = load(path)
    saved, released = json.loads(model.to_bytes()), json.loads(path.read_bytes())
    for member in saved.pop("members", {}).values():
        saved |= member
    for key in released.keys() - {"version", "checksum"}:
        assert saved[key] == released[key], key
    assert answers(model) == pytest.approx(ANSWERS[name]["opened"], abs=1e-9)
    model.learn_many(*zip(*EXAMPLES, strict=True))
    assert answers(model) == pytest.approx(ANSWERS[name]["learned again"], abs=1e-9)


def test_its_examples_can_be_unlearned():
    model = load(FOLDER / "naive-bayes.json")
    for text, label in EXAMPLES[:3]:
        with pytest.warns(InexactWarning, match="check that a text was learned"):
            model.unlearn(text, label)
    fresh = type(model)()
    fresh.learn_many(*zip(*EXAMPLES[3:], strict=True))
    assert answers(model) == pytest.approx(answers(fresh), abs=1e-9)
