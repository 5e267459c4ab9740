"""The one owner of a model, its positions and metrics, and whether they agree.

Its work comes as steps. The engine rests between them, and `learn` runs straight through.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from streamtext.base.plugins import Plugin
from streamtext.base.steps import RELEASE, Kind, Step, Steps
from streamtext.errors import BadRecord, SnapshotError, SourceError
from streamtext.metrics.stream_metrics import StreamMetrics
from streamtext.models.model import Model
from streamtext.models.results import Outcomes
from streamtext.storage import saving
from streamtext.storage.files import SnapshotFile
from streamtext.storage.positions import Positions
from streamtext.stream import late_scoring, slicing
from streamtext.stream.batch import Batch, BatchResult, Correction, Rejected
from streamtext.stream.waiting import WaitingCorrections
from streamtext.text.documents import Document

_MID_BATCH = "mid_batch"  # an attachment, so that a copy of the model which is taken then has it


class TrainingSession:
    """With `test`, each example is tested on before it is learned, which feeds `metrics`."""

    def __init__(self, model: Model, test: bool = False, drift: Plugin | None = None) -> None:
        self.model = model
        self.test = test
        self.positions = Positions.of(model)
        detector = (drift or model.detector) if test else None
        self.metrics = StreamMetrics(model.attachments.get("metrics"), detector)
        self.waiting = WaitingCorrections(model)
        self.changed = False
        self._unfinished = 0  # changes that have begun and not ended
        self._saved = self._summary()

    @property
    def whole(self) -> bool:
        """False during a batch, and for ever after one has failed half-way."""
        return not self._unfinished

    @property
    def unsaved(self) -> bool:
        return self.changed or not self.whole or self._summary() != self._saved

    def _summary(self) -> object:
        """Shows changes that were made to the model directly."""
        return self.model.labels, self.positions.spans(), len(self.model.retired)

    @contextmanager
    def changing(self) -> Iterator[None]:
        """For work that, if it fails, leaves the model and its positions at odds."""
        self._unfinished += 1
        yield
        self._unfinished -= 1

    def check(self, batch: Batch) -> list[Rejected]:
        """What learning the batch would set aside. Nothing changes."""
        rejected = list(batch.rejected)
        with self.model.validating() as validator:
            for part in batch.parts():
                if isinstance(part, Correction):
                    try:
                        part.apply(validator)
                    except BadRecord as error:
                        rejected.append(part.rejection(error))
                    continue
                for index in part:
                    try:
                        text, label = batch.texts[index], batch.labels[index]
                        validator.learn_one(text, label, batch.weight(index))
                    except BadRecord as error:
                        rejected.append(batch.rejection(index, error))
        return rejected

    def learn_one(self, text: Document, label: Any, weight: float) -> None:
        """One example, which is whole without a batch. A bad one raises `BadRecord`."""
        if self.test:
            self.metrics.add(self.model.test_then_learn([text], [label], [weight], on_error=_raise))
        else:
            self.model.learn_one(text, label, weight)
        self.changed = True

    def steps(
        self,
        batch: Batch,
        result: BatchResult,
        set_aside: Callable[[Rejected], object] | None,
        budget: Callable[[], int] | None = None,
    ) -> Steps:
        """Learn a batch, in slices of about `budget()` characters, and fill `result`."""
        attachments = self.model.attachments
        for span in batch.spans:
            self.positions.check(span)
            if _MID_BATCH in attachments:
                raise SourceError(
                    f"the model stopped half-way through a batch, so it cannot go on with "
                    f"{span.source}; go on from a checkpoint"
                )
        result.rejected += batch.rejected
        self._unfinished += 1
        if batch.spans:
            attachments[_MID_BATCH] = True
        for part in batch.parts():
            if isinstance(part, Correction):
                tested: list[Outcomes] = []
                correct = partial(self._correct, part, batch.unordered, result, tested)
                yield Step(Kind.CORRECTIONS, correct)
                if tested:
                    self.metrics.add(tested[0])
            else:
                yield from self._learn(batch, part, result, budget)
        if self.waiting:
            yield from self._retry_waiting(batch, result)
        self.changed |= bool(result.examples or result.corrections or batch.spans)
        # With no positions to move, the batch is whole already, and a handler may ask for a save.
        self._unfinished -= not batch.spans
        yield RELEASE
        if set_aside is not None:  # no snapshot may pass a bad record that is not yet set aside
            for rejected in result.rejected:
                yield Step(Kind.QUICK, partial(set_aside, rejected))
        if batch.spans:
            for span in batch.spans:
                self.positions.add(span)
            del attachments[_MID_BATCH]
            self._unfinished -= 1
        if batch.on_applied is not None:
            batch.on_applied(result)

    def _learn(
        self, batch: Batch, part: range, result: BatchResult, budget: Callable[[], int] | None
    ) -> Steps:
        start, refused = part.start, len(result.rejected)
        outcomes: list[Outcomes | None] = []

        def learn(some: range) -> None:
            outcomes.append(batch.learn(self.model, some, self.test, result.rejected.append))

        while start < part.stop:
            stop, size = part.stop, 0
            if budget is not None:
                stop, size = slicing.cut(batch.texts, start, part.stop, budget())
            labels = batch.labels[start:stop]
            yield Step(Kind.EXAMPLES, partial(learn, range(start, stop)), size, labels)
            if tested := outcomes.pop():  # not in the step, which another thread may run
                self.metrics.add(tested)
            start = stop
        result.examples += len(part) - (len(result.rejected) - refused)

    def _correct(
        self, correction: Correction, unordered: bool, result: BatchResult, tested: list[Outcomes]
    ) -> None:
        try:
            outcomes = late_scoring.outcomes(self.model, correction) if self.test else None
            correction.apply(self.model)
            result.corrections += 1
            tested += [outcomes] if outcomes else []
        except BadRecord as error:
            if not (unordered and error.reason == "not_learned"):
                result.rejected.append(correction.rejection(error))
            elif not correction.whole_label:  # which comes once in each partition
                result.rejected += self.waiting.add(correction)
                self.changed = True

    def _retry_waiting(self, batch: Batch, result: BatchResult) -> Steps:
        def retry() -> None:
            result.corrections += self.waiting.retry()

        if self.waiting.is_due(result.examples + result.corrections, batch.caught_up):
            yield Step(Kind.CORRECTIONS, retry, self.waiting.characters)
        if batch.caught_up and (overdue := self.waiting.overdue()):
            result.rejected += overdue
            self.changed = True

    def save_steps(self, file: SnapshotFile, flushes: Iterable[Callable[[], object]] = ()) -> Steps:
        """A checkpoint, between two batches. Its order is written here and nowhere else."""
        if not self.whole:
            raise SnapshotError("a batch failed half-way; the last snapshot is kept as it is")
        # 1. Make outputs, such as dead letters, durable. A crash after this repeats some.
        for flush in flushes:
            yield Step(Kind.QUICK, flush)
        # 2. Write the model, its positions and its metrics as one file, and rename it into place.
        if self.test:
            self.model.attachments["metrics"] = self.metrics.state()
        self.changed, self._saved = False, self._summary()
        try:
            yield from saving.save_steps(file, self.model)
        except BaseException:
            self.changed = True
            raise
        # 3. The driver may now tell the outside. A crash there costs nothing.


def _raise(_: int, error: BadRecord) -> None:
    raise error
