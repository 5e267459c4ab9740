"""The models through their Python calls, on raw text, in texts per CPU-second."""

import random
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import peers
from benchmarks.harness import Row, corpus, in_turns
from streamtext import Blend, LinearSVM, LogisticRegression, Model, MultiLabel, NaiveBayes

TWEETS = ("tweeteval_sentiment", "sentiment140_100k")
OTHERS = ("tweets_multilingual", "20newsgroups", "movie_reviews", "banking77", "chinese_waimai")
VERBS = ("learn", "predict")
VW = "Vowpal Wabbit"


def run() -> Iterator[Row]:
    for name in TWEETS + OTHERS:
        yield from batches(name)
    yield from singles("words", 1)
    yield from singles("social", 2)
    yield from ten_times()
    yield from in_cache()


def batches(name: str) -> Iterator[Row]:
    texts, labels = corpus(name)
    works: dict[object, Callable[[], object]] = {}
    rows: list[tuple[str, str, int, float | None]] = []  # title, the peers' verb, n-grams, target

    def learn_and_predict(title: str, make: Callable[[], Model], ngrams: int, target: float):
        model = make()
        model.learn_many(texts, labels)
        works[f"{title} `learn_many`"] = lambda: make().learn_many(texts, labels)
        works[f"{title} `predict_many`"] = lambda: model.predict_many(texts)
        rows.extend((f"{title} `{verb}_many`", verb, ngrams, target) for verb in VERBS)

    def test_then_train(title: str, make: Callable[[], Model], ngrams: int, target: float | None):
        works[f"{title} test-then-train"] = lambda: make().test_then_learn(texts, labels)
        rows.append((f"{title} test-then-train", "learn", ngrams, target))

    words = partial(NaiveBayes, "words")
    learn_and_predict("naive Bayes `words`", words, 1, 4 if name in TWEETS else 2)
    learn_and_predict("naive Bayes defaults", NaiveBayes, 2, 2)
    test_then_train("logistic `words`", partial(LogisticRegression, "words"), 1, 2)
    test_then_train("logistic `bigrams`", partial(LogisticRegression, "bigrams"), 2, 2)
    test_then_train("blend defaults", Blend, 2, 1)
    if name == TWEETS[0]:
        test_then_train("SVM `bigrams`", partial(LinearSVM, "bigrams"), 2, None)
        test_then_train("multi-label `bigrams`", partial(MultiLabel, "bigrams"), 2, None)
        for variant in ("bernoulli", "complement"):
            learn_and_predict(f"{variant} `words`", partial(words, variant=variant), 1, 2)

    seconds = {}
    with TemporaryDirectory() as folder:
        vw, fasttext, task = peers.write_inputs(Path(folder), peers.tokenized(texts), labels)
        for n in (1, 2):
            works |= {(VW, verb, n): w for verb, w in peers.vowpal_wabbit(vw, task, n).items()}
            for peer, times in (
                ("fastText", peers.fasttext(fasttext, n)),
                ("scikit-learn", peers.scikit_learn(texts, labels, n)),
            ):
                seconds |= {(peer, verb, n): time for verb, time in zip(VERBS, times, strict=True)}
        seconds |= in_turns(works, 3 if name == "20newsgroups" else 7)
    for title, verb, n, target in rows:
        rivals = [VW] if "test-then" in title else [VW, "fastText", "scikit-learn"]
        best, peer = min((seconds[rival, verb, n], rival) for rival in rivals)
        yield Row(f"{name}: {title}", len(texts) / seconds[title], peer, len(texts) / best, target)


def singles(features: str, ngrams: int) -> Iterator[Row]:
    texts, labels = corpus(TWEETS[0])

    def learn(model, count=None):
        for text, label in zip(texts[:count], labels, strict=False):
            model.learn_one(text, label)
        return model

    def ask(call, count=None):
        for text in texts[:count]:
            call(text)

    few = 4000  # for River, whose speed does not depend on how many it is given
    ours, river = learn(NaiveBayes(features)), learn(peers.river_model(ngrams))
    pairs = {"learn_one": (lambda: learn(NaiveBayes(features)), partial(learn, river, few))}
    for verb in ("predict_one", "predict_proba_one"):
        pairs[verb] = partial(ask, getattr(ours, verb)), partial(ask, getattr(river, verb), few)
    for verb, works in pairs.items():
        own, theirs = in_turns(dict(enumerate(works)), 5).values()
        yield Row(f"`{features}` `{verb}`", len(texts) / own, "River", few / theirs, 40)


def ten_times() -> Iterator[Row]:
    """Different texts throughout, so that the vocabulary grows as it would."""
    texts, labels = corpus("sentiment140_100k")
    sizes = (len(texts) // 10, len(texts))
    works = {n: lambda n=n: NaiveBayes().learn_many(texts[:n], labels[:n]) for n in sizes}
    small, large = (n / seconds for n, seconds in in_turns(works, 7).items())
    yield Row("defaults `learn_many`, 100,000 tweets", large, "10,000 tweets", small)


def in_cache() -> Iterator[Row]:
    """How much of the time is waiting for memory: few texts' features stay in the cache."""
    texts, labels = corpus(TWEETS[0])
    few = random.Random(0).choices(texts[:300], k=len(texts))
    for features in "words", "social":
        model = NaiveBayes(features)
        model.learn_many(texts, labels)
        works = {"few": partial(model.predict_many, few), "all": partial(model.predict_many, texts)}
        cached, usual = (len(texts) / seconds for seconds in in_turns(works, 7).values())
        yield Row(f"`{features}` `predict_many`, 300 tweets over and over", cached, "all", usual)
