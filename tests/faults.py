"""Faults of the disk, and waiting on a condition."""

import asyncio
import resource
from contextlib import contextmanager


@contextmanager
def no_room_past(size):
    """The system refuses to write a file past `size`, part-way through, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


async def until(condition, every_s=0.002):
    async with asyncio.timeout(120):
        while not condition():
            await asyncio.sleep(every_s)
