"""Which parts of which sources a model has learned."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from streamtext.errors import SourceError


class Span(NamedTuple):
    """The records of `source` from `start` up to, but not including, `end`.

    `mark` is plain data about the record just before `end`, by which a source can tell that it
    is still the same one. None leaves the earlier mark in place.
    """

    source: str
    start: int
    end: int
    mark: Any = None


class Positions:
    """A live view of the positions that are saved with a model."""

    def __init__(self, sources: dict[str, dict[str, Any]]) -> None:
        self._sources = sources
        for entry in sources.values():
            for start, end in entry["ranges"]:
                _require_range(start, end)

    @classmethod
    def of(cls, model: Any) -> "Positions":
        """Those among a model's attachments."""
        return cls(model.attachments.setdefault("positions", {}))

    def __iter__(self) -> Iterator[str]:
        return iter(self._sources)

    def ranges(self, source: str) -> list[tuple[int, int]]:
        """The learned (start, end) ranges, in order."""
        return [(start, end) for start, end in self._sources.get(source, {}).get("ranges", ())]

    def next(self, source: str) -> int | None:
        """Where to go on reading; None for a source never read."""
        ranges = self.ranges(source)
        return ranges[-1][1] if ranges else None

    def mark(self, source: str) -> Any:
        return self._sources.get(source, {}).get("mark")

    def check(self, span: Span) -> None:
        """Raise if any record of `span` is learned already."""
        _require_range(span.start, span.end)  # else the next snapshot could not be loaded
        for start, end in self.ranges(span.source):
            first, last = max(start, span.start), min(end, span.end) - 1
            if first <= last:
                raise SourceError(
                    f"positions overlap: records {first:,} to {last:,} of {span.source} "
                    "would be counted twice"
                )

    def add(self, span: Span) -> None:
        self.check(span)
        entry = self._sources.setdefault(span.source, {"ranges": [], "mark": None})
        joined: list[list[int]] = []
        for start, end in sorted([*self.ranges(span.source), (span.start, span.end)]):
            if joined and start <= joined[-1][1]:
                joined[-1][1] = max(end, joined[-1][1])
            else:
                joined.append([start, end])
        entry["ranges"] = joined
        if span.mark is not None and span.end == joined[-1][1]:
            entry["mark"] = span.mark

    def spans(self) -> list[Span]:
        """Every learned range; each source's last one carries its mark."""
        return [
            Span(source, start, end, self.mark(source) if end == self.next(source) else None)
            for source in self
            for start, end in self.ranges(source)
        ]

    def forget(self, source: str) -> None:
        """Treat `source` as never read. The model keeps what it learned from it."""
        self._sources.pop(source, None)


def _require_range(start: object, end: object) -> None:
    if not (type(start) is int and type(end) is int and 0 <= start <= end):
        raise ValueError(f"{start!r} to {end!r} is not a range of records")
