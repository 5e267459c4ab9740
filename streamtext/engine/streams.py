"""Queues and async iterables as sources. What was taken from one is always learned."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable
from typing import Any

from streamtext.engine import intake
from streamtext.engine.tasks import being_cancelled, uninterrupted
from streamtext.storage.positions import Positions
from streamtext.stream.batch import Batch
from streamtext.stream.source import Batches, Source

Stream = asyncio.Queue[Any] | AsyncIterable[Any]
Follow = Callable[[Source | Batches], Awaitable[None]]

_MOST = 1024  # items held at once; the rest wait in the stream, which is the back-pressure
_SHUT_DOWN: Any = getattr(asyncio, "QueueShutDown", ())  # since Python 3.13


async def read(stream: Stream, follow: Follow) -> None:
    """Until a None, or the end of the iterable."""
    if isinstance(stream, asyncio.Queue):
        await follow(QueueSource(stream))
    elif isinstance(stream, AsyncIterable):
        await _read_iterable(stream, follow)
    else:
        raise TypeError(f"expected an asyncio.Queue or an async iterable, not {type(stream)}")


class QueueSource:
    """A queue, which has no positions. Its `join` returns once its items are learned."""

    def __init__(self, queue: asyncio.Queue[Any]) -> None:
        self._queue = queue

    async def batches(self, _: Positions) -> AsyncIterator[Batch]:
        ended, done = False, self._queue.task_done
        while not ended:
            try:
                items, ended = intake.drain(self._queue, await self._queue.get(), _MOST)
            except _SHUT_DOWN:
                return
            try:
                yield intake.batch_of(items)
            finally:
                for _item in range(len(items) + ended):
                    done()


async def _read_iterable(stream: AsyncIterable[Any], follow: Follow) -> None:
    """Items gather while the iterable has them ready, and are learned as soon as it waits."""
    held: list[Any] = []
    waiting = asyncio.Event()

    async def flush() -> None:
        batch = intake.batch_of(held)
        held.clear()
        await follow([batch])

    async def flush_when_idle() -> None:
        while await waiting.wait():
            waiting.clear()
            await flush()

    async def finish() -> None:
        idler.cancel()
        await asyncio.wait([idler])
        await flush()
        if not idler.cancelled():
            idler.result()

    idler = asyncio.create_task(flush_when_idle())
    try:
        async for item in stream:
            if item is None:
                break
            held.append(item)
            if len(held) == 1:
                waiting.set()
                if being_cancelled():  # the iterable swallowed it, as `wait_for` may
                    break
            elif len(held) >= _MOST:
                await flush()
    finally:
        await uninterrupted(finish())
