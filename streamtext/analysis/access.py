"""The parts of a model that only compiled code can reach, for the code that is not."""

from typing import Any

from streamtext.models.core.label_rule import Label
from streamtext.models.core.labels import Labels
from streamtext.models.core.pipeline import Pipeline
from streamtext.models.linear.adagrad import AdaGrad


def number(labels: Labels, label: Any) -> int:
    """The label's number. A new one is added, if there is room."""
    found = labels.find(label)
    if found >= 0:
        return found
    labels.check_room(1)
    return labels.add(label)


def keys(labels: Labels) -> list[Label]:
    """The labels in order, each fit to be the key of a dict."""
    return labels.shown


def totals(pipeline: Pipeline, features: list[int], length: int) -> tuple[list[float], float]:
    """How often the features occurred, and the examples' total weight.

    A linear model keeps no counts, but sums each feature's squared errors, divided by the length
    of its texts. Against the same sum for all examples, that estimates the count, if the texts
    had about `length` tokens.
    """
    examples = pipeline.labels.total_mass / pipeline.labels.scale
    table = pipeline.learner.counted
    unit = 1 / pipeline.labels.scale
    if table is None:
        assert isinstance(pipeline.learner, AdaGrad)
        linear = pipeline.learner
        table = linear.table
        squares = 0.0
        for c in range(pipeline.labels.count):
            squares += linear.bias_squares.of[c]
        unit = examples * (length + 1) / max(squares, 1e-9)
    counts = []
    for feature in features:
        count = table.cells[feature * table.stride] * unit
        counts.append(max(count, 1.0) if pipeline.learner.counted is None else count)
    return counts, examples
