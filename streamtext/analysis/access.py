"""The parts of a model that only compiled code can reach, for the code that is not."""

from typing import Any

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


def totals(kernel: Kernel, features: list[int]) -> tuple[list[float], float] | None:
    """The features' counts and the examples' total weight; None if the model keeps no counts."""
    table = kernel.learner.counted
    if table is None:
        return None
    counts = []
    for feature in features:
        counts.append(table.cells[feature * table.stride] / kernel.labels.scale)
    return counts, kernel.labels.total_mass / kernel.labels.scale
