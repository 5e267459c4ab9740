"""Keeps a running engine's snapshots backed up, and gives a new replica the newest."""

import asyncio
import concurrent.futures
import contextlib
import logging
import threading
import time
from collections.abc import AsyncIterator, Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

from streamtext.engine import Engine
from streamtext.engine.tasks import uninterrupted
from streamtext.errors import ConfigError, SnapshotError
from streamtext.service.backup_store import BackupStore
from streamtext.snapshot import Positions, SnapshotFile

log = logging.getLogger("streamtext")

T = TypeVar("T")

_RETRY_S = 30.0
_STORE_TIMEOUT_S = 10.0  # the longest that a slow store delays a restart or an exit


class Backups:
    """`options` go to fsspec. Show `name`, never the URL, which may hold a password."""

    def __init__(self, url: str, options: Mapping[str, Any] | None = None) -> None:
        self.uploaded_at: float | None = None
        self.error: str | None = None
        """Why the last upload failed, until one succeeds."""
        self._store = BackupStore(url, options or {})
        self.name = self._store.name
        self._due = asyncio.Event()
        self._done = asyncio.Event()
        self._done.set()

    @contextlib.asynccontextmanager
    async def protecting(self, engine: Engine) -> AsyncIterator[Self]:
        """Enter this, then the engine. Fetches a missing snapshot, and uploads each new one."""
        if engine.checkpoints is None:
            raise ConfigError("backups need an engine with a snapshot path")
        file = engine.checkpoints.file
        with file:
            if file.path.exists():
                with contextlib.suppress(SnapshotError, TimeoutError):  # the uploads will tell
                    async with asyncio.timeout(_STORE_TIMEOUT_S):
                        await _detached(self._store.connect)
            elif data := await _detached(self._store.fetch):
                await uninterrupted(asyncio.to_thread(_install, file, data))

        async def saved(_: Positions) -> None:
            if engine.model.examples:  # an empty model must not become the newest backup
                self._done.clear()
                self._due.set()

        engine.checkpoints.after.append(saved)
        uploader = asyncio.create_task(self._upload_when_due(file.path))
        try:
            yield self
        finally:
            engine.checkpoints.after.remove(saved)
            try:
                async with asyncio.timeout(_STORE_TIMEOUT_S):
                    await self._done.wait()
            except TimeoutError:
                log.warning("%s is slow to answer; the last snapshot is not backed up", self.name)
            finally:
                uploader.cancel()

    async def _upload_when_due(self, path: Path) -> None:
        """One upload at a time, always of the latest snapshot, so a slow store skips some."""
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_RETRY_S if self.error else None):
                    await self._due.wait()
            self._due.clear()
            try:
                await _detached(partial(self._store.upload, path))
                self.uploaded_at, self.error = time.time(), None
            except SnapshotError as error:
                self.error = str(error)
                log.error("%s; the local snapshot is safe", error)
            if not self._due.is_set():
                self._done.set()


def _install(file: SnapshotFile, data: bytes) -> None:
    file.write([data])
    file.commit()


async def _detached(work: Callable[[], T]) -> T:
    """Like `to_thread`, but a store that hangs does not keep the process from exiting."""
    future: concurrent.futures.Future[T] = concurrent.futures.Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="streamtext-backup", daemon=True).start()
    return await asyncio.wrap_future(future)
