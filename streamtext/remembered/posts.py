"""Remembers requests without holding the event loop: the database has a thread of its own."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn, Self, TypeVar

from streamtext.engine.tasks import together, uninterrupted
from streamtext.records.requests import Requests
from streamtext.remembered import rows
from streamtext.remembered.database import Database, StoreError
from streamtext.remembered.settings import Remember
from streamtext.snapshot import Span
from streamtext.stream.batch import Correction

log = logging.getLogger("streamtext")

T = TypeVar("T")

_WRITE_S = 0.2
_EXPIRE_S = 1.0
_MOST_UNWRITTEN = 2 << 20  # bytes, and at most a sixteenth of the file's


class RememberedPosts:
    """Enter it while the snapshot's lock is held, and keep `run` going."""

    database: Database
    """Its calls go through `call`."""

    def __init__(self, folder: Path, settings: Remember) -> None:
        self.settings = settings
        self.error: str | None = None
        """Why the last write failed, until one succeeds. Answering goes on."""
        self.pass_on: Callable[[Sequence[Correction]], Awaitable[None]] | None = None
        """With Kafka, it gives labels to the replicas that may have their texts."""
        self.ranges: dict[str, list[tuple[int, int]]] = {}
        """For each partition, the offsets of the requests that have been written."""
        self._folder = folder
        self._thread = ThreadPoolExecutor(1, "streamtext-remember")
        self._rows: list[bytes] = []
        self._spans: list[Span] = []
        self._size = 0
        self._most = min(_MOST_UNWRITTEN, settings.max_bytes // 16)
        self._next: asyncio.Task[None] | None = None  # the write that has yet to take its rows
        self._writing = asyncio.Lock()

    async def __aenter__(self) -> Self:
        self.database = await self.call(Database, self._folder, self.settings)
        saved = await self.call(self.database.note, "ranges") or {}
        self.ranges = {source: list(map(tuple, ranges)) for source, ranges in saved.items()}
        return self

    async def __aexit__(self, *_: object) -> None:
        await uninterrupted(self.written())
        await self.call(self.database.close)
        self._thread.shutdown()

    async def call(self, work: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)

    async def add(self, requests: Requests, span: Span | None = None) -> None:
        """With a `span`, they can be read again after a crash, so this need not wait for disk."""
        if encoded := rows.encoded(requests):
            self._rows.append(encoded)
            self._size += len(encoded)
        if span is not None:
            self._spans.append(span)
        if span is None or self._size > 2 * self._most:
            await self.written()
        elif self._size > self._most:
            self._begin_write()

    async def add_earlier(self, requests: Requests, span: Span, moment: float) -> None:
        """Requests that this replica has not answered. Raises `StoreError`."""
        async with self._writing:
            await self._store([rows.encoded(requests)], [span], min(moment, time.time()))

    async def written(self) -> None:
        """Returns once all that was added is written, or has failed. Callers share one write."""
        await asyncio.shield(self._begin_write())

    def _begin_write(self) -> asyncio.Task[None]:
        if self._next is None:
            self._next = asyncio.create_task(self._write())
        return self._next

    async def _write(self) -> None:
        async with self._writing:
            encoded, spans = self._rows, self._spans
            self._rows, self._spans, self._size, self._next = [], [], 0, None
            if encoded or spans:
                with suppress(StoreError):
                    await self._store(encoded, spans, time.time())

    async def _store(self, encoded: list[bytes], spans: list[Span], moment: float) -> None:
        ranges = dict(self.ranges)
        for span in spans:
            ranges[span.source] = _joined([*ranges.get(span.source, ()), (span.start, span.end)])
        notes = {"ranges": ranges} if spans else {}
        try:
            await self.call(self.database.add, b"{%b}" % b",".join(encoded), moment, notes)
        except StoreError as error:
            if self.error is None:
                log.error("%s; texts are answered but not remembered", error)
            self.error = str(error)
            raise
        self.ranges, self.error = ranges, None

    async def run(self) -> None:
        await together(self._write_in_time(), self._expire())

    async def _write_in_time(self) -> NoReturn:
        while True:
            await asyncio.sleep(_WRITE_S)
            await self.written()

    async def _expire(self) -> NoReturn:
        while True:
            with suppress(StoreError):  # the next write says so
                while await self.call(self.database.expire):
                    pass
            await asyncio.sleep(_EXPIRE_S)


def _joined(ranges: list[tuple[int, int]]) -> list[tuple[int, int]]:
    joined: list[tuple[int, int]] = []
    for start, end in sorted(ranges):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined
