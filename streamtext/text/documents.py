"""Features that the caller names: a record's metadata, or a ready bag of words."""

import math
from collections.abc import Mapping
from typing import Any

from streamtext.base.scalars import plain
from streamtext.errors import BadRecord

MAX_TEXT = 2_000_000
"""The longest text, in characters."""
MAX_VALUE = 1e9
_EXACT_UP_TO = 10

# What a model takes: a text, a text with metadata, or feature values by name.
Document = str | tuple[str, Mapping[str, Any] | None] | Mapping[Any, Any]


def unpack(document: object) -> tuple[str, list[tuple[str, float]]]:
    """The text of a document that is not a plain `str`, and its named features with values."""
    if isinstance(document, str):
        return str.__str__(document), []
    if isinstance(document, Mapping):
        return "", _bounded([_valued(str(name), value) for name, value in document.items()])
    if isinstance(document, tuple) and len(document) == 2 and isinstance(document[0], str):
        text, metadata = document
        if not isinstance(metadata, Mapping | None):
            raise BadRecord(f"features must be an object, not {kind_of(metadata)}", "features")
        named = [
            (f"{name}={_category(name, plain(item))}", 1.0)
            for name, given in (metadata or {}).items()
            for value in [plain(given)]
            for item in (value if isinstance(value, list | tuple) else [value])
            if item is not None
        ]
        return str.__str__(text), _bounded(named)
    raise BadRecord(f"the text must be a string, not {kind_of(document)}", "text")


def text_of(document: Any) -> Any:
    """A record's document without its metadata."""
    return document[0] if type(document) is tuple else document


def kind_of(value: object) -> str:
    """A value's type, for a message that must not quote the value."""
    return "null" if value is None else type(value).__name__


def too_long(length: int) -> BadRecord:
    return BadRecord(f"the text has {length:,} characters; the limit is {MAX_TEXT:,}", "too_long")


def _bounded(named: list[tuple[str, float]]) -> list[tuple[str, float]]:
    if (length := sum(len(name) for name, _ in named)) > MAX_TEXT:
        raise too_long(length)
    return [(name, value) for name, value in named if name and value]


def _valued(name: str, value: Any) -> tuple[str, float]:
    if isinstance(value, str):
        raise BadRecord(
            f"a dict holds feature values, but {name[:40]!r} is a string; "
            "pass the text itself, or (text, metadata)",
            "features",
        )
    try:
        if abs(number := float(value or 0)) <= MAX_VALUE:
            return name, number
    except (TypeError, OverflowError):
        pass
    raise BadRecord(f"feature {name[:40]!r} must be a number up to {MAX_VALUE:,.0f}", "features")


def _category(name: str, value: object) -> str:
    """Numbers become ranges: as a count, 5,000 followers would outvote every word."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float) and abs(value) < 1e300:
        if abs(value) <= _EXACT_UP_TO:
            return f"{round(value, 1) + 0:g}"
        return f"~{math.copysign(2 ** round(math.log2(abs(value))), value):g}"
    raise BadRecord(
        f"feature {str(name)[:40]!r} must be a string, finite number or boolean", "features"
    )
