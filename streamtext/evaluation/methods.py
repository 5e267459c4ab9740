"""The ways to put a model to the test. Each reads batches in order and fills an `Evaluation`."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from streamtext.errors import BadRecord
from streamtext.evaluation.highlights import Curve, Explain
from streamtext.evaluation.report import Evaluation
from streamtext.models.model import Model
from streamtext.stream.batch import Batch

_SLICE = 512  # examples whose probabilities are held at once
_EXPLAINED = 10
_GOLDEN = 0.6180339887498949


def test_then_train(
    model: Model, batches: Iterable[Batch], evaluation: Evaluation, delay: int = 0
) -> None:
    """Answer for each example before learning it, which happens `delay` examples later."""
    evaluation.curve = Curve()
    if delay:
        _with_delay(model, batches, evaluation, delay)
        return
    # Learning a text changes its explanation, so that has to be asked for beforehand.
    for batch, part in _slices(batches, 1 if evaluation.explain else _SLICE):
        texts = batch.texts[part]
        explain = _foreseen(model, texts[0], evaluation) if evaluation.explain else None
        outcomes = model.test_then_learn(
            texts,
            batch.labels[part],
            None if batch.weights is None else batch.weights[part],
            on_error=partial(_skip, evaluation, batch, part.start),
            probabilities=True,
        )
        evaluation.add(outcomes, texts, explain)


def _with_delay(model: Model, batches: Iterable[Batch], evaluation: Evaluation, delay: int) -> None:
    waiting: deque[tuple[Batch, int]] = deque()

    def learn_oldest() -> None:
        batch, i = waiting.popleft()
        try:
            model.learn_one(batch.texts[i], batch.labels[i], batch.weight(i))
        except BadRecord as error:
            _skip(evaluation, batch, 0, i, error)

    for batch, part in _slices(batches, 1):
        if _test(model, batch, part, evaluation):
            waiting.append((batch, part.start))
            if len(waiting) > delay:
                learn_oldest()
    while waiting:
        learn_oldest()


def train(model: Model, batches: Iterable[Batch], evaluation: Evaluation | None) -> None:
    """Only learn. An `evaluation` is told of the bad examples."""
    for batch in batches:
        on_error = partial(_skip, evaluation, batch, 0)
        model.learn_many(batch.texts, batch.labels, batch.weights, on_error=on_error)


def test(model: Model, batches: Iterable[Batch], evaluation: Evaluation) -> None:
    """Only answer."""
    for batch, part in _slices(batches, _SLICE):
        _test(model, batch, part, evaluation)


def share_of(batches: Iterable[Batch], low: float, high: float, *, inside: bool) -> Iterator[Batch]:
    """The examples whose lot is from `low` up to `high`, or the others.

    Lots are multiples of the golden ratio, modulo 1. They spread evenly over every stretch of
    the input and over every n-th example, so no order of the labels skews a share.
    """
    seen = 0
    for batch in batches:
        count = len(batch.texts)
        places = [i for i in range(count) if (low <= (seen + i) * _GOLDEN % 1 < high) == inside]
        seen += count
        yield batch.take(places)


def _slices(batches: Iterable[Batch], size: int) -> Iterator[tuple[Batch, slice]]:
    for batch in batches:
        for start in range(0, len(batch.texts), size):
            yield batch, slice(start, start + size)


def _test(model: Model, batch: Batch, part: slice, evaluation: Evaluation) -> int:
    texts = batch.texts[part]
    on_error = partial(_skip, evaluation, batch, part.start)
    outcomes = model.test_many(texts, batch.labels[part], on_error=on_error, probabilities=True)
    evaluation.add(outcomes, texts, partial(_explanation, model) if evaluation.explain else None)
    return len(outcomes)


def _skip(
    evaluation: Evaluation | None, batch: Batch, start: int, index: int, error: BadRecord
) -> None:
    if evaluation is not None:
        evaluation.skip(batch.rejection(start + index, error))


def _explanation(model: Model, document: Any) -> list[dict[str, Any]]:
    found: list[dict[str, Any]] = model.answer(document, explain=True).as_dict()["explanation"]
    return found[:_EXPLAINED]


def _foreseen(model: Model, document: Any, evaluation: Evaluation) -> Explain | None:
    """The explanation as it is now, if the answer is confident enough to be a worst mistake."""
    try:
        if model.answer(document).probability < evaluation.mistakes.floor:
            return None
    except BadRecord:
        return None  # learning it reports it
    explanation = _explanation(model, document)
    return lambda _: explanation
