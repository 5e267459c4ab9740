"""One grid of checks over every algorithm."""

import copy
import math
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from support import made_up

from streamtext import BadRecord, ConfigError, Features, load
from streamtext.models.algorithms import ALGORITHMS
from streamtext.models.recipe import Recipe

TEXTS, LABELS = made_up(300)
QUERIES = made_up(20, seed=9)[0]


@pytest.fixture(params=list(ALGORITHMS))
def make(request):
    def build(features=None, **settings):
        return Recipe(request.param, features, settings=settings).build()

    return build


def trained(make, **settings):
    model = make(**settings)
    model.learn_many(TEXTS, LABELS)
    return model


def likeliest(model, text):
    probabilities = model.predict_proba_one(text)
    return max(probabilities, key=probabilities.get)


def is_multi(model):
    return model.algorithm == "multi-label"


def test_cold_start(make):
    model = make()
    assert model.predict_one("hello") is None
    assert model.predict_proba_one("hello") == {}
    assert load(model.to_bytes()).answer("hello", explain=True).label is None
    model.learn_one("hello", "only")
    assert model.predict_one("hello") == (["only"] if is_multi(model) else "only")


def test_it_learns(make):
    model = trained(make)
    texts, labels = made_up(200, seed=5)
    assert sum(likeliest(model, x) == y for x, y in zip(texts, labels, strict=True)) > 140


def test_a_long_text_does_not_underflow(make):
    model = trained(make, features="words")
    probabilities = model.predict_proba_one("c0x1 c0x2 c0x3 " * 2000)
    assert all(0 <= chance <= 1 for chance in probabilities.values())
    assert is_multi(model) or sum(probabilities.values()) == pytest.approx(1)
    assert max(probabilities, key=probabilities.get) == "positive"


def test_predicting_changes_nothing(make):
    model = trained(make)
    first = model.answer("unheard of w1")
    saved = model.to_bytes()
    assert model.answer("unheard of w1") == first
    assert model.to_bytes() == saved


def test_unknown_words_do_not_decide(make):
    model = make()
    model.learn_many(["good day", "bad day"] * 20, ["up", "down"] * 20)
    assert likeliest(model, "bad " + " ".join(f"zz{n}" for n in range(30))) == "down"


@pytest.mark.parametrize("text", ["", "   ", "wholly unheard words"])
def test_no_evidence_gives_the_prior(make, text):
    model = trained(make)
    answer = model.answer(text)
    assert answer.known == 0
    prior = {label: count / len(TEXTS) for label, count in model.labels.items()}
    assert answer.probabilities == pytest.approx(prior, abs=0.002)


def test_a_late_class_is_learned(make):
    model = trained(make)
    before = model.counts() if model.additive else None
    for n in range(20):
        model.learn_one(f"newcomer arrives n{n}", "late")
    assert likeliest(model, "newcomer arrives") == "late"
    assert likeliest(model, "c1x1 c1x2 c1x3") == "negative"
    if before:
        assert {name: model.counts()[name] for name in list(before)[:5]}.items() <= before.items()


@pytest.mark.parametrize("place", [0, 500, 1000])
def test_the_least_trained_class_does_not_win_short_texts(make, place):
    model = make()
    labels = ["common"] * 1000
    labels[place:place] = ["rare", "rare"]
    model.learn_many([f"the w{n % 7} t{n % 50}" for n in range(len(labels))], labels)
    assert likeliest(model, "the") == "common"


def test_two_short_examples_do_not_take_over_a_common_word(make):
    model = make()
    texts = [f"the day{n % 3} is{n % 5} w{n % 30}" for n in range(1000)]
    model.learn_many([*texts, "the odd one", "the other"], ["common"] * 1000 + ["rare"] * 2)
    assert likeliest(model, "the") == "common"


def test_the_first_two_examples_both_count(make):
    model = make()
    model.learn_many(["I love the city", "I hate traffic"], ["positive", "negative"])
    assert [likeliest(model, text) for text in ("lovely city", "hate")] == ["positive", "negative"]


@pytest.mark.parametrize("order", [list, partial(sorted, key=lambda example: example[1])])
@pytest.mark.parametrize("settings", [{}, {"half_life": 70}])
def test_batches_and_saving_do_not_change_the_future(make, order, settings):
    examples = order(zip(TEXTS, LABELS, strict=True))[:200]
    single, batched = make(**settings), make(**settings)
    for text, label in examples:
        single.learn_one(text, label)
    for start in range(0, len(examples), 7):
        batched.learn_many(*zip(*examples[start : start + 7], strict=True))
        if start % 49 == 0:
            batched = load(batched.to_bytes())
    assert batched.to_bytes() == single.to_bytes()
    assert batched.predict_proba_many(QUERIES) == list(map(single.predict_proba_one, QUERIES))
    assert batched.predict_many(QUERIES) == list(map(single.predict_one, QUERIES))


@pytest.mark.parametrize("features", ["social", Features(idf="smooth", norm=2), Features(min_df=2)])
def test_test_then_learn_is_predict_then_learn(make, features):
    if make().settings.get("variant") == "bernoulli" and Features.of(features).idf:
        with pytest.raises(ConfigError):
            make(features)
        return
    one, other = make(features), make(features)
    outcomes = one.test_then_learn(TEXTS[:80], LABELS[:80], probabilities=True)
    for text, label, row in zip(TEXTS, LABELS, outcomes.probabilities, strict=False):
        assert list(other.predict_proba_one(text).values()) == pytest.approx(row)
        other.learn_one(text, label)
    assert load(one.to_bytes()).predict_proba_many(QUERIES) == one.predict_proba_many(QUERIES)


def test_settings_survive_loading(make):
    def by_bars(text):
        return text.split("|")

    model = make(Features(ngrams=2, tokenizer=by_bars), priors="equal")
    model.learn_many(["a b|c", "d|e"], ["x", "y"])
    for twin in load(model.to_bytes(), tokenizer=by_bars), copy.deepcopy(model):
        assert twin.answer("a b|c") == model.answer("a b|c")
        assert twin.settings == model.settings
    with pytest.raises(ConfigError, match="custom tokenizer <by_bars>"):
        load(model.to_bytes())


def test_very_long_words_survive_loading(make):
    model = make()
    model.learn_many(["ab" * 5000, "éx" * 500], [0, 1])
    assert likeliest(load(model.to_bytes()), "éx" * 500) == 1


def test_labels_keep_their_first_spelling_and_type(make):
    model = make()
    for label in (1, 1.0, "1", " 1.0 ", True, "TRUE", "Negative", " negative"):
        model.learn_one("text", label)
    for each in model, load(model.to_bytes()):
        assert list(each.labels.items()) == [(1, 4), ("true", 2), ("Negative", 2)]
    exact = make(exact_labels=True)
    exact.learn_many(["a", "b", "c"], ["Up", "up", False])
    assert [repr(label) for label in load(exact.to_bytes()).labels] == ["'Up'", "'up'", "False"]


@pytest.mark.parametrize(
    "example",
    [
        *[("new", y) for y in (None, "", " ", math.nan, 0.5, {}, [None], "x" * 1001, 1 << 70)],
        *[("new", "new", weight) for weight in (0, -1, math.inf, math.nan, "2")],
        (None, "new"),
    ],
)
def test_a_bad_example_changes_nothing(make, example):
    model = make()
    model.learn_many(TEXTS[:5], LABELS[:5])
    saved = model.to_bytes()
    with pytest.raises(BadRecord):
        model.learn_one(*example)
    assert model.to_bytes() == saved


def test_a_batch_names_or_reports_its_bad_items(make):
    model, errors = make(max_labels=2), []
    model.learn_many(
        ["a", "b", "c", "d"], [1, None, 2, 3], on_error=lambda *error: errors.append(error)
    )
    assert [(i, error.reason) for i, error in errors] == [(1, "label"), (3, "too_many_labels")]
    assert model.examples == 2
    with pytest.raises(BadRecord, match="item 1"):
        model.predict_many(["fine", None])
    with pytest.raises(ValueError, match="as many labels"):
        model.learn_many(["a"], [])


def test_weights_and_priors_tilt_the_answer(make):
    plain = trained(make).predict_proba_one("w1 w2")["neutral"]
    heavy = make()
    heavy.learn_many(TEXTS, LABELS, [5 if label == "neutral" else 1 for label in LABELS])
    for has_offsets in (
        heavy,
        trained(make, class_weights={"NEUTRAL": 5}),
        trained(make, priors={"neutral": 8, "positive": 1}),
    ):
        if has_offsets is not heavy or has_offsets.settings.get("variant") != "complement":
            assert has_offsets.predict_proba_one("w1 w2")["neutral"] > plain + 0.05
    for even in {"priors": "equal"}, {"class_weights": "balanced"}:
        assert len(set(trained(make, **even).predict_proba_one("").values())) == 1


def test_explanations_name_what_decided(make):
    model = trained(make)
    answer = model.answer("c1x1 c1x2 c1x3 w1 unheard", explain=True, min_confidence=1)
    assert answer.unsure
    assert answer.explanation[0][0].startswith("c1x")
    assert answer.explanation[0][1] > 0
    assert not any("unheard" in name for name, _ in answer.explanation)
    assert "c1x" in model.telling_features(3)["negative"][0][0]


def test_forgetting_follows_a_swap(make):
    model = trained(make, half_life=60)
    swap = {"positive": "negative", "negative": "positive", "neutral": "neutral"}
    model.learn_many(TEXTS[:250], [swap[label] for label in LABELS[:250]])
    assert likeliest(model, "c0x1 c0x2 c0x3 c0x4") == "negative"
    assert model.inexact == ("decayed",)


def test_threads_learn_predict_and_save_at_once(make):
    model, done = make(), threading.Event()

    def watch():
        while not done.is_set():
            model.predict_many(QUERIES[:3])
            saved = load(model.to_bytes())
            assert saved.examples == sum(saved.labels.values())

    with ThreadPoolExecutor() as threads:
        watcher = threads.submit(watch)
        list(threads.map(model.learn_one, TEXTS[:100], LABELS[:100]))
        done.set()
        watcher.result()
    assert model.examples == 100


def test_the_cap_holds_and_telling_words_survive(make):
    model, chance = make("bigrams", max_bytes=1_000_000), random.Random(0)
    texts = [f"{x} " + " ".join(f"once{chance.random()}"[6:18] for _ in range(18)) for x in TEXTS]
    model.learn_many(texts, LABELS)
    texts = [text.replace("1", "z") if n % 2 else text[::-1] for n, text in enumerate(texts)]
    twin = load(model.to_bytes())
    for each in model, twin:
        each.learn_many(texts[:150], LABELS[:150])
    assert twin.to_bytes() == model.to_bytes()
    assert model.inexact == ("pruned",)
    assert model.bytes_used <= 1_000_000
    assert likeliest(model, "c2x3 c2x4 c2x5") == "neutral"


@pytest.mark.compiled_only
def test_a_million_one_off_words_stay_under_the_cap(make):
    model = make("words", max_bytes=2_000_000)
    for n in range(50_000):
        noise = " ".join([f"unique{n}x{k}" for k in range(20)])
        model.learn_one(f"{'good' if n % 2 else 'bad'} {noise}", n % 2)
    assert model.bytes_used <= 2_000_000
    assert [likeliest(model, word) for word in ("bad", "good")] == [0, 1]
