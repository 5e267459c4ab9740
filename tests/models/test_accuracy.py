"""Floors on real corpora. scripts/benchmarks/accuracy.py gives the full figures."""

import random

import pytest
from support import corpus

from streamtext import Blend, NaiveBayes
from streamtext.metrics.stream_metrics import StreamMetrics
from streamtext.models.recipe import Recipe

pytestmark = pytest.mark.compiled_only


def figures(outcomes):
    board = StreamMetrics()
    board.add(outcomes)
    return board.lifetime()


@pytest.mark.parametrize(
    ("name", "bayes", "blend"),
    [("airline_tweets", 0.80, 0.808), ("chinese_waimai", 0.87, 0.889), ("banking77", 0.81, 0.84)],
)
def test_test_then_train(name, bayes, blend):
    for model, floor in (NaiveBayes(), bayes), (Blend(), blend):
        found = figures(model.test_then_learn(*corpus(name)))
        assert found["accuracy"] > floor
        assert found["calibration_error"] < 0.03


@pytest.mark.parametrize("algorithm", ["naive-bayes", "logistic", "svm", "blend"])
def test_order_and_repeats_do_not_decide(algorithm):
    examples = list(zip(*corpus("airline_tweets"), strict=True))
    random.Random(0).shuffle(examples)
    held_out, shuffled = examples[:4000], examples[4000:]

    def after(stream):
        model = Recipe(algorithm).build()
        model.learn_many(*zip(*stream, strict=True))
        return figures(model.test_many(*zip(*held_out, strict=True)))

    usual = after(shuffled)
    for stream in (
        sorted(shuffled, key=lambda example: example[1]),
        [example for example in shuffled for _ in range(3)],
    ):
        found = after(stream)
        assert found["accuracy"] > usual["accuracy"] - 0.015
        assert found["calibration_error"] < usual["calibration_error"] + 0.03
