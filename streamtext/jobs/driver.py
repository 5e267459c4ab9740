"""One run of training: batches in, checkpoints out, and the count of what happened."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import itemgetter
from typing import TYPE_CHECKING

from streamtext.errors import ConfigError, SourceError
from streamtext.jobs.signal_guard import SignalGuard, Stopped
from streamtext.models.model import Model
from streamtext.records import RejectLog
from streamtext.snapshot import Positions, SnapshotFile, Span
from streamtext.storage import document
from streamtext.stream.batch import Batch, Correction, Rejected

if TYPE_CHECKING:
    from streamtext.jobs.pool import WorkerPool


def order_matters(model: Model) -> bool:
    """Whether the model leans towards its latest examples."""
    forgets = model.settings["half_life"] is not None or hasattr(model, "detector")
    return forgets or not model.additive


class BlockingDriver:
    """Teaches `model`, which is saved to `file` only when it agrees with its positions."""

    def __init__(
        self, file: SnapshotFile, model: Model, tally: RejectLog, every_s: float = 60.0
    ) -> None:
        self.model = model
        self.positions = Positions.of(model)
        self.tally = tally
        self.watch = SignalGuard(self.save, every_s)
        self.pool: WorkerPool | None = None
        self.examples = self.corrections = self.skipped = 0
        """What this run has learned, applied and left out. Workers' shares count once collected."""
        self.strict = False
        """Whether a label past the limit ends the run, since a file can be read again."""
        self._torn = False  # a batch failed part-way, so nothing more may be saved
        self._file = file
        self._unsaved = False
        self._fitted = True
        self._held: list[Span] = []
        self._tasks = 0
        self._deferred: list[tuple[int, Correction]] = []

    @property
    def saved(self) -> bool:
        """Whether the file has all that the run has learned."""
        return not (self._unsaved or self._torn)

    @contextmanager
    def running(self, jobs: int = 1) -> Iterator[None]:
        """Save by time, and when the block ends: well, by a signal, or at a fault in the input."""
        with self.watch.listening(), self._pool(jobs - 1):
            try:
                yield
            except (Stopped, SourceError, ConfigError):
                self.save()
                raise
            self.save()

    @contextmanager
    def _pool(self, workers: int) -> Iterator[None]:
        if not workers:
            yield
            return
        if order_matters(self.model) or self.model.features.idf is not None:
            raise ConfigError(
                "--jobs needs a model that is the plain sum of its examples: naive Bayes, "
                "without --half-life, --adapt or --idf"
            )
        from streamtext.jobs.pool import WorkerPool

        with WorkerPool(workers, self.model) as self.pool:
            yield

    @contextmanager
    def reading(self, name: str) -> Iterator[None]:
        """For an input whose positions move only once the model has taken something from it."""
        self._fitted, self._held = False, []
        before = self.tally.count
        yield
        if not self._fitted and self.tally.count > before:
            raise SourceError(f"learned nothing from {name}: every record was set aside")
        self.trust()

    def trust(self) -> None:
        """Let the input's positions move, whatever the model takes from it."""
        self._fitted = True
        self._advance([])

    def learn(self, batch: Batch) -> None:
        with self._whole():
            self._tasks += 1
            if self.pool is not None and batch.corrections:
                self._deferred += [(self._tasks, each) for _, each in batch.corrections]
                batch.corrections, self._fitted = [], True
            self._teach(batch)
            self._advance(batch.spans)

    def share(self, chunk: Callable[[], Batch], spans: list[Span]) -> None:
        """Learn records that are not parsed yet, in a worker if one has room."""
        with self._whole():
            self._tasks += 1
            given = self.pool is not None and self._fitted and self.pool.offer(self._tasks, chunk)
        batch = Batch() if given else chunk()
        batch.spans = spans
        self.learn(batch)

    def busy(self, timeout_s: float) -> bool:
        """Whether a worker is still at its task, after waiting so long for it."""
        with self._whole():
            return self.pool is not None and self.pool.busy(timeout_s)

    def save(self) -> None:
        if self._torn:
            return
        if self.pool is not None:
            with self._whole():
                self._collect(self.pool)
        if self._unsaved:
            self._file.save(self.model)
            self._unsaved = False

    def touch(self) -> None:
        """Note a change to the model's context."""
        self._unsaved = True

    @contextmanager
    def _whole(self) -> Iterator[None]:
        """For a step that, if it fails, leaves the model and its positions at odds."""
        try:
            yield
        except BaseException:
            self._torn = True
            raise

    def _teach(self, batch: Batch) -> None:
        for run in batch.runs():
            before = len(batch.rejected)
            batch.learn(self.model, run, False)
            refused = len(batch.rejected) - before
            if isinstance(run, Correction):
                taken = 1 - refused
                self.corrections += taken
            else:
                taken = len(run) - refused
                self.examples += taken
            if taken:
                self._fitted = self._unsaved = True
        self.skipped += getattr(batch, "skipped", 0)
        self._set_aside(batch.rejected)

    def _set_aside(self, rejected: list[Rejected]) -> None:
        for each in rejected:
            if self.strict and each.reason == "too_many_labels":
                raise SourceError(f"{each.origin}: {each.message}")
        self.tally.add(rejected)

    def _advance(self, spans: list[Span]) -> None:
        self._held += spans
        if self._fitted:
            for span in self._held:
                self.positions.add(span)
                self._unsaved = True
            self._held = []

    def _collect(self, pool: "WorkerPool") -> None:
        for share in pool.collect(self._set_aside):
            state = document.decode(share.snapshot, "a job's model")
            if state["examples"]:
                self.model.restore(
                    state | {"context": self.model.attachments}
                )  # restoring is adding
                self.examples += state["examples"]
                self._fitted = self._unsaved = True
            self.skipped += share.skipped
            self._deferred += share.corrections
            self._advance(share.spans)
        deferred, self._deferred = sorted(self._deferred, key=itemgetter(0)), []
        for _, each in deferred:
            if each.action == "drop_label":  # later examples of that label are in by now
                raise ConfigError(f"{each.origin} drops a label; learn this input without --jobs")
        self._teach(Batch(corrections=[(0, each) for _, each in deferred]))
