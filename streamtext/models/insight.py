"""Looks inside a model: why it answered as it did, and what it has learned."""

import heapq

from streamtext.errors import ConfigError
from streamtext.models import learner as shared
from streamtext.models.bayes import Bayes
from streamtext.models.kernel import Kernel
from streamtext.models.label_rule import Label
from streamtext.models.learner import Scores


def contributions(kernel: Kernel) -> list[tuple[str, float]]:
    """What each feature added to the last answer's log odds against its runner-up.

    For a multi-label model: to the log odds of its likeliest label.
    """
    if kernel.labels.count < 2 - kernel.multi or not kernel.known:
        return []
    best = shared.argmax(kernel.logits, kernel.labels.count)
    second = _runner_up(kernel.logits, kernel.labels.count, best)
    effects = Scores(kernel.labels.count)
    vector = kernel.scanner.vector
    totals: dict[int, float] = {}
    for i in range(vector.size):
        kernel.learner.effects(vector.ids[i], effects)
        amount = effects.of[best] - (0.0 if kernel.multi else effects.of[second])
        amount *= kernel.learner.gain * vector.values[i]
        if amount:
            totals[vector.ids[i]] = totals.get(vector.ids[i], 0.0) + amount
    ranked = sorted([(-abs(total), feature) for feature, total in totals.items()])
    return [(kernel.vocabulary.name(feature), totals[feature]) for _, feature in ranked]


def collect_telling(
    kernel: Kernel, start: int, stop: int, heaps: list[list[tuple[float, str]]], most: int
) -> None:
    """Offer features to `heaps`, one for each label, by their lead over the next label."""
    if kernel.labels.count < 2 or kernel.labels.count != len(heaps):
        return
    effects = Scores(kernel.labels.count)
    floors = Scores(kernel.labels.count)
    for feature in range(start, min(stop, kernel.vocabulary.size)):
        kernel.learner.effects(feature, effects)
        best = shared.argmax(effects, kernel.labels.count)
        second = _runner_up(effects, kernel.labels.count, best)
        margin = effects.of[best] - effects.of[second]
        if margin > floors.of[best]:
            heap = heaps[best]
            heapq.heappush(heap, (margin, kernel.vocabulary.name(feature)))
            if len(heap) > most:
                floors.of[best] = heapq.heappop(heap)[0]


def _runner_up(scores: Scores, count: int, best: int) -> int:
    second = 0 if best else 1
    for c in range(count):
        if c != best and scores.of[c] > scores.of[second]:
            second = c
    return second


def counts(kernel: Kernel) -> dict[str, dict[Label, float]]:
    table = kernel.learner.counted
    if table is None:
        raise ConfigError("only the naive Bayes models are made of counts")
    found = {}
    for feature in range(kernel.vocabulary.size):
        row = feature * table.stride
        if table.cells[row]:
            found[kernel.vocabulary.name(feature)] = {
                kernel.labels.shown[c]: table.cells[row + 1 + c] / kernel.labels.scale
                for c in range(kernel.labels.count)
                if table.cells[row + 1 + c]
            }
    return found


def label_totals(kernel: Kernel) -> list[tuple[Label, int]]:
    return [
        (kernel.labels.shown[c], int(kernel.labels.examples[c])) for c in range(kernel.labels.count)
    ]


def feature_count(kernel: Kernel) -> int:
    """Features in use: an unlearned word keeps its row until the next pruning, but is not one."""
    if isinstance(kernel.learner, Bayes):
        bayes = kernel.learner
        return bayes.counts.live
    return kernel.vocabulary.size
