"""Asks several brokers, so that one which never answers costs only a short delay."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, TypeVar

Choice = TypeVar("Choice")
Answer = TypeVar("Answer")


async def first_answer(
    ask: Callable[[Choice], Coroutine[Any, Any, Answer | None]],
    choices: Iterable[Choice],
    delay_s: float,
) -> Answer | None:
    """The first result that is not None. A further choice is asked at each failure or delay."""
    unasked = list(choices)
    tasks: list[asyncio.Task[Answer | None]] = []
    pending: set[asyncio.Task[Answer | None]] = set()
    try:
        while unasked or pending:
            if unasked:
                tasks.append(asyncio.create_task(ask(unasked.pop(0))))
                pending.add(tasks[-1])
            done, pending = await asyncio.wait(
                pending, timeout=delay_s if unasked else None, return_when=asyncio.FIRST_COMPLETED
            )
            for task in done:
                if (answer := task.result()) is not None:
                    return answer
        return None
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
