"""How soon `adapt` recovers from a label swap, and what it costs where nothing drifts."""

from collections.abc import Iterator
from itertools import accumulate
from operator import eq

from benchmarks.harness import Row, corpus, cpu_seconds
from streamtext.models.recipe import Recipe

_CORPORA = (
    "tweeteval_sentiment",
    "airline_tweets",
    "sentiment140_100k",
    "tweets_multilingual",
    "sms_spam",
    "ag_news",
    "movie_reviews",
    "chinese_waimai",
    "banking77",
)
_SWAP_AT = 50_000
_WINDOW = 1000


def hits(algorithm: str, adapt: bool, texts: list[str], labels: list[str]) -> list[bool]:
    outcomes = Recipe(algorithm, settings={"adapt": adapt}).build().test_then_learn(texts, labels)
    return list(map(eq, outcomes.truths, outcomes.choices))


def recovery(right: list[bool]) -> int:
    """Examples after the swap until a whole window of them is over 70% right; at most all."""
    totals = [0, *accumulate(right[_SWAP_AT:])]
    ends = range(_WINDOW, len(totals))
    return next((n for n in ends if totals[n] - totals[n - _WINDOW] > 0.7 * _WINDOW), ends[-1])


def run() -> Iterator[Row]:
    texts, labels = corpus("sentiment140_100k")
    one, other = set(labels)
    swapped = labels[:_SWAP_AT] + [one if y == other else other for y in labels[_SWAP_AT:]]
    for algorithm in ("naive-bayes", "blend"):
        yield Row(
            f"{algorithm} with adapt: examples until 70% after a label swap",
            recovery(hits(algorithm, True, texts, swapped)),
            "allowed",
            3000,
            target=1,
            unit="",
            lower_is_better=True,
        )
        ours, plain = (hits(algorithm, adapt, texts, swapped)[_SWAP_AT:] for adapt in (True, False))
        yield _accuracy(f"{algorithm} with adapt: accuracy after the swap", ours, plain, None)
        runs = {
            name: [hits(algorithm, adapt, *corpus(name)) for adapt in (True, False)]
            for name in _CORPORA
        }
        worst = min(runs, key=lambda n: (sum(runs[n][0]) - sum(runs[n][1])) / len(runs[n][0]))
        target = 1 - 0.003 * len(runs[worst][1]) / sum(runs[worst][1])  # 0.3 points
        work = f"{algorithm} with adapt: accuracy on the worst of nine unswapped corpora"
        yield _accuracy(work, *runs[worst], target)
    ours_s, plain_s = (
        cpu_seconds(lambda adapt=adapt: hits("naive-bayes", adapt, texts, labels))
        for adapt in (True, False)
    )
    yield Row("test-then-train with adapt", len(texts) / ours_s, "without", len(texts) / plain_s)


def _accuracy(work: str, ours: list[bool], plain: list[bool], target: float | None) -> Row:
    share = 100 / len(ours)
    return Row(work, share * sum(ours), "without", share * sum(plain), target, unit="%")
