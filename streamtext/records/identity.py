"""Recognises a file by its records, so that none is learned twice and none is skipped.

A file's content is its records with a line feed before each, so its name, compression and line
ends do not matter. Its mark lists *stops*, one for each reading: how many records and bytes had
been read, and their digest. A file that begins with all the content up to a stop goes on there.
"""

import hashlib
from collections.abc import Iterable
from typing import Any, NamedTuple

from streamtext.errors import SnapshotError
from streamtext.records.messages import Messages
from streamtext.snapshot.positions import Positions, Span

_PREFIX = "file:"
_MAX_STOPS = 100


class _Stop(NamedTuple):
    records: int
    size: int
    digest: str


def _head(content: bytes) -> str:
    """Narrows the search: the digest of the first record."""
    return hashlib.sha256(content.lstrip(b"\n").partition(b"\n")[0]).hexdigest()[:16]


def unused(source: str, positions: Positions) -> str:
    """`source`, numbered if it is taken."""
    name, number = source, 1
    while positions.next(name) is not None:
        number += 1
        name = f"{source}#{number}"
    return name


class Identity:
    """Follows one reading of a file, and gives the span of each run of records in turn."""

    def __init__(self, positions: Positions, name: str) -> None:
        self.positions = positions
        self.name = name
        self.start = 0
        """How many of the file's records are learned already."""
        self.matches: list[str] = []
        """The sources that hold those records."""
        self._source: str | None = None
        self._earlier: list[Any] = []
        self._digest = hashlib.sha256()
        self._records = self._size = 0
        self._first: tuple[str, str] | None = None

    @property
    def worth_locating(self) -> bool:
        return any(source.startswith(_PREFIX) for source in self.positions)

    def locate(self, chunks: Iterable[Messages]) -> None:
        """Find `start`, reading only as far as a known file that begins alike goes."""
        digest, size = hashlib.sha256(), 0
        waiting: list[tuple[_Stop, str]] | None = None
        for chunk in chunks:
            content = b"\n" + chunk.content()
            if waiting is None:
                waiting = self._stops(_head(content))
            while waiting and (end := waiting[-1][0].size - size) <= len(content):
                stop, source = waiting.pop()
                part = digest.copy()
                part.update(content[:end])
                if part.hexdigest()[:32] == stop.digest:
                    self._reach(stop, source, whole=content[end : end + 1] in (b"", b"\n"))
            if not waiting:
                return
            digest.update(content)
            size += len(content)

    def _stops(self, head: str) -> list[tuple[_Stop, str]]:
        """The stops of the files that begin with this record, the furthest first."""
        found = []
        for source in self.positions:
            mark = self.positions.mark(source)
            try:
                if source.startswith(_PREFIX) and mark["head"] == head:
                    found += [(_Stop(int(n), int(size), d), source) for n, size, d in mark["stops"]]
            except (LookupError, TypeError, ValueError):
                raise SnapshotError(f"the model's position in {source} is not valid") from None
        return sorted(found, key=lambda item: -item[0].size)

    def _reach(self, stop: _Stop, source: str, whole: bool) -> None:
        # A record that was still being written is read again, now that it is longer.
        self.start = stop.records if whole else stop.records - 1
        if source not in self.matches:
            self.matches.append(source)
        goes_on = self.positions.next(source) == self.start
        self._source = source if goes_on else None
        self._earlier = list(self.positions.mark(source)["stops"]) if goes_on else []

    def advance(self, chunk: Messages) -> Span | None:
        """The span of the chunk's records that are not learned yet, if it has any."""
        content = chunk.content()
        self._digest.update(b"\n")
        self._digest.update(content)
        self._size += 1 + len(content)
        begin, self._records = self._records, self._records + len(chunk.values)
        digest = self._digest.hexdigest()[:32]
        self._first = self._first or (_head(content), digest[:16])
        if self._records <= self.start:
            return None
        self._source = self._source or unused(_PREFIX + self._first[1], self.positions)
        stops = [*self._earlier[1 - _MAX_STOPS :], [self._records, self._size, digest]]
        mark = {"name": self.name, "head": self._first[0], "stops": stops}
        return Span(self._source, max(begin, self.start), self._records, mark)
