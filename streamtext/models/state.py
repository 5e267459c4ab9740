"""What a model has learned, as plain data. Loading and merging are one operation: adding it."""

from typing import Any

from streamtext.models.kernel import Kernel
from streamtext.text import columns

REASONS = ("pruned", "decayed", "replaced", "weighted")


def export(kernel: Kernel, examples: bool) -> dict[str, Any]:
    """Long lists are `Slices`, still to be read from the model."""
    kernel.require_whole()
    state = {
        "labels": list(kernel.labels.names),
        "label_examples": [int(kernel.labels.examples[c]) for c in range(kernel.labels.count)],
        "label_mass": [kernel.labels.mass[c] for c in range(kernel.labels.count)],
        "examples": total_examples(kernel),
        "mass": kernel.labels.total_mass,
        "age": kernel.age,
        "inexact": list(kernel.inexact),
        "vocabulary": columns.names(
            kernel.vocabulary,
            kernel.learner.counted,
            None if kernel.scanner.weighting is None else kernel.scanner.weighting.frequencies,
        ),
    }
    if kernel.scanner.weighting is not None:
        state["documents"] = kernel.scanner.weighting.documents
        state["frequencies"] = columns.counts(
            kernel.scanner.weighting.frequencies, 0, kernel.vocabulary.size
        )
    if kernel.fingerprints is not None:
        state["fingerprints"] = kernel.fingerprints.state(examples)
    return state | kernel.learner.state(examples)


def absorb(kernel: Kernel, state: dict[str, Any]) -> bool:
    """Add a state. Returns whether it fitted under the cap. A malformed one damages the model."""
    # An empty model takes whole what was saved under its cap, however the memory was counted then.
    fits = not kernel.labels.count and state["settings"]["max_bytes"] <= kernel.settings.max_bytes
    fresh = [name for name in state["labels"] if kernel.labels.find(name) < 0]
    kernel.labels.check_room(len(fresh))
    kernel.begin_change()
    kernel.shrink(kernel.learner.growth(kernel.labels.count + len(fresh)))
    for name in fresh:
        if kernel.labels.find(name) >= 0:
            raise ValueError("a label is listed twice")
        kernel.labels.add(name)
    kernel.learner.widen()
    kernel.follow_labels()
    labels = [kernel.labels.find(name) for name in state["labels"]]
    ids = columns.read_names(kernel.vocabulary, state["vocabulary"])
    if kernel.scanner.weighting is not None:
        kernel.scanner.weighting.documents += columns.number(state["documents"])
        columns.add_counts(
            kernel.scanner.weighting.frequencies, 0, ids, len(ids), state["frequencies"]
        )
    kernel.learner.absorb(state, ids, labels)
    if kernel.fingerprints is not None:
        kernel.fingerprints.absorb(state.get("fingerprints", ()), labels)  # version 1 has none
    for label, count, weight in zip(
        labels, state["label_examples"], state["label_mass"], strict=True
    ):
        kernel.labels.examples[label] += min(columns.number(count), 1e18)
        kernel.labels.mass[label] += columns.number(weight)
    kernel.labels.total_examples += min(columns.number(state["examples"]), 1e18)
    kernel.labels.total_mass += columns.number(state["mass"])
    for reason in state["inexact"]:
        kernel.mark(REASONS[REASONS.index(reason)])
    if kernel.half_life:
        kernel.age = max(kernel.age, columns.number(state["age"]))
        kernel.grow_older(0.0)
    fits = fits or kernel.vocabulary.bytes_used() <= kernel.budget
    if not fits:
        kernel.shrink(0)
    kernel.changing = False
    return bool(fits)


def total_examples(kernel: Kernel) -> int:
    return int(kernel.labels.total_examples)
