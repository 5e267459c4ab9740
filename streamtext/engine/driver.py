"""Applies batches to a model one at a time, each wholly, without holding the loop."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from time import perf_counter
from typing import Any, TypeVar

from streamtext.base.plugins import Plugin
from streamtext.engine import intake
from streamtext.engine.pacing import Pacer, uninterrupted
from streamtext.engine.rejections import Rejections
from streamtext.errors import BadRecord, SnapshotError
from streamtext.metrics.stream_metrics import StreamMetrics
from streamtext.models.model import Model
from streamtext.snapshot import Positions
from streamtext.stream.batch import Batch, Correction

T = TypeVar("T")

_LARGE_BYTES = 4_000_000  # a correction may add or drop a label, which rewrites all of them


class AsyncDriver:
    def __init__(self, rejections: Rejections, drift: Plugin | None, test: bool) -> None:
        self.rejections = rejections
        self.in_thread = False  # a thread has the model, so calling it would block the loop
        self._drift = drift
        self._test = test
        self._back = asyncio.Event()
        self._turn = asyncio.Lock()  # held while the positions are behind the model
        self._gate = asyncio.Lock()  # held while the model changes or is encoded
        self._queued = 0  # batches and snapshots that hold the gate or wait for it
        self.pacer = Pacer(background=True)

    def adopt(self, model: Model) -> None:
        self.model = model
        self.positions = Positions.of(model)
        detector = self._drift or getattr(model, "detector", None)
        self.metrics = StreamMetrics(model.attachments.get("metrics"), detector)
        self._changed = True
        self._torn = False  # a batch failed part-way, so the model and its positions disagree
        self._saved: object = None

    def learn_at_once(self, text: str, label: Any, weight: float) -> bool:
        """Spares one plain example its batch. False if it has to wait its turn, or may be slow."""
        if self._queued or self.in_thread or self.model.may_stall(len(text), (label,), self._test):
            return False
        started = perf_counter()
        self._changed = True
        if self._test:
            tested = self.model.test_then_learn([text], [label], [weight], on_error=_raise)
            self.metrics.add(tested)
        else:
            self.model.learn_one(text, label, weight)
        self.pacer.spent(started)
        return True

    async def apply(self, batch: Batch, report: bool) -> None:
        """With `report`, the batch's bad records go to the rejections."""
        stop, size = intake.cut(batch.texts, 0, len(batch.texts), self.pacer.budget)
        simple = stop == len(batch.texts) and not batch.corrections and not batch.spans
        if simple and not (
            self._queued or self.in_thread or self._may_stall(batch, range(stop), size)
        ):
            # One slice with no positions needs no task and no gate: it cannot be interrupted.
            self._learn(batch, range(stop), size)
            if report and batch.rejected:
                await uninterrupted(self._report(batch))
        else:
            self._queued += 1
            await uninterrupted(self._apply_in_turn(batch, report))
        if self.pacer.due:
            await self.pacer.maybe_yield()

    async def _apply_in_turn(self, batch: Batch, report: bool) -> None:
        # Bad records are reported outside the gate, so that a handler may call the engine.
        try:
            if not batch.spans:
                await self._learn_in_slices(batch)
            else:
                async with self._turn:
                    for span in batch.spans:
                        self.positions.check(span)
                    torn, self._torn = self._torn, True
                    await self._learn_in_slices(batch)
                    if report:  # no snapshot may pass a bad record that is not yet set aside
                        await self._report(batch)
                    for span in batch.spans:
                        self.positions.add(span)
                    self._changed, self._torn = True, torn
        finally:
            self._queued -= 1
        if report and not batch.spans:
            await self._report(batch)

    async def _learn_in_slices(self, batch: Batch) -> None:
        async with self._gate:
            for run, size in self._slices(batch):
                await self.pacer.maybe_yield()
                await self.ready()
                if not self._may_stall(batch, run, size):
                    self._learn(batch, run, size)
                    continue
                self._changed = True
                if outcomes := await self.run_in_thread(batch.learn, self.model, run, self._test):
                    self.metrics.add(outcomes)

    def _slices(self, batch: Batch) -> Iterator[tuple[range | Correction, int]]:
        for run in batch.runs():
            if isinstance(run, Correction):
                yield run, 0
                continue
            start = run.start
            while start < run.stop:
                stop, size = intake.cut(batch.texts, start, run.stop, self.pacer.budget)
                yield range(start, stop), size
                start = stop

    def _may_stall(self, batch: Batch, run: range | Correction, size: int) -> bool:
        if isinstance(run, Correction):
            return self.model.bytes_used > _LARGE_BYTES
        return self.model.may_stall(size, batch.labels[run.start : run.stop], self._test)

    def _learn(self, batch: Batch, run: range | Correction, size: int) -> None:
        started = perf_counter()
        self._changed = True
        if outcomes := batch.learn(self.model, run, self._test):
            self.metrics.add(outcomes)
        self.pacer.spent(started, size)

    async def _report(self, batch: Batch) -> None:
        for rejected in batch.rejected:
            started = perf_counter()
            await self.rejections.report(rejected)
            self.pacer.spent(started)
            await self.pacer.maybe_yield()

    async def ready(self) -> None:
        """Wait until no thread has the model."""
        while self.in_thread:
            await self._back.wait()

    async def run_in_thread(self, work: Callable[..., T], *arguments: Any) -> T:
        """Do long work on a `ready` model in a thread. Its loops release the GIL often."""
        self.in_thread = True
        self._back.clear()
        try:
            return await uninterrupted(asyncio.to_thread(work, *arguments))
        finally:
            self.in_thread = False
            self._back.set()
            self.pacer.force_yield()  # those who waited go before the next slice

    @asynccontextmanager
    async def paused(self) -> AsyncIterator[None]:
        """Hold the model between two batches."""
        self._queued += 1
        try:
            async with self._turn, self._gate:
                yield
        finally:
            self._queued -= 1

    def freeze(self) -> dict[str, Any]:
        """The state to save, of a model that is `paused` and `ready`."""
        if self._torn:
            raise SnapshotError("a batch failed half-way; the last snapshot is kept as it is")
        self._changed, self._saved = False, self._summary()
        # The model would copy the metrics, which takes milliseconds, and these are a copy already.
        self.model.attachments.pop("metrics", None)
        state = self.model.state()
        state["context"]["metrics"] = self.model.attachments["metrics"] = self.metrics.state()
        return state

    def unsaved(self) -> bool:
        return self._changed or self._queued > 0 or self._summary() != self._saved

    def _summary(self) -> object:
        """Shows changes that were made to the model directly, not through the engine."""
        labels = None if self.in_thread else self.model.labels
        return labels, self.positions.spans(), len(self.model.retired)


def _raise(_: int, error: BadRecord) -> None:
    raise error
