"""What a model has learned, as plain data. Loading and merging are one operation: adding it."""

from typing import Any

from streamtext.models.core.pipeline import Pipeline
from streamtext.text.vocabulary import columns, migration

REASONS = ("pruned", "decayed", "replaced", "weighted")


def export(pipeline: Pipeline, examples: bool) -> dict[str, Any]:
    """Long lists are `LazyList`, still to be read from the model."""
    pipeline.require_whole()
    state = {
        "labels": list(pipeline.labels.names),
        "label_examples": [int(pipeline.labels.examples[c]) for c in range(pipeline.labels.count)],
        "label_mass": [pipeline.labels.mass[c] for c in range(pipeline.labels.count)],
        "examples": total_examples(pipeline),
        "mass": pipeline.labels.total_mass,
        "age": pipeline.age,
        "inexact": list(pipeline.inexact),
        "vocabulary": columns.names(
            pipeline.vocabulary,
            pipeline.learner.counted,
            None if pipeline.scanner.weighting is None else pipeline.scanner.weighting.frequencies,
        ),
    }
    if pipeline.scanner.weighting is not None:
        state["documents"] = pipeline.scanner.weighting.documents
        state["frequencies"] = columns.counts(
            pipeline.scanner.weighting.frequencies, 0, pipeline.vocabulary.size
        )
    state["fingerprints"] = pipeline.fingerprints.state(examples)
    return state | pipeline.learner.state(examples)


def add_state(pipeline: Pipeline, state: dict[str, Any]) -> bool:
    """Add a state. Returns whether it fitted under the cap. A malformed one damages the model."""
    # An empty model takes whole what was saved under its cap, however the memory was counted then.
    fits = (
        not pipeline.labels.count and state["settings"]["max_bytes"] <= pipeline.settings.max_bytes
    )
    fresh = [name for name in state["labels"] if pipeline.labels.find(name) < 0]
    pipeline.labels.check_room(len(fresh))
    pipeline.begin_change()
    for name in fresh:
        if pipeline.labels.find(name) >= 0:
            raise ValueError("a label is listed twice")
        pipeline.labels.add(name)
    pipeline.learner.widen()
    pipeline.follow_labels()
    labels = [pipeline.labels.find(name) for name in state["labels"]]
    names = state["vocabulary"]
    if state.get("version") == 1:
        names = migration.from_version_1(names, pipeline.scanner.features)
    ids = columns.read_names(pipeline.vocabulary, names)
    if pipeline.scanner.weighting is not None:
        pipeline.scanner.weighting.documents += columns.number(state["documents"])
        columns.add_counts(
            pipeline.scanner.weighting.frequencies, 0, ids, len(ids), state["frequencies"]
        )
    pipeline.learner.add_state(state, ids, labels)
    if "fingerprints" in state:  # version 1 has none
        pipeline.fingerprints.add_state(state["fingerprints"], labels)
    for label, count, weight in zip(
        labels, state["label_examples"], state["label_mass"], strict=True
    ):
        pipeline.labels.examples[label] += min(columns.number(count), 1e18)
        pipeline.labels.mass[label] += columns.number(weight)
    pipeline.labels.total_examples += min(columns.number(state["examples"]), 1e18)
    pipeline.labels.total_mass += columns.number(state["mass"])
    for reason in state["inexact"]:
        pipeline.mark(REASONS[REASONS.index(reason)])
    if pipeline.half_life:
        pipeline.age = max(pipeline.age, columns.number(state["age"]))
        pipeline.decay(0.0)
    fits = fits or pipeline.vocabulary.bytes_used() <= pipeline.budget
    if not fits:
        pipeline.shrink()
    pipeline.changing = False
    return bool(fits)


def total_examples(pipeline: Pipeline) -> int:
    return int(pipeline.labels.total_examples)
