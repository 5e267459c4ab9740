"""Accuracy and calibration on the corpora, in percent. Prints tables of its own, not speeds."""

import random
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from statistics import mean

from benchmarks import peers
from benchmarks.harness import corpus, records
from streamtext import Model
from streamtext.metrics.stream_metrics import StreamMetrics
from streamtext.models.recipe import Recipe
from streamtext.models.results import Outcomes

NINE = (
    *("tweeteval_sentiment", "airline_tweets", "sentiment140_100k", "tweets_multilingual"),
    *("sms_spam", "ag_news", "movie_reviews", "chinese_waimai", "banking77"),
)
UNTUNED = ("tweeteval_emoji", "20newsgroups")
MODELS = ("naive-bayes", "logistic", "svm", "blend")
FOLDS = 5


def tables() -> Iterator[list[list[str]]]:
    yield list(test_then_train())
    yield list(balanced())
    yield list(order())


def figure(outcomes: Outcomes, name: str = "accuracy") -> float:
    board = StreamMetrics()
    board.add(outcomes)
    return 100 * board.lifetime()[name]


def river(name: str) -> float:
    model, right = peers.river_model(), 0
    for text, label in zip(*corpus(name), strict=True):
        right += model.predict_one(text) == label
        model.learn_one(text, label)
    return 100 * right / len(records(name))


def test_then_train() -> Iterator[list[str]]:
    yield ["Test-then-train (calibration error)", "River", *MODELS]
    rows = []
    for name in NINE + UNTUNED:
        outcomes = [Recipe(model).build().test_then_learn(*corpus(name)) for model in MODELS]
        rows.append([river(name), *map(figure, outcomes)])
        cells = [f"{figure(o):.1f} ({figure(o, 'calibration_error'):.1f})" for o in outcomes]
        yield [name, f"{rows[-1][0]:.1f}", *cells]
        if name == NINE[-1]:
            yield ["**Mean of these nine**", *(f"{mean(c):.2f}" for c in zip(*rows, strict=True))]


def balanced() -> Iterator[list[str]]:
    def split(name: str) -> Iterator[tuple[str, ...]]:
        rows = [row for row in records("tweeteval_sentiment") if row["split"] == name]
        return zip(*map(itemgetter("text", "label"), rows), strict=True)

    models = [Recipe(model, settings={"class_weights": "balanced"}).build() for model in MODELS]
    for model in models:
        model.learn_many(*split("train"))
    yield ["TweetEval sentiment, macro recall", *MODELS]
    for name in ("val", "test"):
        yield [name, *(f"{figure(m.test_many(*split(name)), 'macro_recall'):.1f}" for m in models)]


def order() -> Iterator[list[str]]:
    """Small corpora are averaged over folds, since one text is a quarter point of a fold there."""
    yield ["Held out: shuffled, change if sorted, change in runs of 2,000", *MODELS]
    for name in NINE:
        examples = list(zip(*corpus(name), strict=True))
        random.Random(1).shuffle(examples)
        folds = range(FOLDS if len(examples) < 15_000 else 1)
        cells = []
        for model in MODELS:
            found = [held_out(model, examples, fold) for fold in folds]
            mixed, ordered, runs = map(mean, zip(*found, strict=True))
            cells.append(f"{mixed:.1f}, {ordered - mixed:+.1f}, {runs - mixed:+.1f}")
        yield [name, *cells]


def held_out(algorithm: str, examples: list[tuple[str, str]], fold: int) -> list[float]:
    shuffled = [example for n, example in enumerate(examples) if n % FOLDS != fold]
    ordered = sorted(shuffled, key=itemgetter(1))
    groups = [list(group) for _, group in groupby(ordered, itemgetter(1))]
    runs = [e for at in range(0, len(ordered), 2000) for g in groups for e in g[at : at + 2000]]

    def after(stream: list[tuple[str, str]]) -> float:
        model: Model = Recipe(algorithm).build()
        model.learn_many(*zip(*stream, strict=True))
        return figure(model.test_many(*zip(*examples[fold::FOLDS], strict=True)))

    return [after(shuffled), after(ordered), after(runs)]
