"""Flat typed arrays that both compiled and interpreted code can index.

Models call this in the middle of a change. It is compiled so that no signal handler can run there.
"""

import mmap
import struct
import threading
import time
from typing import Any, TypeAlias

# A memoryview when interpreted, and a C array when compiled.
Buffer: TypeAlias = Any

YIELD_MASK = (1 << 12) - 1  # long loops yield the GIL when their index has all these bits
_MAPPED_FROM = 1 << 18
_STEP_BYTES = 1 << 20
_MAIN_THREAD = threading.main_thread().ident
_POPULATE_WRITE = 23  # advice that only Linux has, since 5.14


def zeros(typecode: Any, length: int, at_once: bool = False) -> Buffer:
    """A zeroed array. A large one takes memory as its pages are written, or `at_once`."""
    size = max(length, 1) * struct.calcsize(typecode)
    if size < _MAPPED_FROM:
        return memoryview(bytearray(size)).cast(typecode)
    # No huge pages: in a virtual machine, fresh ones slow learning down.
    memory = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    for start in range(0, size if at_once else 0, _STEP_BYTES):
        yield_gil()
        try:
            memory.madvise(_POPULATE_WRITE, start, _STEP_BYTES)
        except OSError:
            break
    return memoryview(memory).cast(typecode)


def resized(buffer: Buffer, length: int, used: int) -> Buffer:
    """A new array of `length` that starts with the first `used` items of `buffer`."""
    old = memoryview(buffer)
    new = zeros(old.format, length)
    step = _STEP_BYTES // old.itemsize
    for start in range(0, used, step):
        if start:
            yield_gil()
        stop = min(start + step, used)
        new[start:stop] = old[start:stop]
    return new


def yield_gil() -> None:
    """Let other threads run. Compiled loops never release the GIL by themselves.

    The main thread keeps going: it is the event loop's, which others make way for.
    """
    if threading.get_ident() != _MAIN_THREAD:
        time.sleep(0)
