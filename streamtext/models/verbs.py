"""The calls that learn and predict, each safe from any thread. Batches loop over one kernel."""

from collections.abc import Callable, Iterable
from typing import Any

from streamtext import interrupts
from streamtext.errors import BadRecord
from streamtext.models import arguments, locks
from streamtext.models import kernel as kernels
from streamtext.models.kernel import Kernel
from streamtext.models.label_rule import Label
from streamtext.models.results import Outcomes, Prediction
from streamtext.text.named import Document

OnError = Callable[[int, BadRecord], object]
"""Told the place of a bad item in a batch, and what is wrong with it."""

_RUN = 512  # a long batch lets go of the lock after so many items


def _report(on_error: OnError | None, index: int, error: BadRecord, note: str) -> None:
    if on_error is None:
        raise BadRecord(f"item {index}: {error}{note}", error.reason) from error.__cause__
    on_error(index, error)


class Verbs:
    """`x` is a text, a (text, metadata) pair, or a dict of feature values."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._lock = locks.new_lock(compiled=not __file__.endswith(".py"))
        self._acquire = self._lock.acquire
        self._release = self._lock.release

    def learn_one(self, x: Document, y: Any, weight: float | None = None) -> None:
        """Learn one example. A bad one raises `BadRecord` and changes nothing."""
        self._acquire()
        try:
            self._kernel.learn(
                x, y, 1.0 if weight is None else kernels.checked_weight(weight), None
            )
        finally:
            self._release()

    def predict_one(self, x: Document) -> Any:
        """The likeliest label; None before any training."""
        self._acquire()
        try:
            return self._kernel.choose(x)
        finally:
            self._release()

    def predict_proba_one(self, x: Document) -> dict[Label, float]:
        """Each label's probability; empty before any training."""
        self._acquire()
        try:
            return self._kernel.weigh(x)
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
            outcomes.labels = list(self._kernel.labels.names)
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
            seen = self._kernel.labels
            for index, (x, y) in enumerate(examples):
                if index % _RUN == _RUN - 1:
                    interrupts.handle_pending()
                try:
                    seen = self._kernel.test(x, y, outcomes, seen)
                except BadRecord as error:
                    outcomes.skipped.append(index)
                    _report(on_error, index, error, "")
            outcomes.labels = list(seen.names)
        return outcomes

    def predict_many(self, texts: Iterable[Document]) -> list[Any]:
        """`predict_one` for each text."""
        return self._predict_all(texts, 0, 0.0, None)

    def predict_proba_many(self, texts: Iterable[Document]) -> list[dict[Label, float]]:
        """`predict_proba_one` for each text."""
        return self._predict_all(texts, 1, 0.0, None)

    def answer_many(
        self,
        texts: Iterable[Document],
        *,
        min_confidence: float = 0.0,
        on_error: OnError | None = None,
    ) -> list[Prediction | None]:
        """A `Prediction` for each text, and None for each that went to `on_error`."""
        return self._predict_all(texts, 2, min_confidence, on_error)

    def _answer(self, x: Document, min_confidence: float) -> Prediction:
        return self._kernel.answer(x, min_confidence)

    def _learn_all(
        self, xs: Any, ys: Any, weights: Any, on_error: OnError | None, outcomes: Outcomes | None
    ) -> None:
        texts, labels, amounts = arguments.as_examples(xs, ys, weights)
        if on_error is None and self._kernel.multi:  # a stream's rows are refused one by one
            arguments.refuse_indicator_matrix(labels)
        for start in range(0, len(texts), _RUN):
            if start:
                interrupts.handle_pending()
            with self._lock:
                stop = min(start + _RUN, len(texts))
                self._learn_run(texts, labels, amounts, start, stop, on_error, outcomes)

    def _learn_run(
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
            try:
                weight = 1.0 if amounts is None else kernels.checked_weight(amounts[i])
                self._kernel.learn(texts[i], labels[i], weight, outcomes)
            except BadRecord as error:
                if outcomes is not None:
                    outcomes.skipped.append(i)
                _report(on_error, i, error, " (the items before it are learned)")

    def _predict_all(
        self, xs: Any, form: int, min_confidence: float, on_error: OnError | None
    ) -> list[Any]:
        results = arguments.as_list(xs, "texts")[:]  # a copy, which no other thread can shorten
        for start in range(0, len(results), _RUN):
            if start:
                interrupts.handle_pending()
            with self._lock:
                for i in range(start, min(start + _RUN, len(results))):
                    try:
                        if form == 0:
                            results[i] = self._kernel.choose(results[i])
                        elif form == 1:
                            results[i] = self._kernel.weigh(results[i])
                        else:
                            results[i] = self._kernel.answer(results[i], min_confidence)
                    except BadRecord as error:
                        results[i] = None
                        _report(on_error, i, error, "")
        return results
