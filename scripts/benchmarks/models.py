"""The models through their Python calls, on raw text, in texts per CPU-second."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import peers
from benchmarks.harness import Row, corpus, cpu_seconds
from streamtext import Blend, LinearSVM, LogisticRegression, Model, MultiLabel, NaiveBayes

TWEETS = "tweeteval_sentiment"
OTHERS = ("sentiment140_100k", "tweets_multilingual", "20newsgroups", "banking77", "chinese_waimai")


def run() -> Iterator[Row]:
    for name in (TWEETS, *OTHERS):
        yield from batches(name)
    yield from singles()
    yield from ten_times()


def speed(count: int, work: Callable[[], object]) -> float:
    return count / cpu_seconds(work, 5)


def batches(name: str) -> Iterator[Row]:
    texts, labels = corpus(name)
    with TemporaryDirectory() as folder:
        theirs = {n: peers.batch_speeds(Path(folder), texts, labels, n) for n in (1, 2)}

    def learn_and_predict(title: str, make: Callable[[], Model], ngrams: int, target: float):
        model = make()
        model.learn_many(texts, labels)
        for verb, work in (
            ("learn", lambda: make().learn_many(texts, labels)),
            ("predict", lambda: model.predict_many(texts)),
        ):
            peer, best = max(theirs[ngrams][verb].items(), key=lambda item: item[1])
            yield Row(f"{name}: {title} `{verb}_many`", speed(len(texts), work), peer, best, target)

    def test_then_train(title: str, make: Callable[[], Model], ngrams: int, target: float | None):
        ours = speed(len(texts), lambda: make().test_then_learn(texts, labels))
        vw = theirs[ngrams]["learn"]["Vowpal Wabbit"]
        return Row(f"{name}: {title} test-then-train", ours, "Vowpal Wabbit", vw, target)

    words = partial(NaiveBayes, "words")
    yield from learn_and_predict("naive Bayes `words`", words, 1, 4 if name == TWEETS else 2)
    yield from learn_and_predict("naive Bayes defaults", NaiveBayes, 2, 2)
    yield test_then_train("logistic `words`", partial(LogisticRegression, "words"), 1, 2)
    yield test_then_train("logistic `bigrams`", partial(LogisticRegression, "bigrams"), 2, 2)
    yield test_then_train("blend defaults", Blend, 2, 1)
    if name == TWEETS:
        yield test_then_train("SVM `bigrams`", partial(LinearSVM, "bigrams"), 2, None)
        yield test_then_train("multi-label `bigrams`", partial(MultiLabel, "bigrams"), 2, None)
        for variant in ("bernoulli", "complement"):
            make = partial(NaiveBayes, "words", variant=variant)
            yield from learn_and_predict(f"{variant} `words`", make, 1, 2)


def singles() -> Iterator[Row]:
    texts, labels = corpus(TWEETS)

    def learn(model):
        for text, label in zip(texts, labels, strict=True):
            model.learn_one(text, label)
        return model

    def ask(call, count):
        for text in texts[:count]:
            call(text)

    for features, ngrams in (("words", 1), ("social", 2)):
        make, river = partial(NaiveBayes, features), peers.river_model(ngrams)
        ours = speed(len(texts), lambda make=make: learn(make()))
        theirs = len(texts) / cpu_seconds(partial(learn, river), 1)
        yield Row(f"`{features}` `learn_one`", ours, "River", theirs, 40)
        model = learn(make())
        for verb in ("predict_one", "predict_proba_one"):
            ours = speed(len(texts), partial(ask, getattr(model, verb), len(texts)))
            theirs = 5000 / cpu_seconds(partial(ask, getattr(river, verb), 5000), 2)
            yield Row(f"`{features}` `{verb}`", ours, "River", theirs, 40)


def ten_times() -> Iterator[Row]:
    """Different texts throughout, so that the vocabulary grows as it would."""
    texts, labels = corpus("sentiment140_100k")
    small = speed(10_000, lambda: NaiveBayes().learn_many(texts[:10_000], labels[:10_000]))
    large = speed(len(texts), lambda: NaiveBayes().learn_many(texts, labels))
    yield Row("defaults `learn_many`, 100,000 tweets", large, "10,000 tweets", small)
