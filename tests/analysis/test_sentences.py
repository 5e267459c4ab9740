import random

import pytest

from streamtext.analysis import split_sentences
from streamtext.analysis.sentences import pieces


@pytest.mark.parametrize(
    "marked",
    [
        "It rained. |We left! |Did you? |no",
        "Mr. Smith met Dr. J. Watson at 3.30 p.m. on example.org. |So did I. |Bye",
        "I can't. |It costs 5k. |No.",
        'He said "stop." |(She did.) |"Why?", he asked.',
        "well... maybe… not... |Fine",
        "Great!!! :) 😍",
        "A heading\n\n|A line\nthat wraps",
        "很好吃。|“真的！”|送餐快!|不错",
        "यह अच्छी है। |वह नहीं",
        '<p>One <a title="A. B">link</a>.|</p><p>Two.</p>',
        "... and so on",
    ],
)
def test_boundaries(marked):
    assert split_sentences(marked.replace("|", "")) == [s.strip() for s in marked.split("|")]


def test_no_text_has_no_sentence():
    assert split_sentences("") == split_sentences(" \n") == []


@pytest.mark.parametrize("unit", ["word ", "字", "😍", "a,"])
def test_an_endless_sentence_is_cut(unit):
    assert 2000 <= max(map(len, split_sentences(unit * 5000))) + 1 <= 4001


def test_nothing_is_lost():
    chance = random.Random(0)
    parts = ["a", "Mr", "I", ".", "!", "…", "。", "”", " ", "\n", "<", "<p>", "字", ",", "\ud800"]
    for _ in range(1000):
        text = "".join(chance.choices(parts, k=chance.randrange(14)))
        assert "".join(pieces(text)) == text
