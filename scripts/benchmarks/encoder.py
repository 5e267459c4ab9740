"""What an encoder adds, in percent. It encodes 90,000 texts once, and draws docs/labels.png."""

import random
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from statistics import mean, quantiles
from typing import Any

from benchmarks import peers
from benchmarks.accuracy import figure
from benchmarks.harness import corpus, records
from streamtext import Blend, Model, NaiveBayes
from streamtext.encoder.encoder import Encoder
from streamtext.jobs.distill import Distillation

ENGLISH = "intfloat/e5-small-v2"
SIX = (
    *("tweeteval_sentiment", "airline_tweets", "sentiment140_100k", "banking77"),
    *("ag_news", "sms_spam"),
)
ROWS, TRAIN = 4000, 3000  # of each corpus; those between the two are held out
COUNTS = (30, 100, 300, 1000, TRAIN)
PLOT = Path(__file__).parents[2] / "docs" / "labels.png"
DESCRIPTIONS = {
    "tweeteval_sentiment": {
        "positive": "a happy, positive tweet",
        "negative": "an angry, negative tweet",
        "neutral": "a neutral statement of fact",
    },
    "airline_tweets": {
        "positive": "thanks and praise for the airline",
        "negative": "a complaint about the airline",
        "neutral": "a neutral question about a flight",
    },
    "sentiment140_100k": {"positive": "I am happy", "negative": "I am sad"},
    "sms_spam": {"spam": "an advertisement or a prize offer", "ham": "a message to a friend"},
}

_vectors: dict[str, Any] = {}


@cache
def _encoder() -> Encoder:
    return Encoder(ENGLISH)


def remembered(texts: list[str]) -> list[Any]:
    missing = [text for text in texts if text not in _vectors]
    _vectors.update(zip(missing, _encoder()(missing), strict=True))
    return [_vectors[text] for text in texts]


def encoded(**settings: Any) -> Model:
    return Blend(encoder=remembered, **settings)


def tables() -> Iterator[list[list[str]]]:
    accuracy = (test_then_train, by_labels, other_hundreds, balanced)
    for table in (*accuracy, getting_speed_back, described, off_topic):
        yield list(table())


def _row(name: str, numbers: Any) -> list[str]:
    return [name, *(f"{number:.1f}" for number in numbers)]


def _with_mean(rows: dict[str, list[float]]) -> Iterator[list[str]]:
    yield from (_row(*row) for row in rows.items())
    yield _row("**Mean**", map(mean, zip(*rows.values(), strict=True)))


def _trained(model: Model, name: str, count: int) -> Model:
    model.learn_many(*(column[model.examples : count] for column in corpus(name)))
    return model


def _held_out(model: Model, name: str) -> float:
    return figure(model.test_many(*(column[TRAIN:ROWS] for column in corpus(name))))


def test_then_train() -> Iterator[list[str]]:
    yield ["", "Blend", "With the encoder", "Its calibration error", "Change if sorted"]
    rows = {}
    for name in SIX:
        texts, labels = (column[:ROWS] for column in corpus(name))
        outcomes = encoded().test_then_learn(texts, labels)
        order = sorted(range(TRAIN), key=labels.__getitem__)
        ordered = encoded()
        ordered.learn_many([texts[at] for at in order], [labels[at] for at in order])
        rows[name] = [
            *(figure(Blend().test_then_learn(texts, labels)), figure(outcomes)),
            figure(outcomes, "calibration_error"),
            _held_out(ordered, name) - _held_out(_trained(encoded(), name, TRAIN), name),
        ]
    yield from _with_mean(rows)


def _curve(make: Callable[[], Model], name: str) -> list[float]:
    model = make()
    return [_held_out(_trained(model, name, count), name) for count in COUNTS]


def _river_curve(name: str) -> Iterator[float]:
    model, examples = peers.river_model(), list(zip(*corpus(name), strict=True))
    for count, (text, label) in enumerate(examples[:TRAIN], 1):
        model.learn_one(text, label)
        if count in COUNTS:
            yield 100 * mean(model.predict_one(x) == y for x, y in examples[TRAIN:ROWS])


def by_labels() -> Iterator[list[str]]:
    from matplotlib.figure import Figure

    models = {"Naive Bayes": NaiveBayes, "Blend": Blend, "Blend with the encoder": encoded}
    curves = {"River": [list(_river_curve(name)) for name in SIX]}
    curves |= {title: [_curve(make, name) for name in SIX] for title, make in models.items()}
    means = {title: list(map(mean, zip(*each, strict=True))) for title, each in curves.items()}
    drawing = Figure((6.4, 4), layout="constrained")
    axes = drawing.add_subplot(xscale="log", xlabel="Labels", ylabel="Held-out accuracy, %")
    for (title, points), marker in zip(reversed(means.items()), "osD^", strict=True):
        axes.plot(COUNTS, points, marker=marker, label=title)
    axes.set_xticks(COUNTS, [f"{count:,}" for count in COUNTS])
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend(title="Mean of six corpora", loc="lower right")
    drawing.savefig(PLOT, dpi=110)
    yield ["Labels", *(f"{count:,}" for count in COUNTS)]
    yield from (_row(*row) for row in means.items())


def other_hundreds() -> Iterator[list[str]]:
    """How much the figure for 100 labels owes to which they are."""
    starts, found = range(100, 600, 100), []
    for start in starts:
        models = {name: encoded() for name in SIX}
        for name, model in models.items():
            model.learn_many(*(column[start : start + 100] for column in corpus(name)))
        found.append(mean(_held_out(model, name) for name, model in models.items()))
    yield ["100 labels from row", *map(str, starts)]
    yield _row("Blend with the encoder", found)


def _split(name: str, split: str) -> list[list[str]]:
    rows = [row for row in records(name) if row["split"] == split]
    return [[row[field] for row in rows] for field in ("text", "label")]


def balanced() -> Iterator[list[str]]:
    name = "tweeteval_sentiment"
    yield ["TweetEval, macro recall", "1,000 labels: val", "test", "All labels: val", "test"]
    for title, make in (("Blend", Blend), ("With the encoder", encoded)):
        model, found = make(class_weights="balanced"), []
        for count in (1000, len(_split(name, "train")[0])):
            _trained(model, name, count)
            for split in ("val", "test"):
                found.append(figure(model.test_many(*_split(name, split)), "macro_recall"))
        yield _row(title, found)


def getting_speed_back() -> Iterator[list[str]]:
    yield ["Mean accuracy", "Blend", "With the encoder", "This", "Keeps of the gain"]
    found: dict[str, list[list[float]]] = {}
    for name in SIX:
        texts, labels = (column[:ROWS] for column in corpus(name))
        streamed = (Blend(), encoded(), encoded(encode_share=0.3))
        found.setdefault("`encode_share=0.3`, test-then-train", []).append(
            [figure(model.test_then_learn(texts, labels)) for model in streamed]
        )
        for count in (100, 1000):
            models = [_trained(model.clone(), name, count) for model in streamed]
            found.setdefault(f"`encode_share=0.3`, from {count:,} labels", []).append(
                [_held_out(model, name) for model in models]
            )
        words, teacher = (_trained(model.clone(), name, 100) for model in streamed[:2])
        distillation = Distillation(teacher)
        distillation.teach(texts[100:TRAIN], teacher.answer_many(texts[100:TRAIN]))
        found.setdefault("Distilled from 100 labels and 2,900 texts", []).append(
            [_held_out(model, name) for model in (words, teacher, distillation.student)]
        )
    for title, rows in found.items():
        low, high, this = map(mean, zip(*rows, strict=True))
        yield [*_row(title, (low, high, this)), f"{(this - low) / (high - low):.0%}"]


def described() -> Iterator[list[str]]:
    yield ["", "The commonest label", "Described", "and 10 labels", "and 30", "30 labels alone"]
    rows = {}
    for name in SIX:
        labels = corpus(name)[1][TRAIN:ROWS]
        names = {label: label.replace("_", " ") for label in sorted(set(corpus(name)[1]))}
        model = encoded(describe=DESCRIPTIONS.get(name, names))
        rows[name] = [
            100 * max(map(labels.count, names)) / len(labels),
            *(_held_out(_trained(model, name, count), name) for count in (0, 10, 30)),
            _held_out(_trained(encoded(), name, 30), name),
        ]
    yield from _with_mean(rows)


def off_topic() -> Iterator[list[str]]:
    yield ["Trained on banking77", "Tickets `unsure`", "Tweets `unsure`", "Tweets that pass"]
    tweets = random.Random(0).sample(_split("tweeteval_sentiment", "test")[0], 3000)
    for title, model in (("Blend", Blend()), ("With the encoder", encoded())):
        model.learn_many(*_split("banking77", "train"))
        real, other = (model.answer_many(x) for x in (_split("banking77", "test")[0], tweets))
        least = quantiles([answer.probability for answer in real], n=20)[0]
        shares = [mean(answer.unsure for answer in each) for each in (real, other)]
        shares.append(mean(answer.probability >= least for answer in other))
        yield _row(title, [100 * share for share in shares])
