import json
import random
from collections import Counter

import pytest

from streamtext import BadRecord, ConfigError, Features, NaiveBayes
from streamtext.text.documents import MAX_TEXT
from streamtext.text.scanner import Scanner


def bag(document, preset="words", **changes):
    scanner = Scanner(Features.preset(preset, **changes), 1 << 26)
    found = Counter()
    for feature, value in scanner.scan(document, True).items():
        found[scanner.vocabulary.name(feature)] += value
    return found


def test_presets():
    assert bag("a b a") == {"a": 2, "b": 1}
    assert bag("a b a b", "bigrams") == {"a": 2, "b": 2, "a b": 2, "b a": 1}
    assert bag("lovely lovely #day", "social") == dict.fromkeys(
        ["lovely", "lovel*", "#day", "day", "lovely lovely", "lovely #day"], 1
    )


@pytest.mark.parametrize(
    "negator",
    [
        "no",
        "not",
        "nor",
        "never",
        "nothing",
        "nobody",
        "neither",
        "wouldnt",
        "cannot",
        "cant",
        "dont",
        "didnt",
        "doesnt",
        "isnt",
        "wasnt",
        "wont",
        "aint",
        "without",
        "don't",
        "shouldn’t",
        "NOT",
    ],
)
@pytest.mark.parametrize("case", ["lower", "keep"])
def test_negation_marks_three_words(negator, case):
    found = bag(f"{negator} a b c d", negation=3, case=case)
    assert {"!a", "!b", "!c", "d"} < set(found)
    assert len(found) == 5


def test_a_quoted_t_is_no_negation():
    assert set(bag("a 't shirt'", negation=3)) == {"a", "t", "shirt"}


def test_negation_ends_at_a_sign():
    assert set(bag("not bad, good", "social", ngrams=1)) == {"not", "!bad", ",", "good"}


@pytest.mark.parametrize(
    ("changes", "text", "expected"),
    [
        ({"ngrams": 3}, "a b c", ["a", "b", "c", "a b", "b c", "a b c"]),
        ({"prefix": 3, "suffix": 2}, "héllo x", ["héllo", "x", "hél*", "*lo"]),
        ({"char_ngrams": (2, 3)}, "ab", ["ab", "[_a]", "[ab]", "[b_]", "[_ab]", "[ab_]"]),
        ({"case": "mark"}, "WOW Wow I", ["wow", "i", "<caps>"]),
        ({"stop_words": "english", "ngrams": 2}, "the cat is not", ["cat", "not", "cat not"]),
        ({"stop_words": ["Don’t", "É"]}, "don't go é", ["go"]),
        ({"vocabulary": ["Cat"]}, "a cat sat", ["cat"]),
        ({"stemmer": lambda word: word.rstrip("s")}, "cats cat dogs", ["cat", "dog"]),
    ],
)
def test_feature_settings(changes, text, expected):
    assert set(bag(text, **changes)) == set(expected)


def test_metadata_and_ready_bags():
    metadata = {"author": "x", "new": True, "stars": 4, "fans": 5000, "tags": ["a"], "no": None}
    assert set(bag(("hi", metadata), "bigrams")) == {
        *("hi", "author=x", "new=true", "stars=4", "fans=~4096", "tags=a")
    }
    assert bag({"good": 2.5, "zero": 0}) == {"good": 2.5}


@pytest.mark.parametrize(
    "document", [None, 5, b"bytes", ("text", 3), ("text", {"a": {}}), {"a": float("nan")}]
)
def test_bad_documents_are_refused(document):
    with pytest.raises(BadRecord):
        bag(document)


@pytest.mark.parametrize(
    "changes",
    [{"ngrams": 0}, {"case": "x"}, {"char_ngrams": (3, 2)}, {"stop_words": "the"}, {"norm": 0}],
)
def test_bad_settings_name_themselves(changes):
    with pytest.raises(ConfigError, match=next(iter(changes))):
        Features(**changes)


def test_the_text_limit_is_stated():
    with pytest.raises(BadRecord, match="limit is 2,000,000"):
        bag("a" * (MAX_TEXT + 1))


@pytest.mark.compiled_only
@pytest.mark.parametrize(
    "unit",
    [
        "ab",
        "😍",
        "\u0301\u0316",
        "<a ",
        "<a b=",
        "&a",
        "@",
        "#a",
        "a'",
        "<!--",
        "<style>",
        "<a b='",
    ],
)
def test_texts_at_the_limit_are_read(unit):
    """Any of these would outlast the test's time limit if it took quadratic time."""
    scanner = Scanner(Features.preset("social"), 1 << 28)
    assert scanner.scan("x" + unit * ((MAX_TEXT - 1) // len(unit)), True).items()


def test_names_from_version_1_are_respelled_and_added_up():
    names = ["straße", "strasse", "ﬁne day", "straß*", "\u110f" * 4, "city=Gießen"]
    old = NaiveBayes()
    old.add_counts({"x": (1, dict.fromkeys(names, 1))})
    model = NaiveBayes()
    model.restore(old.state() | {"version": 1})
    assert {name: counts["x"] for name, counts in model.counts().items()} == {
        "strasse": 2,
        "fine day": 1,
        "stras*": 1,
        "ㅋㅋ": 1,
        "city=Gießen": 1,
    }


def test_each_name_has_one_id():
    chance = random.Random(0)
    vocabulary = Scanner(Features(), 1 << 26).vocabulary
    ids = {}
    for _ in range(4000):
        parts = ["".join(chance.choices("ab\x7fé好😀", k=chance.randint(1, 12))) for _ in range(2)]
        name = " ".join(parts[: chance.randint(1, 2)])
        assert vocabulary.id_of(name) == ids.get(name, vocabulary.id_of(name))
        assert ids.setdefault(name, vocabulary.id_of(name, True)) == vocabulary.id_of(name)
    assert {vocabulary.name(feature): feature for feature in ids.values()} == ids
    assert vocabulary.id_of("never seen") == vocabulary.id_of("") == -1


def test_a_word_has_one_id_however_it_is_reached():
    """By bit masks, by the rules and by name; across the edges of windows and of hashed blocks."""
    chance = random.Random(1)
    letters = ["az", "az", "az0", "azé"]
    words = ["".join(chance.choices(chance.choice(letters), k=n % 70 + 1)) for n in range(900)]
    scanner = Scanner(Features(), 1 << 26)
    ids = [feature for feature, _ in scanner.scan(" ".join(words), True).items()]
    assert [scanner.vocabulary.name(feature) for feature in ids] == words
    assert [scanner.vocabulary.id_of(word) for word in words] == ids
    for word, feature in zip(words, ids, strict=True):
        assert scanner.scan(f"'{word}'", False).items() == [(feature, 1)]


@pytest.mark.parametrize("size", [3, 40, 3000])
def test_repeats_are_dropped_or_summed_in_order_of_first_appearance(size):
    chance = random.Random(size)
    once, summed = (Scanner(Features(**how), 1 << 26) for how in ({"once": True}, {"min_df": 2}))
    for _ in range(5):
        words = [f"w{chance.randrange(size)}" for _ in range(size)]
        for scanner, expected in (once, dict.fromkeys(words, 1)), (summed, Counter(words)):
            found = scanner.scan(" ".join(words), True).items()
            assert [(scanner.vocabulary.name(n), x) for n, x in found] == list(expected.items())


def test_names_and_counts_are_saved_as_the_standard_library_writes_them():
    chance = random.Random(2)
    names = {"".join(chance.choices('ab"\\\t\x7fé😀', k=chance.randint(1, 40))) for _ in range(300)}
    amounts = [1, 9, 10, 0.5, 123456789, 2**40 + 0.25]
    for labels in range(3), range(12):  # rows with every label, and lists
        counts = {
            y: {x: chance.choice(amounts) for x in chance.sample(sorted(names), 50)} for y in labels
        }
        model = NaiveBayes()
        model.add_counts({y: (1, counts[y]) for y in labels})
        saved = model.to_bytes().decode()
        state = json.loads(saved)
        for items in state["vocabulary"], *state["counts"]:
            assert json.dumps(items, separators=(",", ":"))[1:-1] in saved
        for y, items in zip(state["labels"], state["counts"], strict=True):
            column = [count for item in items for count in ([0] * -item if item < 0 else [item])]
            assert column == [counts[y].get(name, 0) for name in state["vocabulary"]]


def test_a_crowded_index_finds_every_feature():
    """Past half of the cap, buckets overflow into the next."""
    vocabulary = Scanner(Features(), 1 << 10).vocabulary
    names = [f"w{n}" for n in range(3060)]  # just under three quarters of 4,096
    assert [vocabulary.id_of(name, True) for name in names] == list(range(len(names)))
    assert [vocabulary.id_of(name) for name in names] == list(range(len(names)))
    assert {vocabulary.id_of(f"{name}x") for name in names} == {-1}
