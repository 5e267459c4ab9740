"""Recognises a file by its records, so that none is learned twice and none is skipped.

A file's content is its records with a line feed before each, so its name, compression and line
ends do not matter. Its mark lists *stops*, one for each reading: how many records and bytes had
been read, and their digest. A file that begins with all the content up to a stop goes on there.
A stop has a fourth item if its last record was set aside.

The mark also has a `sample` of texts, by which an edited file is noticed, and a *ladder*: the
digest of the first 1, 2, 4... KiB, by which two models can be compared without the files.
"""

import hashlib
import os
import zipfile
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from itertools import product
from typing import Any

from streamtext.errors import SourceError
from streamtext.records.files import resemblance
from streamtext.records.files.learned_files import PREFIX, LearnedFiles, ResumePoint, trusting_marks
from streamtext.records.messages import Messages
from streamtext.storage.positions import Positions, Span

FOLDER_PREFIX = "folder:"
_MAX_RESUME_POINTS = 1000
_FIRST_PREFIX_BYTES = 1024
_ENDS = 1 << 16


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


def _name(path: str) -> str:
    """Only a name: it is the stops that decide whether a file is known."""
    with open(path, "rb") as file:
        start = file.read(_ENDS)
        file.seek(max(0, (size := file.seek(0, os.SEEK_END)) - _ENDS))
        return (
            PREFIX + hashlib.sha256(b"%d %b%b" % (size, start, file.read(_ENDS))).hexdigest()[:16]
        )


def overlap(ours: Positions, theirs: Positions) -> str | None:
    """The name of a file that both have learned, wholly or mostly, in whatever version."""
    for one, other in product(_prefix_digests_of(ours), _prefix_digests_of(theirs)):
        last = min(len(one[1]), len(other[1])) - 1
        if last >= 0 and one[1][last] == other[1][last]:
            ranges = product(ours.ranges(one[0]), theirs.ranges(other[0]))
            if any(max(a[0], b[0]) < min(a[1], b[1]) for a, b in ranges):
                return str(ours.mark(one[0])["name"])
    shared = folder_files(ours).keys() & (files := folder_files(theirs)).keys()
    return str(theirs.mark(files[min(shared)])["name"]) if shared else None


def _prefix_digests_of(positions: Positions) -> list[tuple[str, list[str]]]:
    with trusting_marks():
        return [(s, positions.mark(s)["ladder"].split()) for s in positions if s.startswith(PREFIX)]


def folder_files(positions: Positions) -> dict[str, str]:
    """The digest of each file that was learned from a folder, with its source."""
    with trusting_marks():
        sources = [source for source in positions if source.startswith(FOLDER_PREFIX)]
        return {each: s for s in sources for each in positions.mark(s)["files"].split()}


class Identity:
    """Follows one reading of a file, and gives the span of each run of records in turn."""

    def __init__(
        self, known: LearnedFiles, path: str, encoding: str, texts: resemblance.Texts
    ) -> None:
        self._encoding = encoding
        self._texts = texts
        self._sampler = resemblance.Sampler(texts)
        self._known = known
        self.positions = known.positions
        self.path = path
        self.start = 0
        """How many of the file's records are learned already."""
        self.matches: list[str] = []
        """The sources that hold those records."""
        self._source: str | None = None
        self._earlier: list[Any] = []
        self._digest = hashlib.sha256()
        self._records = self._size = 0
        self._head = ""
        self._prefix_digests: list[str] = []

    def locate(self, read: Callable[[], Generator[Messages, None, None]]) -> str | None:
        """Find `start`. Returns the name of a learned file that has records from after it."""
        known = self._known
        known.refresh()
        if not known.order:
            return None
        with closing(read()) as chunks:
            head = self._find_start(chunks)
        whole = {s for s in self.matches if (self.positions.next(s) or 0) <= self.start}
        if len(whole) == len(known.order):
            return None
        found, count = set(), 0
        for chunk in read():
            new = chunk.part(max(0, self.start - count), len(chunk.values))
            found |= known.texts.intersection(resemblance.hashes(self._texts(new)))
            count += len(chunk.values)
        stored = None if zipfile.is_zipfile(self.path) else _name(self.path)  # sheets share theirs
        versions = (
            known.stored_as(stored)
            | known.in_other_encodings(os.path.basename(self.path), self._encoding)
            | known.unsampled(head).difference(self.matches)
            | {s for s in known.sharing(found) if self._is_version(s, found, count - self.start)}
        ) - whole
        if not versions:
            return None
        return str(self.positions.mark(min(versions, key=known.order.__getitem__))["name"])

    def _is_version(self, source: str, found: set[int], count: int) -> bool:
        sample = resemblance.read(self.positions.mark(source)["sample"])
        return resemblance.is_version_of(sample, self.positions.next(source) or 0, found, count)

    def _find_start(self, chunks: Iterable[Messages]) -> str:
        """Read only as far as a known file that begins alike goes. Returns the file's head."""
        digest, size, head = hashlib.sha256(), 0, ""
        waiting: list[int] = []  # the sizes at those files' stops, the furthest first
        grown = False  # whether the furthest stop is inside a record that was learned
        for chunk in chunks:
            content, hashed = b"\n" + chunk.content(), 0
            if not head:
                stops = self._known.stops(head := _head(content))
                waiting = sorted(stops, reverse=True)
            while waiting and (end := waiting[-1] - size) <= len(content):
                digest.update(content[hashed:end])
                hashed = end
                reached = stops[waiting.pop()].get(digest.hexdigest()[:32], {})
                for source, stop in reversed(reached.items()):
                    whole = content[end : end + 1] in (b"", b"\n")
                    # Half a line of JSON is always set aside.
                    grown = not (whole or stop.last_set_aside or type(chunk.values[0]) is bytes)
                    self._reach(stop, source, whole)
            if not waiting:
                break
            digest.update(content[hashed:])
            size += len(content)
        if grown:
            raise SourceError(
                f"record {self.start + 1:,} of {self.path} was learned while it was half written. "
                "Learn the file into a new model, or go back to the snapshot from before that run"
            )
        return head

    def _reach(self, stop: ResumePoint, source: str, whole: bool) -> None:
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
        self._head = self._head or _head(content)
        self._take(b"\n")
        self._take(content)
        self._sampler.add(chunk)
        begin, self._records = self._records, self._records + len(chunk.values)
        if self._records <= self.start:
            return None
        self._source = self._source or unused(_name(self.path), self.positions)
        self._known.will_change(self._source)
        stop = [self._records, self._size, self._digest.hexdigest()[:32]]
        if not self._texts(chunk.part(len(chunk.values) - 1, len(chunk.values))):
            stop.append(True)
        mark = {
            "name": os.path.basename(self.path),
            "head": self._head,
            "stops": [*self._earlier[1 - _MAX_RESUME_POINTS :], stop],
            "ladder": " ".join(self._prefix_digests),
            "encoding": self._encoding,
            "sample": self._sampler.sample(),
        }
        return Span(self._source, max(begin, self.start), self._records, mark)

    def _take(self, content: bytes) -> None:
        rest = memoryview(content)
        while rest:
            room = (_FIRST_PREFIX_BYTES << len(self._prefix_digests)) - self._size
            self._digest.update(rest[:room])
            self._size += min(room, len(rest))
            if room <= len(rest):
                self._prefix_digests.append(self._digest.hexdigest()[:12])
            rest = rest[room:]
