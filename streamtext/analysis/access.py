"""The parts of a model that only compiled code can reach, for the code that is not."""

from typing import Any

from streamtext.models.gradient import Gradient
from streamtext.models.kernel import Kernel
from streamtext.models.label_rule import Label
from streamtext.models.labels import Labels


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


def totals(kernel: Kernel, features: list[int], length: int) -> tuple[list[float], float]:
    """How often the features occurred, and the examples' total weight.

    A linear model keeps no counts, but sums each feature's squared errors, divided by the length
    of its texts. Against the same sum for all examples, that estimates the count, if the texts
    had about `length` tokens.
    """
    examples = kernel.labels.total_mass / kernel.labels.scale
    table = kernel.learner.counted
    unit = 1 / kernel.labels.scale
    if table is None:
        assert isinstance(kernel.learner, Gradient)
        linear = kernel.learner
        table = linear.table
        squares = 0.0
        for c in range(kernel.labels.count):
            squares += linear.bias_squares.of[c]
        unit = examples * (length + 1) / max(squares, 1e-9)
    counts = []
    for feature in features:
        count = table.cells[feature * table.stride] * unit
        counts.append(max(count, 1.0) if kernel.learner.counted is None else count)
    return counts, examples
