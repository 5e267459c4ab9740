"""Some records from any source, before they are read as examples or requests."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from streamtext.errors import BadRecord
from streamtext.stream.batch import Origin, Rejected

Keyed = tuple[bytes | None, bytes]
"""A message's JSON, after the key that places it; None for a message to every partition."""


def _nothing(index: int) -> None:
    return None


@dataclass
class Messages:
    """Values, and functions from a value's index to what is seldom needed.

    A value is bytes, None for a tombstone, decoded JSON, or the `BadRecord` that reading it gave.
    """

    values: list[Any]
    origin: Callable[[int], str | None] = _nothing
    key: Callable[[int], bytes | None] = _nothing
    headers: Callable[[int], Iterable[tuple[str, bytes | None]] | None] = _nothing
    lines: Sequence[int] | None = None
    """In a file, each value's line. It is the id of a request that has none; else the origin is."""
    rows: list[Any] | None = None
    """What each value was made from, if it is not the record itself."""
    header: list[str] | None = None
    """A table's column names. Its `rows` are lists of cells."""
    content: Callable[[], bytes] = bytes
    """In a file, what identifies the records: their bytes, with line breaks between them."""
    order: Callable[[int], int] | None = None
    """From a topic, a value's order, as a `Correction` has it."""

    def trace(self, index: int) -> tuple[str | None, object]:
        """A value's origin, and its record as it came."""
        record = (self.rows or self.values)[index]
        return self.origin(index), None if isinstance(record, BadRecord) else record

    def rejected(self, index: int, error: BadRecord) -> Rejected:
        return Rejected(error.reason, str(error), *self.trace(index))

    def part(self, start: int, stop: int) -> "Messages":
        """Some of a file's values, without their origins."""
        return Messages(self.values[start:stop], lines=self.lines and self.lines[start:stop])

    def after(self, count: int) -> "Messages":
        """A file's records without the first so many."""
        return Messages(
            self.values[count:],
            partial(_later, self.origin, count),
            lines=self.lines and self.lines[count:],
            rows=self.rows and self.rows[count:],
            header=self.header,
        )


def _later(origin: Callable[[int], str | None], count: int, index: int) -> str | None:
    return origin(count + index)


def at_line(name: str, lines: Sequence[int], index: int) -> Origin:
    return Origin(name, lines[index])


def submitted(values: list[Any]) -> Messages:
    """A caller's messages, each with its index as its origin's position."""
    return Messages(values, partial(Origin, "message"))


def numbered(name: str, values: list[Any], lines: Sequence[int], **more: Any) -> Messages:
    """Records of the file `name` that begin on these lines."""
    return Messages(values, partial(at_line, name, lines), lines=lines, **more)
