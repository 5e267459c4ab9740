"""Flat typed arrays that both compiled and interpreted code can index."""

import mmap
import struct
import threading
import time
from typing import Any, TypeAlias

# A memoryview when interpreted, and a C array when compiled.
Buffer: TypeAlias = Any

_MAPPED_FROM = 1 << 18
_COPY_STEP = 1 << 21


def zeros(typecode: Any, length: int) -> Buffer:
    """A zeroed array. A large one takes memory only as its pages are first written."""
    size = max(length, 1) * struct.calcsize(typecode)
    if size < _MAPPED_FROM:
        return memoryview(bytearray(size)).cast(typecode)
    # Huge pages were measured to gain nothing, and a first touch of one can stall for milliseconds.
    return memoryview(mmap.mmap(-1, size, access=mmap.ACCESS_COPY)).cast(typecode)


def resized(buffer: Buffer, length: int, used: int) -> Buffer:
    """A new array of `length` that starts with the first `used` items of `buffer`."""
    old = memoryview(buffer)
    new = zeros(old.format, length)
    step = _COPY_STEP // old.itemsize
    for start in range(0, used, step):
        if start:
            breathe()
        stop = min(start + step, used)
        new[start:stop] = old[start:stop]
    return new


def breathe() -> None:
    """Let other threads run. Compiled loops never release the GIL by themselves.

    The main thread keeps going: it is the event loop's, which others make way for.
    """
    if threading.current_thread() is not threading.main_thread():
        time.sleep(0)
