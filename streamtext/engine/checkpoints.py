"""Saves a running engine's model. The order of a checkpoint is written here and nowhere else."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import Any

from streamtext.engine.pacing import Pace, uninterrupted
from streamtext.errors import StreamtextError
from streamtext.models.model import Model
from streamtext.snapshot import Positions, SnapshotFile
from streamtext.snapshot.document import Encoding

log = logging.getLogger("streamtext")

_WRITE_BYTES = 1 << 20


class Checkpoints:
    """`before` and `after` are lists of hooks that a service adds to."""

    def __init__(
        self,
        file: SnapshotFile,
        gate: asyncio.Lock,
        freeze: Callable[[], tuple[Model, dict[str, Any]]],
    ) -> None:
        self.file = file
        self.before: list[Callable[[], Awaitable[None]]] = []
        """Make outputs durable. If one raises, there is no snapshot."""
        self.after: list[Callable[[Positions], Awaitable[None]]] = []
        """Told the positions that are now safe on disk. If one raises, that is only logged."""
        self.saved_at: float | None = None
        self.error: Exception | None = None
        """Why the last checkpoint failed, until one succeeds."""
        self._gate = gate
        self._freeze = freeze
        self._saving = asyncio.Lock()
        self._pace = Pace()

    async def take(self) -> None:
        positions = await uninterrupted(self._save())
        # 4. Tell the outside. A crash here costs nothing: the snapshot is what counts.
        for hook in self.after:
            try:
                await hook(positions)
            except Exception as error:
                log.warning("the snapshot is saved, but a step after it failed: %s", error)

    async def _save(self) -> Positions:
        async with self._saving:
            try:
                async with self._gate:  # learning waits; answers go on
                    # 1. Flush outputs. A crash here repeats them.
                    for hook in self.before:
                        await hook()
                    # 2. Write the model with its positions. A crash leaves only a draft.
                    model, state = self._freeze()
                    positions = Positions(state["context"].get("positions", {}))
                    encoding = Encoding(state)
                    await self._write(encoding)
                # 3. Sync and rename. A crash leaves the old snapshot or the new, both whole.
                await asyncio.to_thread(self.file.commit)
            except Exception as error:
                self.file.abandon()
                self.error = error
                raise
            model.ancestor = encoding.checksum
            self.saved_at, self.error = time.time(), None
            return positions

    async def _write(self, encoding: Encoding) -> None:
        """Encode on the loop in slices, since a thread would hold the GIL against it."""
        pieces: list[bytes] = []
        size = 0
        started = time.perf_counter()
        for piece in encoding:
            self._pace.spent(started)
            pieces.append(piece)
            size += len(piece)
            if size >= _WRITE_BYTES:
                await asyncio.to_thread(self.file.write, pieces)
                pieces, size = [], 0
            await self._pace.rest()
            started = time.perf_counter()
        await asyncio.to_thread(self.file.write, pieces)

    async def repeat(self, every_s: float, changed: Callable[[], bool]) -> None:
        """Take a checkpoint now and then. A failed one is tried again; learning goes on."""
        while True:
            await asyncio.sleep(every_s)
            if changed() or self.error is not None:
                try:
                    await self.take()
                except Exception as error:
                    log.error("checkpoint failed: %s", error, exc_info=_is_a_fault(error))


def _is_a_fault(error: Exception) -> bool:
    return not isinstance(error, StreamtextError)
