"""Reads queues and async iterables in batches. What was taken from one is always learned."""

import asyncio
from collections.abc import AsyncIterable, Awaitable, Callable
from typing import Any

from streamtext.engine import intake
from streamtext.engine.pacing import being_cancelled, uninterrupted
from streamtext.stream.batch import Batch

Stream = asyncio.Queue[Any] | AsyncIterable[Any]
Apply = Callable[[Batch], Awaitable[None]]

_MOST = 1024  # items held at once; the rest wait in the stream, which is the back-pressure
_SHUT_DOWN: Any = getattr(asyncio, "QueueShutDown", ())  # since Python 3.13


async def read(stream: Stream, apply: Apply) -> None:
    """Feed `apply` until a None, or the end of the iterable."""
    if isinstance(stream, asyncio.Queue):
        await _read_queue(stream, apply)
    elif isinstance(stream, AsyncIterable):
        await _read_iterable(stream, apply)
    else:
        raise TypeError(f"expected an asyncio.Queue or an async iterable, not {type(stream)}")


async def _read_queue(queue: asyncio.Queue[Any], apply: Apply) -> None:
    ended = False
    while not ended:
        try:
            items, ended = intake.drain(queue, await queue.get(), _MOST)
        except _SHUT_DOWN:
            return
        try:
            await apply(intake.batch_of(items))
        finally:
            intake.acknowledge(queue, len(items) + ended)


async def _read_iterable(stream: AsyncIterable[Any], apply: Apply) -> None:
    """Items gather while the iterable has them ready, and are learned as soon as it waits."""
    held: list[Any] = []
    waiting = asyncio.Event()

    async def flush() -> None:
        batch = intake.batch_of(held)
        held.clear()
        await apply(batch)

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
