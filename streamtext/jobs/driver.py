"""Runs a session straight through, with saves by time and at signals, and counts what happened."""

from collections.abc import AsyncIterable, Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from operator import itemgetter
from typing import TYPE_CHECKING

from streamtext.base.steps import run_steps
from streamtext.errors import ConfigError, SourceError
from streamtext.jobs.polling import POLL_S, blocking
from streamtext.jobs.signal_guard import SignalGuard, Stopped
from streamtext.models.model import Model
from streamtext.records import RejectLog
from streamtext.snapshot import SnapshotFile, Span
from streamtext.storage import document
from streamtext.stream.batch import Batch, BatchResult, Correction, Rejected
from streamtext.stream.session import TrainingSession
from streamtext.stream.source import Batches, Source, batches_of

if TYPE_CHECKING:
    from streamtext.jobs.pool import WorkerPool


def order_matters(model: Model) -> bool:
    """Whether the model leans towards its latest examples."""
    return not model.additive or bool(model.settings["half_life"] or model.detector)


class BlockingDriver:
    """The blocking driver of a `TrainingSession`."""

    def __init__(
        self, file: SnapshotFile, model: Model, tally: RejectLog, every_s: float = 60.0
    ) -> None:
        self.session = TrainingSession(model)
        self.model, self.positions = model, self.session.positions
        self.tally = tally
        self.guard = SignalGuard(self.save, every_s)
        self.pool: WorkerPool | None = None
        self.examples = self.corrections = self.skipped = 0
        """What this job has learned, applied and left out. Workers' shares count once collected."""
        self.strict = False
        """Whether a label past the limit ends the job, since a file can be read again."""
        self._file = file
        self._fitted = True
        self._held: list[Span] = []
        self._batches = 0
        self._deferred: list[tuple[int, Correction]] = []  # each with its batch's number
        self._unordered = False

    @contextmanager
    def running(self, jobs: int = 1) -> Iterator[None]:
        """Save by time, and when the block ends: well, by a signal, or at a fault in the input."""
        if jobs > 1 and (order_matters(self.model) or self.model.features.idf is not None):
            raise ConfigError(
                "--jobs needs a model that is the plain sum of its examples: naive Bayes, "
                "without --half-life, --adapt or --idf"
            )
        with self.guard.listening(), ExitStack() as held:
            if jobs > 1:
                from streamtext.jobs.pool import WorkerPool

                self.pool = held.enter_context(WorkerPool(jobs - 1, self.model))
            try:
                yield
            except (Stopped, SourceError, ConfigError):
                self.save()
                raise
            self.save()

    @contextmanager
    def reading(self, name: str) -> Iterator[None]:
        """For an input whose positions move only once the model has taken something from it."""
        self._fitted, self._held = False, []
        before = self.tally.count
        yield
        if not self._fitted and self.tally.count > before:
            raise SourceError(f"learned nothing from {name}: every record was set aside")
        self.release_positions()

    def release_positions(self) -> None:
        """Let the input's positions move, whatever the model takes from it."""
        self._fitted, spans, self._held = True, self._held, []
        self._apply(Batch(spans=spans))

    def follow(self, source: Source | Batches, told: Callable[[Batch], object] = id) -> None:
        """Learn a source from the positions. `told` gets each batch afterwards."""
        batches = batches_of(source, self.positions)
        if not isinstance(batches, AsyncIterable):
            for batch in self.guard.over(batches):
                self.learn(batch)
                told(batch)
            return
        with closing(blocking(batches)) as polled:
            for batch in polled:
                self.learn(batch)
                told(batch)
                self.guard.act()  # not while it waits, which would break into its event loop

    def learn(self, batch: Batch) -> None:
        """An unparsed batch goes to a worker, if one has room."""
        self._batches += 1
        self._unordered |= batch.unordered
        if batch.parse is not None and self.pool is not None and self._fitted:
            with self.session.changing():
                if self.pool.offer(self._batches, batch.parse):
                    batch = Batch(spans=batch.spans)  # a save collects the workers' models first
        batch = batch.parsed()
        if self.pool is not None and batch.corrections:
            self._deferred += [(self._batches, each) for _, each in batch.corrections]
            batch = batch._replace(corrections=())
            self.release_positions()
        self._apply(batch)

    def _apply(self, batch: Batch) -> None:
        result = BatchResult()
        if not self._fitted:
            self._held += batch.spans
            batch = batch._replace(spans=())
        with self.session.changing():
            run_steps(self.session.steps(batch, result, self._set_aside))
            self.examples += result.examples
            self.corrections += result.corrections
            self.skipped += batch.skipped
            waits = batch.corrections and self.session.waiting
            if not self._fitted and (result.examples or result.corrections or waits):
                self.release_positions()

    def _set_aside(self, rejected: Rejected) -> None:
        if self.strict and rejected.reason == "too_many_labels":
            raise SourceError(f"{rejected.origin}: {rejected.message}")
        self.tally.add([rejected])

    def retry_waiting(self) -> None:
        """Once every job's examples are in, apply the corrections that came before theirs."""
        self.corrections += (applied := self.session.waiting.retry())
        self.session.changed |= applied > 0

    def wait_for_workers(self) -> None:
        while self.pool is not None:
            with self.session.changing():
                if not self.pool.busy(POLL_S):
                    break
            self.guard.act()

    def save(self) -> None:
        """Unless a batch has failed half-way, whose own error then ends the job."""
        if self.pool is not None and self.session.whole:
            with self.session.changing():
                self._collect(self.pool)
        if self.session.whole and self.session.unsaved:
            run_steps(self.session.save_steps(self._file))

    def _collect(self, pool: "WorkerPool") -> None:
        for shard in pool.collect(self._set_aside):
            state = document.decode(shard.snapshot, "a job's model")
            if state["examples"]:
                self.model.restore(state | {"context": self.model.attachments})  # which adds it
                self.examples += state["examples"]
                self.session.changed = True
            if state["examples"] or shard.corrections:
                self.release_positions()
            self._deferred += shard.corrections
            self._apply(Batch(spans=shard.spans, skipped=shard.skipped))
        deferred, self._deferred = sorted(self._deferred, key=itemgetter(0)), []
        for _, each in deferred:
            if each.whole_label:  # later examples of that label are in by now
                raise ConfigError(f"{each.origin} drops a label or renames it; leave out --jobs")
        corrections = [(0, each) for _, each in deferred]
        self._apply(Batch(corrections=corrections, unordered=self._unordered))
