"""Decides when a running engine saves, and tells the outside afterwards."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from streamtext.engine.driver import AsyncDriver
from streamtext.engine.tasks import being_cancelled, uninterrupted
from streamtext.errors import StreamtextError
from streamtext.snapshot import Positions, SnapshotFile

log = logging.getLogger("streamtext")

After = Callable[[Positions], Awaitable[None]]

_AFTER_TIMEOUT_S = 30.0  # a hook that hangs must not end all checkpoints


class Checkpoints:
    """`before` and `after` are lists of hooks that a service adds to."""

    driver: AsyncDriver
    """Set once the engine has its model."""

    def __init__(self, file: SnapshotFile) -> None:
        self.file = file
        self.before: list[Callable[[], Awaitable[None]]] = []
        """Make outputs durable. If one raises, there is no snapshot."""
        self.after: list[After] = []
        """Told the positions that are now safe on disk. If one raises, that is only logged."""
        self.saved_at: float | None = None
        self.error: Exception | None = None
        """Why the last checkpoint failed, until one succeeds."""
        self._untold: Positions | None = None
        self._saving = asyncio.Lock()
        self._telling = asyncio.Lock()

    async def take(self) -> None:
        await uninterrupted(self._save())
        await self._report()

    async def wait_for_save(self) -> None:
        """Wait until no save is under way."""
        if self._saving.locked():
            async with self._saving:
                pass

    async def catch_up(self) -> None:
        """Take a checkpoint if anything has changed, and finish one that was cancelled."""
        async with self._saving:
            due = self.error is not None or self.driver.unsaved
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
        async with self._saving:
            try:
                spans = await self.driver.save(self.file, self.before)
            except Exception as error:
                self.error = error
                raise
            self.saved_at, self.error, self._untold = time.time(), None, Positions({})
            for span in spans:
                self._untold.add(span)

    async def _report(self) -> None:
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
