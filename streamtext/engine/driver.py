"""Runs a session's steps on the event loop, one batch at a time, without holding the loop."""

import asyncio
import inspect
from collections.abc import Callable, Iterable
from contextlib import closing, nullcontext
from time import perf_counter
from typing import Any

from streamtext.base.steps import Kind, Step, Steps
from streamtext.engine import stalls
from streamtext.engine.pacing import Pacer
from streamtext.engine.tasks import uninterrupted
from streamtext.storage.files import SnapshotFile
from streamtext.storage.positions import Span
from streamtext.stream import slicing
from streamtext.stream.batch import Batch, BatchResult, Rejected
from streamtext.stream.session import TrainingSession


class AsyncDriver:
    """The asyncio driver of a `TrainingSession`."""

    def __init__(self, session: TrainingSession) -> None:
        self.session = session
        self.pacer = Pacer(background=True)
        self.in_thread = False  # a thread has the model, so calling it would block the loop
        self._back = asyncio.Event()
        self._positions_lock = asyncio.Lock()  # held while the positions are behind the model
        self._model_lock = asyncio.Lock()  # held while the model changes or is encoded
        self._queued = 0  # batches and saves that hold those locks or wait for them

    @property
    def unsaved(self) -> bool:
        return self._queued > 0 or self.in_thread or self.session.unsaved

    def is_free_for(self, characters: int, labels: Any) -> bool:
        """Whether learning these would take a moment and wait for nothing."""
        session = self.session
        return not (
            self._queued
            or session.model.vectors is not None
            or self.in_thread
            or stalls.learning_may_stall(session.model, characters, labels, session.test)
        )

    async def apply(
        self, batch: Batch, set_aside: Callable[[Rejected], object] | None
    ) -> BatchResult:
        """Learn a whole batch, even if cancelled meanwhile."""
        result = BatchResult()
        steps = self.session.steps(batch, result, set_aside, lambda: self.pacer.budget)
        stop, size = slicing.cut(batch.texts, 0, len(batch.texts), self.pacer.budget)
        one_slice = stop == len(batch.texts) and not (batch.corrections or self.session.waiting)
        if one_slice and not batch.spans and self.is_free_for(size, batch.labels):
            # Nothing can come between its steps, so it needs no task and no lock.
            started = perf_counter()
            while (step := next(steps)).kind is not Kind.RELEASE:
                step.work()
            self.pacer.spent(started, size)
            await (uninterrupted(self._run(steps)) if result.rejected else self._run(steps))
        else:
            await self._run_in_turn(steps, bool(batch.spans))
        if self.pacer.due:
            await self.pacer.maybe_yield()
        return result

    async def save(self, file: SnapshotFile, flushes: Iterable[Callable[[], object]]) -> list[Span]:
        """Learning waits until the draft is written; answers go on. Returns what is now safe."""
        with closing(self.session.save_steps(file, flushes)) as steps:
            self._queued += 1
            try:
                async with self._positions_lock, self._model_lock:
                    self.pacer.fair = True
                    await self._run(steps)
                    spans = self.session.positions.spans()
            finally:
                self.pacer.fair = False
                self._queued -= 1
            await self._run(steps)
        return spans

    async def _run_in_turn(self, steps: Steps, moves_positions: bool) -> None:
        async def run() -> None:
            async with self._positions_lock if moves_positions else nullcontext():
                async with self._model_lock:
                    await self._run(steps)
                await self._run(steps)  # outside that lock, so that a handler may call the engine

        self._queued += 1
        try:
            await uninterrupted(run())
        finally:
            self._queued -= 1

    async def _run(self, steps: Steps) -> None:
        """Up to their end, or to a RELEASE."""
        while True:
            if self.pacer.due or self.in_thread:
                await self.pacer.maybe_yield()
                await self.ready()
            started = perf_counter()
            step = next(steps, None)
            if step is None or step.kind is Kind.RELEASE:
                return
            if step.kind is Kind.DISK:
                self.pacer.spent(started)
                await asyncio.to_thread(step.work)
            elif self._may_stall(step):
                await self.run_in_thread(step.work)
            else:
                outcome = step.work()
                self.pacer.spent(started, step.characters)
                if outcome is not None and inspect.isawaitable(outcome):
                    await outcome

    def _may_stall(self, step: Step) -> bool:
        model, test = self.session.model, self.session.test
        if model.vectors is not None:  # any example may make it invert a matrix
            return step.kind in (Kind.EXAMPLES, Kind.CORRECTIONS)
        if step.kind is Kind.EXAMPLES:
            return stalls.learning_may_stall(model, step.characters, step.labels, test)
        return step.kind is Kind.CORRECTIONS and stalls.correction_may_stall(model, step.characters)

    async def ready(self) -> None:
        """Wait until no thread has the model."""
        while self.in_thread:
            await self._back.wait()

    async def run_in_thread(self, work: Callable[[], object]) -> None:
        """Do long work on a `ready` model. Its loops release the GIL often."""
        self.in_thread = True
        self._back.clear()
        try:
            await uninterrupted(asyncio.to_thread(work))
        finally:
            self.in_thread = False
            self._back.set()
            self.pacer.force_yield()  # those who waited go before the next slice
