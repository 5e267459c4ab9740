"""The engine's slices, threads and restarts leave no trace in any model."""

import asyncio
import json

import pytest
from support import made_up

from streamtext import Engine, NaiveBayes, load
from streamtext.engine import Batch, stalls
from streamtext.models.algorithms import ALGORITHMS
from streamtext.models.drift.adaptive import Adaptive
from streamtext.models.recipe import Recipe


def learned(model):
    saved = json.loads(model.to_bytes())
    return {name: value for name, value in saved.items() if name not in ("context", "checksum")}


@pytest.mark.parametrize("algorithm", ALGORITHMS)
async def test_restarts_change_nothing(tmp_path, algorithm):
    texts, labels = made_up(90)
    for start in range(0, 90, 30):
        async with Engine(Recipe(algorithm), snapshot=tmp_path / "m") as engine:
            await engine.learn(texts[start], labels[start])
            await engine.apply(Batch(texts[start + 1 : start + 30], labels[start + 1 : start + 30]))
    direct = Recipe(algorithm).build()
    direct.test_then_learn(texts, labels)
    assert learned(load(tmp_path / "m")) == learned(direct)
    assert await Engine(direct).predict(texts[0]) == direct.answer(texts[0])


@pytest.mark.compiled_only
async def test_growing_and_pruning_while_answering_and_saving(tmp_path):
    texts, labels = made_up(30_000)
    texts = [f"{text} {' '.join(f'n{n}x{k}' for k in range(8))}" for n, text in enumerate(texts)]
    labels[20_000] = "a late label"
    settings = {"features": "words", "calibrate": False, "max_bytes": 8_000_000}
    saved = set()

    async def save():
        await engine.checkpoint()
        saved.add(load(tmp_path / "m").examples)

    async def beside(work):
        while not learning.done():
            await work()
            await asyncio.sleep(0.001)

    async def learn():
        for start in range(0, 30_000, 5000):
            await engine.apply(Batch(texts[start : start + 5000], labels[start : start + 5000]))

    async with Engine(NaiveBayes(**settings), snapshot=tmp_path / "m") as engine:
        learning = asyncio.create_task(learn())
        await asyncio.gather(learning, beside(save), beside(lambda: engine.predict("c0x1")))
    direct = NaiveBayes(**settings)
    direct.learn_many(texts, labels)
    assert direct.inexact == ("pruned",)
    assert learned(load(tmp_path / "m")) == learned(direct)
    assert len(saved) > 1
    assert all(count % 5000 == 0 for count in saved)


@pytest.mark.compiled_only
async def test_a_model_that_drift_replaces_is_kept_beside_the_snapshot(tmp_path):
    before, after = made_up(3000, ("a", "b")), made_up(3000, ("b", "a"), seed=1)
    for texts, labels in before, after:
        async with Engine(Adaptive(NaiveBayes("words")), snapshot=tmp_path / "m") as engine:
            await engine.apply(Batch(texts, labels))
    assert engine.metrics.alarms > 0
    assert engine.model.retired == []
    assert load(tmp_path / "m.retired-1").predict_one("c0x1 c0x2") == "a"
    assert load(tmp_path / "m").predict_one("c0x1 c0x2") == "b"


@pytest.mark.compiled_only
async def test_without_metrics_a_due_refit_does_not_keep_learning_in_a_thread():
    texts, labels = made_up(3000, range(100))
    engine = Engine(NaiveBayes(), metrics=False)
    engine.model.learn_many(texts, labels)
    assert stalls.answer_may_stall(engine.model)
    await engine.learn(texts[0], labels[0])
    assert not stalls.learning_may_stall(engine.model, len(texts[1]), labels[1:2], test=False)
    assert stalls.answer_may_stall(engine.model)  # learning has not paid for the refit
