"""Tasks that must survive cancellation, and tasks that live and die together."""

import asyncio
import logging
from collections.abc import Coroutine
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

log = logging.getLogger("streamtext")
T = TypeVar("T")
_owner: ContextVar[object] = ContextVar("owner")


class _Uncancellable(asyncio.Task[T]):
    """Refuses to be cancelled. A shield is not enough: `asyncio.run` cancels every task it finds.

    Its own timeouts and task groups still work. They cancel from callbacks in its context.
    """

    def __init__(self, work: Coroutine[Any, Any, T]) -> None:
        self._mark = object()
        context = copy_context()
        context.run(_owner.set, self._mark)
        super().__init__(work, context=context)

    def cancel(self, msg: Any = None) -> bool:
        own = _owner.get(None) is self._mark and asyncio.current_task(self.get_loop()) is None
        return own and super().cancel(msg)


async def uninterrupted(work: Coroutine[Any, Any, T]) -> T:
    """Finish `work` even if the caller is cancelled meanwhile; the cancellation comes after it."""
    task = _Uncancellable(work)
    try:
        return await task
    except asyncio.CancelledError:
        if not task.cancelled() and (error := task.exception()):
            log.error("%s", error)  # raising it would swallow the cancellation
        raise


def being_cancelled() -> bool:
    """Whether a `CancelledError` is meant for this task, not only for one that it awaited."""
    task = asyncio.current_task()
    return task is not None and task.cancelling() > 0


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
