"""Runs coroutines that live and die together."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from streamtext.engine.pacing import uninterrupted


async def together(*work: Coroutine[Any, Any, object]) -> None:
    """Run all until one returns or raises; then end the rest, and do as that one did."""
    tasks = [asyncio.create_task(one) for one in work]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        await uninterrupted(_end(tasks))
    for task in done:
        if task.cancelled():
            raise RuntimeError(f"{task.get_coro()} was cancelled from outside")
        task.result()


async def _end(tasks: list[asyncio.Task[object]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
