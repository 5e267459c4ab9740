"""The calls that learn and predict, each safe from any thread. Batches loop over one kernel."""

from collections.abc import Callable, Iterable
from typing import Any

from streamtext.base import interrupts, locks, machine
from streamtext.errors import BadRecord
from streamtext.models.core import arguments, example_weight
from streamtext.models.core.label_rule import Label
from streamtext.models.core.pipeline import Pipeline
from streamtext.models.results import Outcomes, Prediction
from streamtext.text.documents import Document

OnError = Callable[[int, BadRecord], object]
"""Told the place of a bad item in a batch, and what is wrong with it."""

_LABEL, _PROBABILITIES, _PREDICTION = range(3)  # the forms of an answer
_ITEMS_PER_LOCK = 512  # a long batch lets go of the lock after so many items


def _report(on_error: OnError | None, index: int, error: BadRecord, note: str) -> None:
    if on_error is None:
        raise BadRecord(f"item {index}: {error}{note}", error.reason) from error.__cause__
    on_error(index, error)


class Classifier:
    """`x` is a text, a (text, metadata) pair, or a dict of feature values."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._upserts: Any = None  # `Model` sets it
        self._lock = locks.new_lock(compiled=not __file__.endswith(".py"))
        self._acquire = self._lock.acquire
        self._release = self._lock.release

    def learn_one(
        self, x: Document, y: Any, weight: float | None = None, *, id: Any = None
    ) -> None:
        """Learn one example. A bad one raises `BadRecord` and changes nothing.

        With an `id`, it replaces the example that had that id, so a repeat changes nothing.
        """
        if id is not None:
            self._upserts.learn_one(self, x, y, weight, id, None)
            return
        self._acquire()
        try:
            self._pipeline.learn(
                x, y, 1.0 if weight is None else example_weight.checked(weight), None
            )
        finally:
            self._release()

    def predict_one(self, x: Document) -> Any:
        """The likeliest label; None before any training."""
        self._acquire()
        try:
            return self._pipeline.predict(x)
        finally:
            self._release()

    def predict_proba_one(self, x: Document) -> dict[Label, float]:
        """Each label's probability; empty before any training."""
        self._acquire()
        try:
            return self._pipeline.predict_proba(x)
        finally:
            self._release()

    def learn_many(
        self,
        texts: Iterable[Document],
        labels: Iterable[Any],
        weights: Iterable[float] | None = None,
        *,
        on_error: OnError | None = None,
    ) -> None:
        """Learn examples in order. Without `on_error`, a bad one raises after those before it."""
        self._learn_all(texts, labels, weights, on_error, None)

    def test_then_learn(
        self,
        texts: Iterable[Document],
        labels: Iterable[Any],
        weights: Iterable[float] | None = None,
        *,
        on_error: OnError | None = None,
        probabilities: bool = False,
    ) -> Outcomes:
        """As `learn_many`, but answer for each example before learning it."""
        outcomes = Outcomes(probabilities)
        with self._lock:  # the outcomes' label numbers must hold from the first to the last
            self._learn_all(texts, labels, weights, on_error, outcomes)
            outcomes.labels = list(self._pipeline.labels.names)
        return outcomes

    def test_many(
        self,
        texts: Iterable[Document],
        labels: Iterable[Any],
        *,
        on_error: OnError | None = None,
        probabilities: bool = False,
    ) -> Outcomes:
        """The outcomes on labelled examples, without learning them."""
        outcomes = Outcomes(probabilities)
        examples = zip(*arguments.as_examples(texts, labels, None)[:2], strict=True)
        with self._lock:
            seen = self._pipeline.labels
            for index, (x, y) in enumerate(examples):
                if index % _ITEMS_PER_LOCK == _ITEMS_PER_LOCK - 1:
                    interrupts.handle_pending()
                try:
                    seen = self._pipeline.test(x, y, outcomes, seen)
                except BadRecord as error:
                    outcomes.skipped.append(index)
                    _report(on_error, index, error, "")
            outcomes.labels = list(seen.names)
        return outcomes

    def predict_many(self, texts: Iterable[Document]) -> list[Any]:
        """`predict_one` for each text."""
        return self._predict_all(texts, _LABEL, 0.0, None)

    def predict_proba_many(self, texts: Iterable[Document]) -> list[dict[Label, float]]:
        """`predict_proba_one` for each text."""
        return self._predict_all(texts, _PROBABILITIES, 0.0, None)

    def answer_many(
        self,
        texts: Iterable[Document],
        *,
        min_confidence: float = 0.0,
        on_error: OnError | None = None,
    ) -> list[Prediction | None]:
        """A `Prediction` for each text, and None for each that went to `on_error`."""
        return self._predict_all(texts, _PREDICTION, min_confidence, on_error)

    def _answer(self, x: Document, min_confidence: float) -> Prediction:
        return self._pipeline.answer(x, min_confidence)

    def _learn_all(
        self, xs: Any, ys: Any, weights: Any, on_error: OnError | None, outcomes: Outcomes | None
    ) -> None:
        texts, labels, amounts = arguments.as_examples(xs, ys, weights)
        if on_error is None and self._pipeline.multi:  # a stream's rows are refused one by one
            arguments.refuse_indicator_matrix(labels)
        for start in range(0, len(texts), _ITEMS_PER_LOCK):
            if start:
                interrupts.handle_pending()
            with self._lock:
                stop = min(start + _ITEMS_PER_LOCK, len(texts))
                self._learn_range(texts, labels, amounts, start, stop, on_error, outcomes)

    def _learn_range(
        self,
        texts: list[Any],
        labels: list[Any],
        amounts: list[Any] | None,
        start: int,
        stop: int,
        on_error: OnError | None,
        outcomes: Outcomes | None,
    ) -> None:
        for i in range(start, stop):
            if i >= min(len(texts), len(labels), stop if amounts is None else len(amounts)):
                raise RuntimeError("a list was shortened while it was being learned")
            machine.prefetch_item(labels, i + 2, 0)
            machine.prefetch_item(labels, i + 2, 56)
            try:
                self._pipeline.scanner.read_ahead(texts, i)
                weight = 1.0 if amounts is None else example_weight.checked(amounts[i])
                self._pipeline.learn(texts[i], labels[i], weight, outcomes)
            except BadRecord as error:
                if outcomes is not None:
                    outcomes.skipped.append(i)
                _report(on_error, i, error, " (the items before it are learned)")

    def _predict_all(
        self, xs: Any, form: int, min_confidence: float, on_error: OnError | None
    ) -> list[Any]:
        results = arguments.as_list(xs, "texts")[:]  # a copy, which no other thread can shorten
        for start in range(0, len(results), _ITEMS_PER_LOCK):
            if start:
                interrupts.handle_pending()
            with self._lock:
                for i in range(start, min(start + _ITEMS_PER_LOCK, len(results))):
                    self._pipeline.scanner.read_ahead(results, i)
                    try:
                        if form == _LABEL:
                            results[i] = self._pipeline.predict(results[i])
                        elif form == _PROBABILITIES:
                            results[i] = self._pipeline.predict_proba(results[i])
                        else:
                            results[i] = self._pipeline.answer(results[i], min_confidence)
                    except BadRecord as error:
                        results[i] = None
                        _report(on_error, i, error, "")
        return results
