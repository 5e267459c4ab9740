"""Learns a list of examples with ids through the model's own calls for lists."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from streamtext.errors import BadRecord
from streamtext.models.core import arguments
from streamtext.models.core.classifier import Classifier, OnError
from streamtext.models.core.numbering import Numbering
from streamtext.models.results import Outcomes


def learn(
    model: Classifier,
    examples: tuple[Any, Any, Any],
    ids: Any,
    orders: list[Any] | None,
    test: bool,
    on_error: OnError | None,
    guard: Callable[[], AbstractContextManager[None]] = nullcontext,
) -> Outcomes | None:
    """With `test`, gives the outcomes of those whose ids are new. The rest count as skipped."""
    texts, labels, weights = arguments.as_examples(*examples)
    # Copies, which no other thread can shorten.
    texts, labels, weights = texts[:], labels[:], weights and weights[:]
    ids, orders = arguments.as_list(ids, "ids")[:], orders and orders[:]
    if len(ids) != len(texts) or len(ids if orders is None else orders) != len(texts):
        raise ValueError(f"there are {len(texts)} texts, but not as many ids")
    outcomes, numbering, tested = Outcomes(False), Numbering(), 0
    call: Callable[..., Any] = model.test_then_learn if test else model.learn_many

    def learn_new(start: int, stop: int, refuse: OnError) -> None:
        nonlocal tested
        part = call(
            *(texts[start:stop], labels[start:stop], weights and weights[start:stop]),
            on_error=lambda index, error: refuse(start + index, error),
        )
        if test:
            outcomes.skipped += [*range(tested, start), *(start + at for at in part.skipped)]
            outcomes.extend(numbering.align(part))
            tested = stop

    columns = texts, labels, weights, ids, orders
    model._upserts.learn_many(model, columns, learn_new, on_error or _raise, guard)
    outcomes.skipped += range(tested, len(texts)) if test else ()
    outcomes.labels = numbering.names
    return outcomes if test else None


def _raise(index: int, error: BadRecord) -> None:
    raise BadRecord(f"item {index}: {error} (the items before it are learned)", error.reason)
