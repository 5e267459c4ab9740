"""Flat typed arrays that both compiled and interpreted code can index."""

import contextlib
import mmap
import struct
import threading
import time
from typing import Any, TypeAlias

# A memoryview when interpreted, and a C array when compiled.
Buffer: TypeAlias = Any

_MAPPED_FROM = 1 << 18
_HUGE_FROM = 1 << 21
_COPY_STEP = 1 << 21


def zeros(typecode: Any, length: int, *, sparse: bool = False) -> Buffer:
    """A zeroed array. A large one takes memory only as its pages are first written."""
    size = max(length, 1) * struct.calcsize(typecode)
    if size < _MAPPED_FROM:
        return memoryview(bytearray(size)).cast(typecode)
    pages = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    if size >= _HUGE_FROM and not sparse:
        # Lookups land all over these arrays; huge pages spare them most TLB misses.
        with contextlib.suppress(AttributeError, OSError):
            pages.madvise(mmap.MADV_HUGEPAGE)
    return memoryview(pages).cast(typecode)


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
