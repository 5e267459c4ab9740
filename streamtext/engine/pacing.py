"""Shares the event loop: work goes in short slices, and some of it must survive cancellation."""

import asyncio
import logging
from collections.abc import Coroutine
from contextvars import ContextVar, copy_context
from time import perf_counter
from typing import Any, TypeVar

log = logging.getLogger("streamtext")

T = TypeVar("T")

SLICE_S = 0.0005
_MOST_TURNS = 32


class Pacer:
    """Learns how many characters fit in a slice, and when the loop is due a turn.

    Work in the `background` gives way for several turns: a reply takes some twenty inside a
    Kafka client, and should not wait for a slice at each.
    """

    def __init__(self, background: bool = False) -> None:
        self._more_turns = _MOST_TURNS if background else 0
        self.budget = 2000
        self._busy_s = 0.0

    def spent(self, started: float, size: int = 0) -> None:
        """Note work on `size` characters that began at `started`."""
        elapsed = perf_counter() - started
        self._busy_s += elapsed
        if 2 * size >= self.budget:
            fits = size * SLICE_S / max(elapsed, 1e-6)
            self.budget = int(max(self.budget / 2, min(fits, self.budget * 2), 200))

    def force_yield(self) -> None:
        """Make the loop due a turn."""
        self._busy_s = SLICE_S

    @property
    def due(self) -> bool:
        return self._busy_s >= SLICE_S / 2

    async def maybe_yield(self) -> None:
        """Let the loop run if it is due."""
        if self.due:
            self._busy_s = 0.0
            until = perf_counter() + 2 * SLICE_S  # so a loop that is always busy leaves us a share
            await asyncio.sleep(0)
            runnable = getattr(asyncio.get_running_loop(), "_ready", None)  # uvloop does not tell
            for _ in range(self._more_turns):
                if not runnable or perf_counter() > until:
                    break
                await asyncio.sleep(0)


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
