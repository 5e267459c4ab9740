"""The journal on disk: a folder of append-only files, each named IDENTITY-FIRST.log.

A line is one write and one fsync: a CRC-32 of the rest, the number of its first message, and its
messages, all separated by tabs, which compact JSON never holds. A line is synced before the next
begins, so a crash can tear only the last line of the last file.
"""

import contextlib
import logging
import os
import re
import secrets
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from streamtext.base.files import sync
from streamtext.errors import SourceError

log = logging.getLogger("streamtext")

_NAME = re.compile(r"([0-9a-f]{12})-([0-9]{16})\.log")


class Entry(NamedTuple):
    """The messages of one write, numbered from `start`."""

    start: int
    messages: list[bytes]
    checksum: str

    @property
    def end(self) -> int:
        return self.start + len(self.messages)


class JournalFiles:
    """Its calls block. One thread may `trim` while another appends."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.identity = secrets.token_hex(6)
        self.end = 0
        self._starts: list[int] = []
        self._file: int | None = None
        self._size = 0  # of the open file's whole lines
        self._torn = False
        self._rolling = False

    @property
    def start(self) -> int:
        """The number of the oldest message that is kept."""
        return self._starts[0] if self._starts else 0

    def recover(self) -> None:
        """Find the files and their end, and cut off a write that a crash left unfinished."""
        with self._failing("open"):
            self.folder.mkdir(0o700, exist_ok=True)
            sync(self.folder.parent)
            names = [name for name in map(_NAME.fullmatch, os.listdir(self.folder)) if name]
            if len({name[1] for name in names}) > 1:
                raise SourceError(f"{self.folder} holds the files of more than one journal")
            if names:
                self.identity = names[0][1]
                self._starts = sorted(int(name[2]) for name in names)
                self._repair(self._starts[-1])

    def _repair(self, start: int) -> None:
        self.end, size, path = start, 0, self._path(start)
        with path.open("r+b") as lines:
            for line in lines:
                if (entry := _decode(line)) is None:
                    if lines.read(1):
                        raise self._damaged(path, self.end)
                    self._cut(path, line, size)
                    break
                self.end, size = entry.end, size + len(line)
        sync(path)  # what a killed process wrote may be only in the page cache

    def _cut(self, path: Path, line: bytes, size: int) -> None:
        # Damage to the last line looks like an unfinished write, so its bytes are kept.
        aside = path.with_suffix(f".torn-{self.end}")
        aside.touch(0o600)
        aside.write_bytes(line)
        os.truncate(path, size)
        log.warning("%s ends in an unfinished write, which is moved to %s", path, aside.name)

    def read(self, position: int) -> Iterator[Entry]:
        """The entries from the file that holds message `position` onwards."""
        first = max((start for start in self._starts if start <= position), default=0)
        expected = first
        for start in [start for start in self._starts if start >= first]:
            path = self._path(start)
            with self._failing("read"), path.open("rb") as lines:
                if start != expected:
                    raise self._damaged(path, expected)
                for line in lines:
                    entry = _decode(line)
                    if entry is None or entry.start != expected:
                        raise self._damaged(path, expected)
                    expected = entry.end
                    yield entry

    def append(self, messages: list[bytes]) -> Entry:
        """Returns once the messages are on disk. If it raises, a later call may still work."""
        body = b"\t".join([b"%d" % self.end, *messages])
        checksum = b"%08x" % zlib.crc32(body)
        line = b"%b\t%b\n" % (checksum, body)
        with self._failing("write"):
            file = self._writable()
            try:
                rest = memoryview(line)
                while rest:
                    rest = rest[os.write(file, rest) :]
                os.fsync(file)
            except OSError:
                self._torn = True
                self._mend(file)
                raise
        entry = Entry(self.end, messages, checksum.decode())
        self.end, self._size = entry.end, self._size + len(line)
        return entry

    def _writable(self) -> int:
        if self._file is not None and self._torn:
            self._mend(self._file)
        if self._rolling:
            self._rolling = False
            self.close()
        if self._file is None:
            flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
            self._path(self.end).touch(0o600)
            sync(self.folder)
            self._file, self._size = os.open(self._path(self.end), flags, 0o600), 0
            if self.end not in self._starts:
                self._starts.append(self.end)
        return self._file

    def _mend(self, file: int) -> None:
        os.ftruncate(file, self._size)
        os.fsync(file)
        self._torn = False

    def trim(self, position: int) -> None:
        """Delete the files that end by `position`, and start a new one with the next write."""
        self._rolling = True
        with self._failing("trim"):
            while len(self._starts) > 1 and self._starts[1] <= position:
                self._path(self._starts[0]).unlink(missing_ok=True)
                del self._starts[0]

    def clear(self) -> None:
        """Delete every message. An empty file keeps the identity and the next message's number."""
        self.close()
        with self._failing("clear"):
            self._path(self.end).touch(0o600)
            for path in sorted(self.folder.glob(f"{self.identity}-*")):
                if path != self._path(self.end):
                    path.unlink()
            sync(self.folder)
        self._starts = [self.end]

    def close(self) -> None:
        if self._file is not None:
            file, self._file = self._file, None
            os.close(file)

    def _path(self, start: int) -> Path:
        return self.folder / f"{self.identity}-{start:016}.log"

    def _damaged(self, path: Path, position: int) -> SourceError:
        return SourceError(
            f"{path} is damaged, or the file before it is missing, at message {position:,}. "
            f"Restore it, or move {self.folder} away to go on from the snapshot alone"
        )

    @contextlib.contextmanager
    def _failing(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SourceError(f"cannot {action} {self.folder}: {error.strerror}") from error


def _decode(line: bytes) -> Entry | None:
    checksum, _, body = line[:-1].partition(b"\t")
    if not (body and line.endswith(b"\n") and checksum == b"%08x" % zlib.crc32(body)):
        return None
    start, *messages = body.split(b"\t")
    return Entry(int(start), messages, checksum.decode())
