"""Looks inside a model: why it answered as it did, and what it has learned."""

import heapq

from streamtext.errors import ConfigError
from streamtext.models.core.label_rule import Label
from streamtext.models.core.learner import Scores
from streamtext.models.core.pipeline import Pipeline


def contributions(pipeline: Pipeline, best: int = -1, second: int = -1) -> list[tuple[str, float]]:
    """What each feature added to the last answer's log odds against its runner-up.

    For a multi-label model: to the log odds of its likeliest label. `best` and `second` choose
    two other labels.
    """
    if pipeline.labels.count < 2 - pipeline.multi or not pipeline.known:
        return []
    if best < 0:
        best = pipeline.logits.argmax(pipeline.labels.count)
        second = _runner_up(pipeline.logits, pipeline.labels.count, best)
    effects = Scores(pipeline.labels.count)
    vector = pipeline.scanner.vector
    totals: dict[int, float] = {}
    for i in range(vector.size):
        pipeline.learner.effects(vector.ids[i], effects)
        amount = effects.of[best] - (0.0 if pipeline.multi else effects.of[second])
        amount *= pipeline.learner.gain * vector.values[i]
        if amount:
            totals[vector.ids[i]] = totals.get(vector.ids[i], 0.0) + amount
    ranked = sorted([(-abs(total), feature) for feature, total in totals.items()])
    return [(pipeline.vocabulary.name(feature), totals[feature]) for _, feature in ranked]


def collect_telling(
    pipeline: Pipeline, start: int, stop: int, heaps: list[list[tuple[float, str]]], most: int
) -> None:
    """Offer features to `heaps`, one for each label, by their lead over the next label."""
    if pipeline.labels.count < 2 or pipeline.labels.count != len(heaps):
        return
    effects = Scores(pipeline.labels.count)
    floors = Scores(pipeline.labels.count)
    for feature in range(start, min(stop, pipeline.vocabulary.size)):
        pipeline.learner.effects(feature, effects)
        best = effects.argmax(pipeline.labels.count)
        second = _runner_up(effects, pipeline.labels.count, best)
        margin = effects.of[best] - effects.of[second]
        if margin > floors.of[best]:
            heap = heaps[best]
            heapq.heappush(heap, (margin, pipeline.vocabulary.name(feature)))
            if len(heap) > most:
                floors.of[best] = heapq.heappop(heap)[0]


def _runner_up(scores: Scores, count: int, best: int) -> int:
    second = 0 if best else 1
    for c in range(count):
        if c != best and scores.of[c] > scores.of[second]:
            second = c
    return second


def counts(pipeline: Pipeline) -> dict[str, dict[Label, float]]:
    table = pipeline.learner.counted
    if table is None or not pipeline.learner.has_counts:
        raise ConfigError("only the naive Bayes models are made of counts")
    found = {}
    for feature in range(pipeline.vocabulary.size):
        if table.cells[feature * table.stride]:
            found[pipeline.vocabulary.name(feature)] = {
                pipeline.labels.shown[c]: count / pipeline.labels.scale
                for c, count in pipeline.learner.label_counts(feature)
            }
    return found


def label_totals(pipeline: Pipeline) -> list[tuple[Label, int]]:
    return [
        (pipeline.labels.shown[c], int(pipeline.labels.examples[c]))
        for c in range(pipeline.labels.count)
    ]
