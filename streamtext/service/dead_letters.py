"""Keeps the records that a service sets aside. Each is durable before a snapshot passes it."""

import asyncio
import logging
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from streamtext.base.files import private
from streamtext.engine import Rejected
from streamtext.engine.tasks import uninterrupted
from streamtext.errors import SnapshotError, StreamtextError
from streamtext.records import decoding
from streamtext.records.rejects import line_of
from streamtext.stream.batch import TopicOrigin

if TYPE_CHECKING:
    from streamtext.kafka.writer import OutgoingMessages, Writer

log = logging.getLogger("streamtext")

_FLUSH_S = 0.5
_FLUSH_BYTES = 1 << 20
_MOST_BYTES = 64 << 20
_TOPIC_S = 3.0
_RETRY_S = 10.0

MAX_BYTES = 32_000_000
"""The default size of the file, past which records that a topic still holds are not copied."""


class Letter(NamedTuple):
    """A bad record on its way to the topic or the file."""

    origin: str
    reason: str
    line: bytes
    """Of JSON."""

    def shortened(self) -> "Letter":
        """Without the record, if that can be read again from its topic."""
        if not isinstance(self.origin, TopicOrigin):
            return self
        fields = {"origin": self.origin, "reason": self.reason}
        return self._replace(line=decoding.encode(fields) + b"\n")


class DeadLetters:
    """They go to `topic` if there is one. The file takes all that the topic does not take whole."""

    def __init__(self, path: Path, max_bytes: int = MAX_BYTES) -> None:
        self.path = path
        self.max_bytes = max_bytes
        self.error: str | None = None
        """Why letters are waiting, until they no longer are."""
        self.topic: Writer | None = None
        self._topic_rests_until = 0.0
        self._letters: list[Letter] = []
        self._size = 0
        self._flushing = asyncio.Lock()
        self._announced = self._full = False

    async def add(self, rejected: Rejected) -> None:
        line = line_of(rejected)
        self._letters.append(Letter(rejected.origin or "", rejected.reason, line))
        self._size += len(line)
        if self._size >= _FLUSH_BYTES and self.error is None:
            with suppress(SnapshotError):
                await self.flush()

    async def run(self) -> NoReturn:
        while True:
            await asyncio.sleep(_FLUSH_S)
            try:
                await self.flush()
            except SnapshotError:
                if self._size > _MOST_BYTES:
                    raise

    async def flush(self) -> None:
        if self._letters:
            await uninterrupted(self._flush())

    async def _flush(self) -> None:
        async with self._flushing:
            letters = list(self._letters)
            if unsent := await self._offer(letters):
                try:
                    await asyncio.to_thread(self._write, unsent)
                except OSError as error:
                    self.error = f"cannot keep bad records in {self.path}: {error.strerror}"
                    raise SnapshotError(f"{self.error}; no snapshot can pass them") from error
                if not self._announced:
                    self._announced = True
                    log.warning("records that are set aside are kept in %s", self.path)
            del self._letters[: len(letters)]
            self._size -= sum(len(letter.line) for letter in letters)
            self.error = None

    def _write(self, letters: list[Letter]) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            _append(self.path, self._lines(letters, self.max_bytes))
        except OSError:  # the disk may still have room for their origins
            _append(self.path, self._lines(letters, 0))

    def _lines(self, letters: list[Letter], whole_up_to: int) -> list[bytes]:
        """Past the limit a topic's letters are their origins; past twice that, only counted."""
        size = self.path.stat().st_size if self.path.exists() else 0
        # Most of a small disk is left to the snapshots.
        whole_up_to = min(whole_up_to, (size + shutil.disk_usage(self.path.parent).free) // 4)
        lines = []
        for letter in letters:
            kept = letter if size + len(letter.line) <= whole_up_to else letter.shortened()
            if kept is not letter and not self._full:
                self._full = True
                log.warning("%s is full, so a topic's bad records stay only there", self.path)
            if kept is letter or size < 2 * self.max_bytes:
                lines.append(kept.line)
                size += len(kept.line)
        return lines

    async def _offer(self, letters: list[Letter]) -> list[Letter]:
        """Send letters to the topic. Returns those that it does not hold whole."""
        if self.topic is None or not letters or time.monotonic() < self._topic_rests_until:
            return letters
        try:
            async with asyncio.timeout(_TOPIC_S):
                outgoing = await self.topic.outgoing()
            cut = [letter for letter in letters if not _pack(outgoing, letter.origin, letter.line)]
            await self.topic.deliver(outgoing, _TOPIC_S)
        except (StreamtextError, TimeoutError) as error:
            cause = str(error) or "no answer"
            log.warning("dead letters go to %s for now: %s", self.path, cause)
            self._topic_rests_until = time.monotonic() + _RETRY_S
            return letters
        return cut


def _pack(outgoing: "OutgoingMessages", origin: str, line: bytes) -> bool:
    """Returns whether the letter fits whole."""
    key = origin.encode()
    if outgoing.place(key, (key, line.rstrip(), ())):
        return True
    letter = decoding.decode_exactly(line[: line.index(b',"record":')] + b"}")
    start = line[line.index(b',"record":') + 10 :][: outgoing.room // 8].decode(errors="ignore")
    outgoing.place(key, (key, decoding.encode(letter | {"record_start": start}), ()))
    return False


def _append(path: Path, lines: list[bytes]) -> None:
    # It holds users' text, so only its owner may read it.
    with open(path, "a+b", 0, opener=private) as file:
        size = file.tell()
        if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
            lines = [b"\n", *lines]  # a crash cut the last line short
        rest = memoryview(b"".join(lines))
        try:
            while rest:
                rest = rest[file.write(rest) :]
            os.fsync(file.fileno())
        except OSError:
            file.truncate(size)  # leave the room to the snapshot
            raise
