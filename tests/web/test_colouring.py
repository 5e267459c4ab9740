import pytest

from streamtext import NaiveBayes
from streamtext.text.features import Features
from streamtext.web.colouring import coloured

TEXTS = [
    "Sooooo LOVELY, not good at all!! :) #happy @bob http://a.test/b",
    "这家店很好吃 finally😍😍\n\tcan’t İstanbul &amp; café",
    "walking to the lovely parks",
]


@pytest.mark.parametrize(
    "features",
    [
        "words",
        "social",
        Features(ngrams=3, suffix=3, char_ngrams=(2, 3), case="mark"),
        Features(ngrams=2, stop_words="english", stemmer="snowball:english"),
    ],
    ids=["words", "social", "pieces", "stems"],
)
@pytest.mark.parametrize("text", TEXTS)
def test_the_pieces_make_up_the_text_and_the_whole_explanation(features, text):
    model = NaiveBayes(features=features)
    model.learn_many([*TEXTS, "good parks, bad at all"], ["a", "a", "a", "b"])
    explanation = model.answer(text, explain=True).explanation
    pieces = coloured(text, model.features, explanation)
    assert "".join(piece for piece, _ in pieces) == text
    assert sum(x for _, x in pieces) == pytest.approx(sum(x for _, x in explanation))


def test_each_feature_colours_its_own_words():
    explanation = [("good", 2.0), ("!good", -4.0), ("lovel*", 1.0), ("好 吃", 3.0)]
    pieces = coloured("good, Lovely. not so good 很好吃", Features.of("social"), explanation)
    assert [piece for piece in pieces if piece[1]] == [
        ("good", 1.0),
        ("Lovely", 1.0),
        ("not", -2.0),
        ("good", -1.0),
        ("好", 1.5),
        ("吃", 1.5),
    ]


def test_only_the_start_of_a_long_text_is_coloured():
    text = "word " * 100_000
    pieces = coloured(text, Features(), [("word", 1.0)])
    assert len(pieces) < 1000 and "".join(piece for piece, _ in pieces) == text


def test_full_width_signs_do_not_join_a_sentence_into_one_piece():
    pieces = coloured(
        "很好\uff0c但慢\uff01\u3002", Features.of("social"), [("好", 2.0), ("慢", -1.0)]
    )
    assert [piece for piece in pieces if piece[1]] == [("好", 2.0), ("慢", -1.0)]
