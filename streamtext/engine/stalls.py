"""Foresees work that would hold the event loop for milliseconds, so that a thread can do it."""

from collections.abc import Sequence
from typing import Any

from streamtext.errors import BadRecord
from streamtext.models.core.pipeline import Pipeline
from streamtext.models.model import Model

_LARGE_BYTES = 6_000_000  # moving or rewriting a smaller model takes a millisecond or two
_LARGE_REFIT = 200_000  # numbers, each of which takes about a nanosecond
_LARGE_CORRECTIONS = 5_000  # characters
# One text may bring a new feature for each character; several, one for every three.
_CHARACTERS_PER_FEATURE = 3


def answer_may_stall(model: Model) -> bool:
    """The first answer after much learning refits the model."""
    return learning_may_stall(model, 0, (), True)


def correction_may_stall(model: Model, characters: int) -> bool:
    """A correction may add or drop a label, which rewrites every row."""
    return characters > _LARGE_CORRECTIONS or model.bytes_used > _LARGE_BYTES


def learning_may_stall(model: Model, characters: int, labels: Sequence[Any], test: bool) -> bool:
    """For so much text with these labels. The count models score it only if they `test` on it."""
    with model._lock:
        challenger = model.challenger
        scores = test or not model.additive or model.detector is not None
        return _may_stall(model._pipeline, characters, labels, scores) or (
            challenger is not None and _may_stall(challenger._pipeline, characters, labels, True)
        )


def _may_stall(pipeline: Pipeline, characters: int, labels: Sequence[Any], scores: bool) -> bool:
    if scores and pipeline.learner.refit_size(len(labels)) > _LARGE_REFIT:
        return True
    if pipeline.vocabulary.bytes_used() < _LARGE_BYTES or not labels:
        return False
    if pipeline.half_life and pipeline.age + len(labels) >= pipeline.half_life:
        return True
    for label in labels:
        try:
            if pipeline.find(label, pipeline.labels) < 0:
                return True
        except BadRecord:
            continue
    return pipeline.vocabulary.headroom() < characters // min(len(labels), _CHARACTERS_PER_FEATURE)
