"""Keeps the records that a service sets aside. Each is durable before a snapshot passes it."""

import asyncio
import logging
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from streamtext.engine import Rejected
from streamtext.engine.pacing import uninterrupted
from streamtext.errors import SnapshotError, StreamtextError
from streamtext.records import decoding
from streamtext.records.tally import line_of

if TYPE_CHECKING:
    from streamtext.kafka.writer import Parcel, Writer

log = logging.getLogger("streamtext")

_FLUSH_S = 0.5
_FLUSH_BYTES = 1 << 20
_MOST_BYTES = 64 << 20
_TOPIC_S = 3.0
_RETRY_S = 10.0

Letter = tuple[str, bytes]
"""An origin and a line of JSON."""


class DeadLetters:
    """They go to `topic` if there is one. The file takes all that the topic does not take whole."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.error: str | None = None
        """Why letters are waiting, until they no longer are."""
        self.topic: Writer | None = None
        self._topic_rests_until = 0.0
        self._letters: list[Letter] = []
        self._size = 0
        self._flushing = asyncio.Lock()
        self._announced = False

    async def add(self, rejected: Rejected) -> None:
        line = line_of(rejected)
        self._letters.append((rejected.origin or "", line))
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
            if lines := [line for _, line in await self._offer(letters)]:
                try:
                    await asyncio.to_thread(_append, self.path, lines)
                except OSError as error:
                    self.error = f"cannot keep bad records in {self.path}: {error.strerror}"
                    raise SnapshotError(f"{self.error}; no snapshot can pass them") from error
                if not self._announced:
                    self._announced = True
                    log.warning("records that are set aside are kept in %s", self.path)
            del self._letters[: len(letters)]
            self._size -= sum(len(line) for _, line in letters)
            self.error = None

    async def _offer(self, letters: list[Letter]) -> list[Letter]:
        """Send letters to the topic. Returns those that it does not hold whole."""
        if self.topic is None or not letters or time.monotonic() < self._topic_rests_until:
            return letters
        try:
            async with asyncio.timeout(_TOPIC_S):
                parcel = await self.topic.parcel()
            cut = [letter for letter in letters if not _pack(parcel, *letter)]
            await self.topic.deliver(parcel, _TOPIC_S)
        except (StreamtextError, TimeoutError) as error:
            cause = str(error) or "no answer"
            log.warning("dead letters go to %s for now: %s", self.path, cause)
            self._topic_rests_until = time.monotonic() + _RETRY_S
            return letters
        return cut


def _pack(parcel: "Parcel", origin: str, line: bytes) -> bool:
    """Returns whether the letter fits whole."""
    key = origin.encode()
    partition = parcel.partition_for(key)
    if not parcel.add(partition, [(key, line.rstrip(), ())]):
        return True
    letter = decoding.decode_exactly(line[: line.index(b',"record":')] + b"}")
    start = line[line.index(b',"record":') + 10 :][: parcel.room // 8].decode(errors="ignore")
    parcel.add(partition, [(key, decoding.encode(letter | {"record_start": start}), ())])
    return False


def _append(path: Path, lines: list[bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # It holds users' text, so only its owner may read it.
    with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        size = file.tell()
        if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
            file.write(b"\n")  # a crash or a full disk cut the last line short
        file.write(b"".join(lines))
        file.flush()
        os.fsync(file.fileno())
