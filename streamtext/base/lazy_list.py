"""Long lists in a model's state, made a slice at a time so that saving never stalls a loop."""

import base64
import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import chain
from typing import Any

from streamtext.base.buffers import Buffer, yield_gil

_PACKED_BYTES = 3 << 15


class LazyList:
    """A list of the items that `make(start, stop)` gives for each step of `range(length)`.

    The model that made it calls `materialise` before it changes, so the list always shows the model
    as it was.
    """

    def __init__(self, length: int, step: int, make: Callable[[int, int], list[Any]]) -> None:
        self.lock: AbstractContextManager[Any] = nullcontext()
        self._bounds = [(start, min(start + step, length)) for start in range(0, length, step)]
        self._make = make
        self._parts: list[list[Any]] | None = None

    def materialise(self) -> None:
        if self._parts is None:
            self._parts = [self._make(*bounds) for bounds in self._bounds]

    def parts(self) -> Iterator[list[Any]]:
        for index, bounds in enumerate(self._bounds):
            with self.lock:
                part = self._make(*bounds) if self._parts is None else self._parts[index]
            yield part

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(self.parts())


class JsonList(LazyList):
    """Its slices are made as JSON text without brackets, which is what saving needs."""

    def __init__(self, length: int, step: int, write: Callable[[int, int], str]) -> None:
        super().__init__(length, step, lambda start, stop: [write(start, stop)])

    def texts(self) -> Iterator[str]:
        return chain.from_iterable(super().parts())

    def parts(self) -> Iterator[list[Any]]:
        return (json.loads(f"[{text}]") for text in self.texts())


class Packed(LazyList):
    """An array's bytes as base64 strings, for numbers that nobody reads one by one."""

    def __init__(self, buffer: Buffer, length: int) -> None:
        raw = memoryview(buffer)[:length].cast("B") if length else memoryview(b"")
        super().__init__(
            len(raw),
            _PACKED_BYTES,
            lambda start, stop: [base64.b64encode(raw[start:stop]).decode()],
        )


def unpack(typecode: Any, strings: Any) -> Buffer:
    """The array that `Packed` wrote."""
    raw = bytearray()
    for string in strings:
        raw += base64.b64decode(string, validate=True)
        yield_gil()
    return memoryview(raw).cast(typecode)


def within(state: Any) -> Iterator[LazyList]:
    """Every `LazyList` in a state."""
    if isinstance(state, LazyList):
        yield state
    elif isinstance(state, dict | list):
        for value in state.values() if isinstance(state, dict) else state:
            yield from within(value)
