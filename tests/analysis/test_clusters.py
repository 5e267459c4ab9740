import json
import random

import pytest
from commands import call

from streamtext.analysis import Survey, clusters

pytestmark = pytest.mark.compiled_only


def topics(count):
    chance = random.Random(0)
    names = [("bag", "delay", "meal")[n % 3] for n in range(count)]
    return [
        f"the {name} " + " ".join(f"{name}{chance.randrange(40)}" for _ in range(4))
        for name in names
    ]


def groups(texts, count):
    return Survey(clusters=count, entity_texts=0).run((text, None) for text in texts)


def test_groups_have_their_words_and_typical_texts(tmp_path):
    (path := tmp_path / "posts.txt").write_text("\n".join(f"{t} <b>" for t in topics(300)))
    arguments = ("analyze", path, "--clusters", 3, "--entity-texts", 0)
    found = json.loads(call(*arguments, "--json", "--html", tmp_path / "r.html").stdout)["clusters"]
    assert [group["texts"] for group in found] == [100] * 3
    for group in found:
        assert all(f"the {group['distinctive'][0]['text']} " in text for text in group["typical"])
    assert found[0]["typical"][0] in call(*arguments).stdout
    assert found[0]["typical"][0].replace("<b>", "&lt;b&gt;") in (tmp_path / "r.html").read_text()


def test_a_long_stream_is_sampled_evenly(monkeypatch):
    monkeypatch.setattr(clusters, "_MOST_COUNTED", 200)
    report = groups(sorted(topics(900)), 3)
    assert [group["share"] for group in report["clusters"]] == pytest.approx([1 / 3] * 3, abs=0.1)
    assert "a random 200 of the 900 texts" in report["notes"][-1]


@pytest.mark.parametrize("texts", [[], [""], ["one"], ["!", "the"], ["same text"] * 9])
def test_texts_with_few_differences_make_fewer_groups(texts):
    assert [group["texts"] for group in groups(texts, 5)["clusters"]] == [len(texts)] * any(texts)
