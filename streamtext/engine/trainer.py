"""Applies batches to a model one at a time, each wholly, without holding the loop."""

import asyncio
from collections.abc import Iterator
from time import perf_counter

from streamtext.engine import intake
from streamtext.engine.pacing import Pace, uninterrupted
from streamtext.engine.rejections import Rejections
from streamtext.evaluation.scoreboard import Scoreboard
from streamtext.models.batches import Batch, Correction
from streamtext.models.model import Model
from streamtext.snapshot import Positions


class Trainer:
    def __init__(
        self,
        model: Model,
        positions: Positions,
        metrics: Scoreboard,
        rejections: Rejections,
        gate: asyncio.Lock,
    ) -> None:
        self.model = model
        self.positions = positions
        self.metrics = metrics
        self.rejections = rejections
        self.gate = gate
        self.queued = 0  # batches that hold the gate or wait for it
        self.changed = False
        self.torn = False  # a batch failed part-way, so the model and its positions disagree
        self.on_loop = asyncio.Event()  # clear while a thread has the model
        self.on_loop.set()
        self._pace = Pace()

    async def apply(self, batch: Batch, report: bool) -> None:
        """With `report`, the batch's bad records go to the rejections."""
        stop, size = intake.cut(batch.texts, 0, len(batch.texts), self._pace.budget)
        simple = stop == len(batch.texts) and not batch.corrections and not batch.spans
        if simple and not (self.queued or self.gate.locked() or self.model.may_stall(size)):
            # One slice with no positions needs no task and no gate: it cannot be interrupted.
            self._learn(batch, range(stop), size)
        else:
            self.queued += 1
            await uninterrupted(self._apply_in_turn(batch, report))
        # Outside the gate, so that a handler may call the engine.
        if report and batch.rejected and not batch.spans:
            await uninterrupted(self._report(batch))
        await self._pace.rest()

    async def _apply_in_turn(self, batch: Batch, report: bool) -> None:
        try:
            async with self.gate:
                for span in batch.spans:
                    self.positions.check(span)
                torn, self.torn = self.torn, self.torn or bool(batch.spans)
                for run, size in self._slices(batch):
                    await self._pace.rest()
                    if self._may_stall(run, size):
                        await self._learn_in_thread(batch, run)
                    else:
                        self._learn(batch, run, size)
                # No snapshot may pass a bad record that has yet to be set aside.
                if report and batch.spans:
                    await self._report(batch)
                for span in batch.spans:
                    self.positions.add(span)
                self.changed, self.torn = True, torn
        finally:
            self.queued -= 1

    def _slices(self, batch: Batch) -> Iterator[tuple[range | Correction, int]]:
        for run in batch.runs():
            if isinstance(run, Correction):
                yield run, 0
                continue
            start = run.start
            while start < run.stop:
                stop, size = intake.cut(batch.texts, start, run.stop, self._pace.budget)
                yield range(start, stop), size
                start = stop

    def _may_stall(self, run: range | Correction, size: int) -> bool:
        if isinstance(run, Correction):
            return run.action == "drop_label"
        return self.model.may_stall(size)

    def _learn(self, batch: Batch, run: range | Correction, size: int) -> None:
        started = perf_counter()
        self.changed = True
        if outcomes := batch.learn(self.model, run, True):
            self.metrics.add(outcomes)
        self._pace.spent(started, size)

    async def _learn_in_thread(self, batch: Batch, run: range | Correction) -> None:
        """For growing or pruning large arrays, whose loops let the event loop's thread run."""
        self.on_loop.clear()
        try:
            if outcomes := await asyncio.to_thread(batch.learn, self.model, run, True):
                self.metrics.add(outcomes)
        finally:
            self.on_loop.set()

    async def _report(self, batch: Batch) -> None:
        for rejected in batch.rejected:
            started = perf_counter()
            await self.rejections.report(rejected)
            self._pace.spent(started)
            await self._pace.rest()
