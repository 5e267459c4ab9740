"""An index of the files in a model's positions, so that a new file meets only those like it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from streamtext.errors import SnapshotError
from streamtext.records.files import resemblance
from streamtext.storage.positions import Positions

PREFIX = "file:"


class ResumePoint(NamedTuple):
    """How far one reading of a file got."""

    records: int
    size: int
    digest: str
    last_set_aside: bool = False


@contextmanager
def trusting_marks() -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError):
        raise SnapshotError("the model's position in a file is not valid") from None


class LearnedFiles:
    """Keep one for a run of many files, while nothing but those files changes `positions`."""

    def __init__(self, positions: Positions) -> None:
        self.positions = positions
        self.order: dict[str, int] = {}
        """The sources, numbered as they were learned."""
        self.texts: set[int] = set()
        """The hashes in all their samples."""
        self._pending = {source: None for source in positions if source.startswith(PREFIX)}
        self._stops: defaultdict[str, dict[int, dict[str, dict[str, ResumePoint]]]]
        self._stops = defaultdict(dict)
        self._sources: defaultdict[object, set[str]] = defaultdict(set)  # by hash, or a tuple
        self._encodings: defaultdict[str, set[str]] = defaultdict(set)

    def will_change(self, source: str) -> None:
        self._pending[source] = None

    def refresh(self) -> None:
        pending, self._pending = self._pending, {}
        with trusting_marks():
            for source in pending:
                if self.positions.next(source) is not None:
                    self._add(source)

    def _add(self, source: str) -> None:
        mark = self.positions.mark(source)
        self.order.setdefault(source, len(self.order))
        for records, size, *rest in mark["stops"]:
            stop = ResumePoint(int(records), int(size), *rest)
            by_digest = self._stops[mark["head"]].setdefault(stop.size, {})
            by_digest.setdefault(stop.digest, {})[source] = stop
        self._sources["stored", source.partition("#")[0]].add(source)
        if "encoding" in mark:
            self._encodings[mark["name"]].add(mark["encoding"])
            self._sources["encoded", mark["name"], mark["encoding"]].add(source)
        if "sample" not in mark:
            self._sources["unsampled", mark["head"]].add(source)
        sample = resemblance.read(mark.get("sample", ""))
        self.texts.update(sample)
        for text in resemblance.telling(sample, lambda each: len(self._sources.get(each, ()))):
            self._sources[text].add(source)

    def stops(self, head: str) -> dict[int, dict[str, dict[str, ResumePoint]]]:
        """Those of the files that begin with this record: by size, digest and source."""
        return self._stops.get(head, {})

    def stored_as(self, name: str | None) -> set[str]:
        return self._sources.get(("stored", name), set())

    def in_other_encodings(self, name: str, encoding: str) -> set[str]:
        others = self._encodings.get(name, set()) - {encoding}
        return {source for other in others for source in self._sources["encoded", name, other]}

    def unsampled(self, head: str) -> set[str]:
        """The files with this first record that were learned before marks had samples."""
        return self._sources.get(("unsampled", head), set())

    def sharing(self, texts: Iterable[int]) -> set[str]:
        """Every file of which one with these texts may be a version, and few others."""
        return {source for text in texts for source in self._sources.get(text, ())}
