"""Saves a running engine's model. The order of a checkpoint is written here and nowhere else."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import closing

from streamtext.engine.driver import AsyncDriver
from streamtext.engine.pacing import Pacer, being_cancelled, uninterrupted
from streamtext.errors import StreamtextError
from streamtext.snapshot import Positions, SnapshotFile
from streamtext.storage.document import Encoding
from streamtext.storage.files import retired_models

log = logging.getLogger("streamtext")

After = Callable[[Positions], Awaitable[None]]

_WRITE_BYTES = 1 << 20
_AFTER_TIMEOUT_S = 30.0  # a hook that hangs must not end all checkpoints


class Checkpoints:
    """`before` and `after` are lists of hooks that a service adds to."""

    def __init__(self, file: SnapshotFile, driver: AsyncDriver) -> None:
        self.file = file
        self.before: list[Callable[[], Awaitable[None]]] = []
        """Make outputs durable. If one raises, there is no snapshot."""
        self.after: list[After] = []
        """Told the positions that are now safe on disk. If one raises, that is only logged."""
        self.saved_at: float | None = None
        self.error: Exception | None = None
        """Why the last checkpoint failed, until one succeeds."""
        self._driver = driver
        self._untold: Positions | None = None
        self._saving = asyncio.Lock()
        self._telling = asyncio.Lock()
        self._pacer = Pacer(background=True)

    async def take(self) -> None:
        await uninterrupted(self._save())
        await self._report()

    async def catch_up(self) -> None:
        """Take a checkpoint if anything has changed, and finish one that was cancelled."""
        async with self._saving:
            due = self.error is not None or self._driver.unsaved()
        await (self.take() if due else self._report())

    async def repeat(self, every_s: float) -> None:
        """Catch up now and then. A failed checkpoint is tried again; learning goes on."""
        while not being_cancelled():  # a hook may have swallowed the cancellation
            await asyncio.sleep(every_s)
            try:
                await self.catch_up()
            except Exception as error:
                unexpected = not isinstance(error, StreamtextError)
                log.error("checkpoint failed: %s", error, exc_info=unexpected)

    async def _save(self) -> None:
        driver = self._driver
        async with self._saving:
            try:
                async with driver.paused():  # learning waits; answers go on
                    # 1. Flush outputs. A crash here repeats them.
                    for hook in self.before:
                        await hook()
                    # 2. Write the model with its positions. A crash leaves only a draft.
                    for old in retired_models(driver.model):
                        await self._write(Encoding(old.state()))
                        await asyncio.to_thread(self.file.retire)
                    await driver.ready()
                    state = driver.freeze()
                    positions = Positions(state["context"]["positions"])
                    encoding = Encoding(state)
                    await self._write(encoding)
                # 3. Sync and rename. A crash leaves the old snapshot or the new, both whole.
                await asyncio.to_thread(self.file.commit)
            except Exception as error:
                self.error = error
                await asyncio.to_thread(self.file.abandon)
                raise
            driver.model.checksum = encoding.checksum
            self.saved_at, self.error, self._untold = time.time(), None, positions

    async def _report(self) -> None:
        # 4. Tell the outside. A crash here costs nothing: the snapshot is what counts.
        async with self._telling:
            if (positions := self._untold) is None:
                return
            for hook in self.after:
                try:
                    async with asyncio.timeout(_AFTER_TIMEOUT_S):
                        await hook(positions)
                except Exception as error:
                    cause = str(error) or type(error).__name__
                    log.warning("the snapshot is saved, but a step after it failed: %s", cause)
            if self._untold is positions:
                self._untold = None

    async def _write(self, encoding: Encoding) -> None:
        """Encode on the loop in slices, since a thread would hold the GIL against it."""
        pieces: list[bytes] = []
        size = 0
        started = time.perf_counter()
        with closing(iter(encoding)) as made:
            for piece in made:
                self._pacer.spent(started)
                pieces.append(piece)
                size += len(piece)
                if size >= _WRITE_BYTES:
                    await asyncio.to_thread(self.file.write, pieces)
                    pieces, size = [], 0
                await self._pacer.maybe_yield()
                await self._driver.ready()
                started = time.perf_counter()
        await asyncio.to_thread(self.file.write, pieces)
