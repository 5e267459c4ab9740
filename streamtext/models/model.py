"""What every model can do besides learning and predicting: explain, correct, merge and save."""

import contextlib
import os
import pickle
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, Self

from streamtext.base import interrupts, lazy_list, locks
from streamtext.base.buffers import yield_gil
from streamtext.base.plugins import Plugin
from streamtext.base.steps import run_steps
from streamtext.errors import ConfigError
from streamtext.models.core import explanations, model_state
from streamtext.models.core.classifier import Classifier, OnError
from streamtext.models.core.label_rule import Label
from streamtext.models.core.pipeline import Pipeline
from streamtext.models.core.validation import Validator
from streamtext.models.identity import batches, id_rule
from streamtext.models.identity.ledger import Entry
from streamtext.models.identity.upserts import Upserts
from streamtext.models.results import Outcomes, Prediction
from streamtext.models.settings import ADJUSTABLE, require_answer_options
from streamtext.storage import document, saving
from streamtext.storage.files import SnapshotFile
from streamtext.storage.positions import Positions
from streamtext.text.documents import Document

WAITING = "waiting"
"""The attachment with corrections that wait for their examples. It holds whole texts."""
UNRECORDED = (
    "some of the model's examples have no fingerprint, so the check that a text was learned "
    "is not exact"
)

_saving = locks.new_lock(compiled=True)  # threads that save take turns; processes are refused


class InexactWarning(UserWarning):
    """The model is no longer the plain sum of its examples, so the result is only close."""


class Model(Classifier):
    """The base of the models. See `Settings` for the options that they all take."""

    algorithm: str
    additive = False
    """Whether the model is a sum of its examples: order-free, able to merge, exact to correct."""
    mergeable = False
    """Whether it can merge though it is not `additive`."""
    vectors: Any = None
    """With an encoder, the `Vectors` that texts pass through before the model's lock is taken."""
    detector: Plugin | None = None
    """What an adaptive model notices drift with."""
    challenger: "Model | None" = None
    """The model that learns alongside an adaptive one, and may replace it."""

    def __init__(self, pipeline: Pipeline, own_settings: Mapping[str, Any]) -> None:
        super().__init__(pipeline)
        self.features = pipeline.scanner.features
        self.settings: Mapping[str, Any] = {**own_settings, **pipeline.settings.state()}
        self.attachments: dict[str, Any] = {}
        """Plain data saved and loaded with the model, such as its positions and metrics."""
        self.checksum: str | None = None
        """That of the snapshot that the model was last loaded from or saved to."""
        self.retired: list[Model] = []
        """Models that this one has replaced, until the next save writes them beside it."""
        self._upserts: Upserts = Upserts(
            pipeline.settings.max_bytes, pipeline.settings.exact_labels
        )
        self._scoring = True

    @property
    def arguments(self) -> Mapping[str, Any]:
        """The keywords that make a model like this one."""
        return self.settings

    def clone(self) -> Self:
        """An empty model with the same settings."""
        make: Callable[..., Self] = type(self)
        return make(self.features, **self.arguments)

    @property
    def examples(self) -> int:
        """How many examples the model has learned."""
        return model_state.total_examples(self._pipeline)

    @property
    def labels(self) -> dict[Label, int]:
        """How many examples each label has had."""
        with self._lock:
            return dict(explanations.label_totals(self._pipeline))

    @property
    def feature_count(self) -> int:
        return self._pipeline.learner.feature_count()

    @property
    def bytes_used(self) -> int:
        """An upper bound on the memory that the features and the examples with ids take."""
        return self._upserts.ledger.bytes_used + self._pipeline.vocabulary.bytes_used()

    @property
    def inexact(self) -> tuple[str, ...]:
        """Why the model is not the plain sum of its examples: pruned, decayed, replaced."""
        return tuple(self._pipeline.inexact)

    @property
    def unrecorded(self) -> int:
        """How many examples have no fingerprint, so that `unlearn` cannot be sure of them."""
        return self._pipeline.unrecorded()

    @contextlib.contextmanager
    def validating(self) -> Iterator[Validator]:
        """For finding out what the model would refuse, without changing it."""
        with self._lock:
            yield Validator(self._pipeline)

    def answer(
        self,
        x: Document,
        *,
        explain: bool = False,
        min_confidence: float = 0.0,
        top: int | None = None,
    ) -> Prediction:
        """The label with its probability and, if asked for, the features behind it.

        With `top`, `probabilities` has only so many of the likeliest labels, in order.
        """
        if top is not None or min_confidence:
            require_answer_options(top, min_confidence)
        with self._lock:
            prediction = self._answer(x, min_confidence)
            if explain:
                prediction.explanation = explanations.contributions(self._pipeline)
        if top is not None:
            prediction.keep_top(top)
        return prediction

    def telling_features(self, most: int = 10) -> dict[Label, list[tuple[str, float]]]:
        """For each label, the features that most favour it over the next label, and by how much."""
        labels = self.labels
        heaps: list[list[tuple[float, str]]] = [[] for _ in labels]
        step = 1 + 30_000 // (len(labels) + 1)
        for start in range(0, self._pipeline.vocabulary.size, step):
            with self._lock:
                explanations.collect_telling(self._pipeline, start, start + step, heaps, most)
            yield_gil()
        return {
            label: [(name, margin) for margin, name in sorted(heap, reverse=True)]
            for label, heap in zip(labels, heaps, strict=True)
        }

    def counts(self) -> dict[str, dict[Label, float]]:
        """A count model's counts, by feature and label, without the zeros."""
        with self._lock:
            return explanations.counts(self._pipeline)

    def learn_many(
        self,
        texts: Iterable[Document],
        labels: Iterable[Any],
        weights: Iterable[float] | None = None,
        *,
        on_error: OnError | None = None,
        ids: Iterable[Any] | None = None,
    ) -> None:
        """Learn examples in order. Without `on_error`, a bad one raises after those before it.

        `ids` are as for `learn_one`, and any of them may be None.
        """
        if ids is None:
            super().learn_many(texts, labels, weights, on_error=on_error)
        else:
            batches.learn(
                self, (texts, labels, weights), ids, None, False, on_error, interrupts.deferred
            )

    def learn_by_id(
        self,
        ids: Iterable[Any],
        texts: Iterable[Document],
        labels: Iterable[Any],
        weights: Iterable[float] | None = None,
        *,
        on_error: OnError | None = None,
        orders: list[int] | None = None,
        test: bool = False,
    ) -> Outcomes | None:
        """For a stream: an example is ignored if its id has had a later one, by their `orders`.

        It does not hold signals back, which is slow: a session saves only between batches.
        """
        return batches.learn(self, (texts, labels, weights), ids, orders, test, on_error)

    def example(self, id: Any) -> Entry | None:
        """What was learned under an id; None if the id is unknown."""
        with self._lock:
            return self._upserts.ledger.get(id_rule.key_of(id))

    def set_label(
        self,
        id: Any,
        label: Any,
        text: Document | None = None,
        weight: float = 1.0,
        *,
        order: int | None = None,
    ) -> None:
        """Label an id. Without a `text`, it must have one already."""
        with self._lock:
            if text is None:
                old = self.example(id)
                if old is not None and order is not None and order <= old.order:
                    return
                if old is None or old.document is None:
                    raise self._upserts.unknown("the label has no text, and ", "not_learned")
                text = old.document
            self._upserts.learn_one(self, text, label, weight, id, order)

    def forget(self, id: Any, *, order: int | None = None) -> None:
        """Take back the example with this id. An id that was never learned raises `BadRecord`."""
        self._upserts.forget(self, id, order)

    @contextlib.contextmanager
    def unscored(self) -> Iterator[None]:
        """What is learned in the block is no fair test, so it starts no challenger."""
        with self._lock:
            before, self._scoring = self._scoring, False
            try:
                yield
            finally:
                self._scoring = before

    def unlearn(self, x: Document, y: Any, weight: float = 1.0) -> None:
        """Take an example back. One that was not learned raises `BadRecord`, changing nothing."""
        with self._lock:
            recorded = self._unlearn(x, y, weight)
        self._warn_if_inexact("unlearning", recorded)

    def _unlearn(self, x: Document, y: Any, weight: float) -> bool:
        return self._pipeline.unlearn(x, y, weight)

    def relabel(self, x: Document, old: Any, new: Any, weight: float = 1.0) -> None:
        """Move an example from one label to another, wholly or not at all."""
        with interrupts.deferred(), self._lock:
            self._pipeline.check_relabel(new, self._pipeline.labels)
            recorded = self._unlearn(x, old, weight)
            self.learn_one(x, new, weight)
        self._warn_if_inexact("unlearning", recorded)

    def drop_label(self, label: Any) -> None:
        """Forget a label and all its examples."""
        with interrupts.deferred(), self._lock:
            self._pipeline.drop_label(self._pipeline.labels.find(label))
            self._upserts.rename_label(self, label, None)

    def rename_label(self, old: Any, new: Any) -> None:
        """Give a label another name. If a label has that name already, the two become one."""
        with interrupts.deferred(), self._lock:
            self._pipeline.rename_label(self._pipeline.labels.find(old), new)
            self._upserts.rename_label(self, old, new)

    def merge(self, other: "Model") -> None:
        """Add another count model's examples and source positions, which must not overlap."""
        if not all(model.additive or model.mergeable for model in (self, other)):
            raise ConfigError(
                "only the naive Bayes models can be merged, and those with an encoder"
            )
        state = other.state()
        if differences := self.differences(state):
            raise ConfigError(f"the models differ in {'; '.join(differences)}")
        for part in lazy_list.within(state):
            with other._lock:
                part.materialise()
                part.lock = contextlib.nullcontext()  # so that no thread holds both locks
        with interrupts.deferred(), self._lock:
            spans = Positions(state["context"].get("positions", {})).spans()
            for span in spans:
                Positions.of(self).check(span)
            self._add_state(state)
            for span in spans:
                Positions.of(self).add(span)
            if waiting := state["context"].get(WAITING):
                self.attachments.setdefault(WAITING, []).extend(waiting)
            if self.features.idf is not None:
                self._pipeline.mark("weighted")
        self._warn_if_inexact("merging")

    def _add_state(self, state: dict[str, Any]) -> bool:
        whole = model_state.add_state(self._pipeline, state)
        if "ledger" in state:
            self._upserts.add_state(self, state["ledger"])
        return whole

    def _warn_if_inexact(self, action: str, recorded: bool = True) -> None:
        if self.inexact:
            message = f"the model was {' and '.join(self.inexact)}, so {action} is not exact"
            warnings.warn(message, InexactWarning, stacklevel=3)
        elif not recorded:
            warnings.warn(UNRECORDED, InexactWarning, stacklevel=3)

    def differences(self, state: Mapping[str, Any]) -> list[str]:
        """The settings in which a saved model contradicts this one, in words."""
        mine = {"algorithm": self.algorithm, **self.features.state(), **self.settings}
        theirs = {"algorithm": state["algorithm"], **state["features"], **state["settings"]}
        return [
            f"{name} ({str(theirs[name])[:40]} there, {str(value)[:40]} here)"
            for name, value in mine.items()
            if name not in ADJUSTABLE and theirs.get(name, value) != value
        ]

    def state(self, *, sample: bool = True) -> dict[str, Any]:
        """The model as it is now, as plain data in which long lists are `LazyList`.

        Without `sample`, the examples kept for calibration, replay and ids are left out.
        """
        with self._lock:
            state = {
                "algorithm": self.algorithm,
                "settings": dict(self.settings),
                "features": self.features.state(),
            } | model_state.export(self._pipeline, sample)
            if sample and len(self._upserts.ledger):
                state["ledger"] = self._upserts.ledger.state()
            readers = [reader for reader in self._pipeline.readers if reader() is not None]
            for part in lazy_list.within(state):
                part.lock = self._lock
                readers.append(weakref.ref(part))
            self._pipeline.readers = readers
            kept = {k: v for k, v in self.attachments.items() if sample or k != WAITING}
            return state | {"context": pickle.loads(pickle.dumps(kept))}  # a quick deep copy

    def restore(self, state: dict[str, Any]) -> bool:
        """Fill a new model from a state whose settings do not contradict its own.

        Returns False if features had to go, since this model's cap is lower.
        """
        with self._lock:
            whole = self._add_state(state)
            self.attachments = dict(state["context"])
            return whole

    def save(self, path: str | os.PathLike[str], *, sample: bool = True) -> None:
        """Write a snapshot atomically. Without `sample` it holds no example, only totals."""
        with interrupts.deferred(), _saving, SnapshotFile(path) as file:
            self.save_to(file, sample=sample)

    def save_to(self, file: SnapshotFile, *, sample: bool = True) -> None:
        """As `save`, for a caller that holds the file's lock."""
        run_steps(saving.save_steps(file, self, sample))

    def to_bytes(self, *, sample: bool = True) -> bytes:
        """The snapshot that `save` would write."""
        return b"".join(document.Encoding(self.state(sample=sample)))

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), **self.arguments), (self.features,), self.to_bytes()

    def __setstate__(self, snapshot: bytes) -> None:
        state = document.decode(snapshot, "the pickled model")
        self.restore(state)
        self.checksum = state["checksum"]

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__}: {self.examples:,} examples, {len(self.labels):,} labels, "
            f"{self.feature_count:,} features>"
        )
