"""The snapshot format: a model's state as JSON, closed by a checksum of all that comes before.

A long list is written a slice to a line, and only those lines start with a tab. The standard
parser holds the GIL for a whole call, so the reader hands it one such line at a time.
"""

import codecs
import hashlib
import json
import re
from collections.abc import Generator, Iterator
from functools import partial
from mmap import mmap
from typing import Any

from streamtext.base.buffers import yield_gil
from streamtext.base.lazy_list import JsonList, LazyList
from streamtext.errors import DamagedSnapshot, SnapshotError
from streamtext.storage.compression import is_packed, unpacked
from streamtext.storage.positions import Positions

FORMAT_VERSION = 2
CLOSING_BYTES = 256
"""The checksum is within so many bytes of the end."""

_OPENING = b'{"format":"streamtext",'
_CLOSING = re.compile(rb',\n"checksum":"(sha256:[0-9a-f]{64})"}\s*\Z')
_VERSION = re.compile(rb'{\s*"format":\s*"streamtext",\s*"version":\s*([0-9]{1,9}),')
_CONTEXT = b'\n"context":'
_STEP = 512
_dumps = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode


class NotASnapshot(SnapshotError):
    """Nothing in the file looks like a snapshot."""


class Encoding:
    """A state's document, in pieces that each take about a millisecond. Uses the state up."""

    def __init__(self, state: dict[str, Any]) -> None:
        self._state = state
        self.checksum = ""  # set by the last piece

    def __iter__(self) -> Generator[bytes, None, None]:
        digest = hashlib.sha256()
        try:
            for piece in map(str.encode, self._texts()):
                digest.update(piece)
                yield piece
        except (TypeError, ValueError) as error:
            raise SnapshotError(f"the model holds a value that is not JSON: {error}") from error
        finally:
            self._state.clear()  # else the model would finish its slices before its next change
        self.checksum = f"sha256:{digest.hexdigest()}"
        yield f',\n"checksum":"{self.checksum}"}}\n'.encode()

    def _texts(self) -> Iterator[str]:
        yield f'{_OPENING.decode()}"version":{FORMAT_VERSION}'
        for name, value in self._state.items():
            yield f",\n{_dumps(name)}:"
            yield from _texts(value)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, LazyList):
        before = "["
        dumped = (_dumps(part)[1:-1] for part in value.parts())
        for line in filter(None, value.texts() if isinstance(value, JsonList) else dumped):
            yield f"{before}\n\t{line}"
            before = ","
        yield "[]" if before == "[" else "\n]"
    elif isinstance(value, dict) and value:
        for index, (name, item) in enumerate(value.items()):
            yield f"{',' if index else '{'}{_dumps(str(name))}:"
            yield from _texts(item)
        yield "}"
    elif isinstance(value, list) and value and isinstance(value[0], LazyList | dict):
        for index, item in enumerate(value):
            yield "," if index else "["
            yield from _texts(item)
        yield "]"
    elif isinstance(value, list) and value:
        for start in range(0, len(value), _STEP):
            yield f"{',' if start else '['}{_dumps(value[start : start + _STEP])[1:-1]}"
        yield "]"
    else:
        yield _dumps(value)


def decode(data: bytes, name: str) -> dict[str, Any]:
    """The state in a document, once its version and checksum hold. `name` is for messages.

    Its long lists are `LazyList`, parsed as they are read.
    """
    data = unpacked(data, name).removeprefix(codecs.BOM_UTF8)
    if data.endswith(b"\r\n"):  # as Git or an editor on Windows leaves it
        data = data.replace(b"\r\n", b"\n")
    _verify(data, name)
    try:
        return _parse(data)
    except (ValueError, RecursionError) as error:
        raise DamagedSnapshot(f"{name} is not valid JSON: {error}") from None


def _verify(data: bytes, name: str) -> None:
    version = _VERSION.match(data)
    if version and int(version[1]) > FORMAT_VERSION:
        raise SnapshotError(
            f"{name} has format version {int(version[1])}, and this streamtext reads up to "
            f"{FORMAT_VERSION}; upgrade streamtext"
        )
    if not data:
        raise DamagedSnapshot(f"{name} is empty")
    closing = _CLOSING.search(data, max(0, len(data) - CLOSING_BYTES))
    if not closing and not _OPENING.startswith(data[: len(_OPENING)].rstrip(b"\0")):
        if b'"streamtext"' in data[:64]:
            raise DamagedSnapshot(f"{name} was edited or reformatted, so its checksum fails")
        hint = "; for goml's models use import-goml" if b'"words"' in data[:64] else ""
        raise NotASnapshot(f"{name} is not a streamtext snapshot{hint}")
    if not closing:
        raise DamagedSnapshot(f"{name} is cut short or was edited: it does not end in a checksum")
    checksum = f"sha256:{hashlib.sha256(memoryview(data)[: closing.start()]).hexdigest()}"
    if checksum != closing[1].decode() or not version:
        raise DamagedSnapshot(f"{name} is damaged or was edited: its checksum fails")


def _parse(data: bytes) -> dict[str, Any]:
    """Parse the outline, in which each long list has given way to a NaN that stands for it."""
    outline: list[bytes] = []
    lists: list[LazyList] = []
    at = 0
    while (start := data.find(b"[\n\t", at)) >= 0:
        breaks = [start + 1]
        while data.startswith(b"\n\t", breaks[-1]):
            breaks.append(data.index(b"\n", breaks[-1] + 1))
        outline.append(data[at:start])
        lists.append(LazyList(len(breaks) - 1, 1, partial(_line, data, breaks)))
        at = breaks[-1] + len(b"\n]")
        yield_gil()
    lists.reverse()

    def long_list(constant: str) -> LazyList:
        return lists.pop() if lists else _refuse(constant)

    state: dict[str, Any] = json.loads(b"NaN".join([*outline, data[at:]]), parse_constant=long_list)
    return state


def _line(data: bytes, breaks: list[int], start: int, stop: int) -> list[Any]:
    yield_gil()
    items: list[Any] = _loads(f"[{data[breaks[start] : breaks[stop]].decode().removesuffix(',')}]")
    return items


def _refuse(constant: str) -> LazyList:
    raise ValueError(f"{constant} is not a JSON number")


_loads = json.JSONDecoder(parse_constant=_refuse).decode


def checksum_in(ending: bytes) -> str | None:
    """The checksum that a document's last bytes state."""
    closing = _CLOSING.search(ending)
    return closing[1].decode() if closing else None


def positions_in(data: mmap | bytes) -> Positions:
    """A document's positions, read from its end and not verified."""
    data = unpacked(data[:], "a snapshot") if is_packed(data[:2]) else data
    start = data.rfind(_CONTEXT) + len(_CONTEXT)
    return Positions(json.loads(data[start : data.find(b",\n", start)]).get("positions", {}))
