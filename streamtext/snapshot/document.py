"""The snapshot format: a model's state as JSON, closed by a checksum of all that comes before."""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any

from streamtext.errors import BadRecord, ConfigError, DamagedSnapshot, SnapshotError
from streamtext.models.model import Model
from streamtext.models.recipe import Recipe, require_agreement
from streamtext.snapshot.positions import Positions
from streamtext.text.slices import Slices

FORMAT_VERSION = 1

_OPENING = b'{"format":"streamtext",'
_CLOSING = re.compile(rb',\n"checksum":"(sha256:[0-9a-f]{64})"}\s*\Z')
_VERSION = re.compile(re.escape(_OPENING) + rb'\s*"version":([0-9]{1,9}),')
_dumps = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode


class Encoding:
    """A state's document, in pieces that each take under a millisecond. Uses the state up."""

    def __init__(self, state: dict[str, Any]) -> None:
        self._state = state
        self.checksum = ""  # set by the last piece

    def __iter__(self) -> Iterator[bytes]:
        digest = hashlib.sha256()
        for text in self._texts():
            piece = text.encode()
            digest.update(piece)
            yield piece
        self._state.clear()  # else the model would finish its slices before its next change
        self.checksum = f"sha256:{digest.hexdigest()}"
        yield f',\n"checksum":"{self.checksum}"}}\n'.encode()

    def _texts(self) -> Iterator[str]:
        yield f'{_OPENING.decode()}"version":{FORMAT_VERSION}'
        for name, value in self._state.items():
            yield f",\n{_dumps(name)}:"
            yield from _texts(value)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, Slices):
        yield "["
        for index, part in enumerate(filter(None, value.parts())):
            yield f"{',' if index else ''}{_dumps(part)[1:-1]}"
        yield "]"
    elif isinstance(value, dict) and value:
        for index, (name, item) in enumerate(value.items()):
            yield f"{',' if index else '{'}{_dumps(str(name))}:"
            yield from _texts(item)
        yield "}"
    elif isinstance(value, list) and value and isinstance(value[0], Slices):
        for index, item in enumerate(value):
            yield ",\n" if index else "["
            yield from _texts(item)
        yield "]"
    else:
        yield _dumps(value)


def decode(data: bytes, name: str) -> dict[str, Any]:
    """The state in a document, once its version and checksum hold. `name` is for messages."""
    version = _VERSION.match(data)
    if version and int(version[1]) > FORMAT_VERSION:
        raise SnapshotError(
            f"{name} has format version {int(version[1])}, and this streamtext reads up to "
            f"{FORMAT_VERSION}; upgrade streamtext"
        )
    closing = _CLOSING.search(data, max(0, len(data) - 256))
    if not closing and not _OPENING.startswith(data[: len(_OPENING)].rstrip(b"\0")):
        if b'"streamtext"' in data[:64]:
            raise DamagedSnapshot(f"{name} was edited or reformatted, so its checksum fails")
        hint = "; for goml's models use import-goml" if b'"words"' in data[:64] else ""
        raise SnapshotError(f"{name} is not a streamtext snapshot{hint}")
    if not closing:
        raise DamagedSnapshot(f"{name} is cut short or was edited: it does not end in a checksum")
    checksum = f"sha256:{hashlib.sha256(memoryview(data)[: closing.start()]).hexdigest()}"
    if checksum != closing[1].decode() or not version:
        raise DamagedSnapshot(f"{name} is damaged or was edited: its checksum fails")
    try:
        state: dict[str, Any] = json.loads(data, parse_constant=int)  # NaN raises
    except (ValueError, RecursionError) as error:
        raise DamagedSnapshot(f"{name} is not valid JSON: {error}") from None
    return state


def restore(state: dict[str, Any], into: Model | Recipe, name: str) -> Model:
    """Fill a new model from `state`, or have a recipe build it."""
    try:
        if isinstance(into, Recipe):
            model = into.restore(state)
        else:
            model = into
            require_agreement(model, state)
            model.restore(state)
        Positions.of(model)
    except ConfigError as error:
        raise ConfigError(f"{name}: {error}") from None
    except BadRecord as error:
        raise SnapshotError(f"{name} cannot be loaded: {error}") from None
    except (LookupError, TypeError, ValueError, ArithmeticError, AttributeError) as error:
        raise SnapshotError(f"{name} is not a valid snapshot: {error!r}") from error
    model.ancestor = state["checksum"]
    return model
