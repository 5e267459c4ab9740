import math
import random
from collections import Counter
from itertools import combinations

import pytest
from support import corpus, made_up

from streamtext import BadRecord, ConfigError, Features
from streamtext.analysis import Corpus, split_sentences
from streamtext.analysis.dispersion import Dispersion
from streamtext.analysis.words import FUNCTION_WORDS, written
from streamtext.text.scanner import Scanner

ALL = 10**9
words = Scanner(Features(), 10**6).words


def counted(texts, labels=None, features="words", **settings):
    result = Corpus(features, **settings)
    result.add_many(texts, labels)
    return result


def counts(found):
    return {entry.text: entry.frequency for entry in found}


@pytest.fixture(params=["made up", pytest.param("real", marks=pytest.mark.compiled_only)])
def examples(request):
    if request.param == "real":
        return corpus("airline_tweets", 3000)
    texts, labels = made_up(150)
    return [text.replace("w2 ", "the ").replace("w3 ", "end. ") for text in texts], labels


def scopes(examples, **settings):
    """The whole corpus's and each label's statistics, with the tokens of their sentences."""
    whole = counted(*examples, **settings)
    for label, part in {None: whole, **whole.labels}.items():
        texts = [text for text, own in zip(*examples, strict=True) if label in (None, own)]
        found = [words(sentence) for text in texts for sentence in split_sentences(text)]
        assert part.texts == len(texts)
        yield part, list(filter(None, found))


def test_association_by_the_worked_formulas():
    statistics = counted(["new york is new", "new york", "york is big and old"])
    total, together, new, york = 11, 2, 3, 3
    for by, expected in (
        ("pmi", math.log2(total * together / (new * york))),
        ("t", (together - new * york / total) / math.sqrt(together)),
    ):
        scores = {pair.text: pair.score for pair in statistics.collocations(by=by, min_count=2)}
        assert scores["new york"] == pytest.approx(expected)
        assert scores.keys() == {"new york", "york is"}


def test_counts_and_collocations_agree_with_nltk(examples):
    from nltk import FreqDist, ngrams
    from nltk.collocations import BigramAssocMeasures as Measures
    from nltk.collocations import BigramCollocationFinder

    for part, sentences in scopes(examples):
        finder = BigramCollocationFinder.from_documents(sentences)
        frequencies = finder.word_fd
        assert (part.sentences, part.tokens) == (len(sentences), frequencies.N())
        assert part.tokens_per_type == frequencies.N() / frequencies.B()
        assert counts(part.top(ALL)) == frequencies
        assert part.top(1)[0].score == part.proportion(frequencies.max())
        assert part.proportion(frequencies.max()) == frequencies.freq(frequencies.max())
        assert part.spectrum() == Counter(frequencies.values())
        assert part.word_lengths() == Counter(map(len, frequencies.elements()))
        triples = FreqDist(" ".join(three) for each in sentences for three in ngrams(each, 3))
        assert counts(part.top(ALL, n=3)) == {written(k): n for k, n in triples.items()}
        finder.apply_freq_filter(2)
        for by, measure in (("pmi", Measures.pmi), ("t", Measures.student_t)):
            expected = {written(" ".join(k)): score for k, score in finder.score_ngrams(measure)}
            found = part.collocations(ALL, by=by, min_count=2)
            assert {pair.text: pair.score for pair in found} == pytest.approx(expected)
            assert part.collocations(5, by=by, min_count=2) == found[:5]
            assert [pair.score for pair in found] == pytest.approx(list(expected.values()))


def is_content(word):
    return word not in FUNCTION_WORDS and not word.isdecimal()


@pytest.mark.parametrize("window", [1, 4, "sentence"])
def test_cooccurrence(examples, window):
    from nltk.collocations import BigramCollocationFinder

    for part, sentences in scopes(examples, window=window):
        expected = Counter()
        for sentence in sentences:
            if window == "sentence":
                pairs = Counter(combinations(set(sentence), 2))
            else:
                pairs = BigramCollocationFinder.from_words(sentence, window + 1).ngram_fd
            for (a, b), count in pairs.items():
                if a != b and is_content(a) and is_content(b):
                    expected[min(a, b), max(a, b)] += count
        assert {(a, b): count for a, b, count, _ in part.cooccurrences(ALL)} == expected
        a, b, count, score = part.cooccurrences(1, by="pmi", min_count=2)[0]
        assert 2**score == pytest.approx(part.tokens * count / part.count(a) / part.count(b))


@pytest.mark.parametrize("n", [1, 2])
def test_distinctive_words_agree_with_scipy(examples, n):
    from scipy.stats import chi2_contingency

    whole = counted(*examples)
    for part in whole.labels.values():
        found = part.distinctive(5, n=n)
        assert len(found) == 5
        for text, here, score in found:
            there, rest = whole.count(text) - here, whole.tokens - part.tokens
            table = [[here, part.tokens - here], [there, rest - there]]
            assert here / part.tokens > there / rest
            assert score == pytest.approx(chi2_contingency(table, False, "log-likelihood")[0])
    assert counted(["one label"], ["a"])["a"].distinctive() == whole.distinctive() == []


def test_terms_leave_out_fragments_and_function_words():
    texts = ["the credit card limit"] * 4 + ["a credit card"] * 3 + ["bill of lading"] * 2
    assert {term.text: term.score for term in counted(texts).terms()} == {
        "credit card limit": 4 * math.log2(3),
        "bill of lading": 2 * math.log2(3),
        "credit card": 3,
    }


def test_punctuation_links_and_mentions_end_a_phrase():
    statistics = counted(["@sam So late, again :( #fail http://t.co/a1 很好吃"], features="social")
    assert set(counts(statistics.top())) == {"so", "late", "again", ":(", "#fail", *"很好吃"}
    assert set(counts(statistics.top(n=2))) == {"so late", "again :(", ":( #fail", "很好", "好吃"}
    assert [statistics.count(phrase) for phrase in ("SO LATE", "好吃", "late again")] == [1, 1, 0]


def test_feature_settings_shape_the_words_but_add_nothing():
    features = Features.preset(
        "social", stop_words=["cats"], stemmer="snowball:english", idf="log2"
    )
    statistics = counted(["Not running, runs: cats because"], features=features)
    assert counts(statistics.top()) == {"run": 2, "not": 1, "becaus": 1}
    assert counts(statistics.top(content=True)) == {"run": 2, "not": 1}


def test_labels_follow_the_models_rule():
    statistics = counted(list("abcdef"), ["Neg", " neg", 1, "1", None, ["neg", "x", "X"]])
    assert {label: part.texts for label, part in statistics.labels.items()} == {
        "Neg": 3,
        1: 2,
        "x": 1,
    }
    assert (statistics.texts, statistics["NEG"].count("f")) == (6, 1)
    with pytest.raises(KeyError):
        statistics["other"]


def test_bad_input_changes_nothing():
    statistics = counted(["a b"], ["x"], max_labels=2)
    for text, label in ((None, "y"), ("a", ""), ("a" * 2_000_001, "y"), ("a", 0.5)):
        with pytest.raises(BadRecord):
            statistics.add(text, label)
    assert (statistics.texts, statistics.tokens, list(statistics.labels)) == (1, 2, ["x"])
    statistics.add("a", "y")
    with pytest.raises(BadRecord, match="label field"):
        statistics.add("a", "z")
    for wrong in (lambda: statistics.top(n=4), statistics.cooccurrences, lambda: Corpus(window=51)):
        with pytest.raises(ConfigError):
            wrong()


def test_an_empty_corpus():
    empty = counted(["", "?"], ["a", "a"], features="social")
    for part in (empty, empty["a"]):
        assert (part.texts, part.sentences, part.tokens_per_type) == (2, 0, 0)
        assert part.top() == part.collocations() == part.terms() == part.distinctive() == []


@pytest.mark.parametrize("endless", [False, True])
def test_at_the_cap_counts_stay_within_the_stated_error(endless):
    chance = random.Random(0)
    texts = [
        " ".join(
            f"w{int(chance.paretovariate(0.1)) if endless else chance.randrange(60)}"
            for _ in range(12)
        )
        + " new york"
        for _ in range(600)
    ]
    labels = [i % 3 for i in range(600)]
    exact, capped = counted(texts, labels, window=2), Corpus("words", window=2, max_bytes=10**6)
    for text, label in zip(texts, labels, strict=True):
        capped.add(text, label)
        assert capped.tally.vocabulary.bytes_used() <= 10**6
    assert exact.undercount == {"words": 0, "phrases": 0}
    assert capped.undercount["phrases"] > 0
    assert endless or capped.undercount["words"] == 0
    for truth, part in ((exact, capped), (exact[1], capped[1])):
        assert (part.tokens, part.count("new york")) == (truth.tokens, truth.texts)
        for n in (1, 2, 3):
            found = counts(part.top(ALL, n=n))
            errors = [count - found.get(text, 0) for text, count, _ in truth.top(ALL, n=n)]
            assert 0 <= min(errors) <= max(errors)
            assert max(errors) <= capped.undercount["words" if n == 1 else "phrases"]


@pytest.mark.parametrize("size", [7, 200, 1001])
def test_dispersion(size):
    statistics = Corpus("words")
    dispersion = Dispersion(statistics, {"Rare bird": "rare bird", "absent": "absent"})
    hits = [i % 3 == 0 and i > size / 2 for i in range(size)]
    for hit in hits:
        statistics.add("a rare bird" if hit else "a bird")
        dispersion.advance()
    expected = [sum(hits[i : i + dispersion.stretch]) for i in range(0, size, dispersion.stretch)]
    assert dispersion.counts() == {"Rare bird": expected, "absent": [0] * len(expected)}
    assert min(size, 100) <= len(expected) <= 200
