"""The training topic of a service without Kafka: a local file, under the same checkpoint rule.

One task writes what has been submitted, learns it, and then acknowledges it. Whatever arrives
meanwhile shares the next write, so the number of fsyncs does not grow with the load.
"""

import asyncio
import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

from streamtext.engine import Engine, Rejected
from streamtext.engine.pacing import uninterrupted
from streamtext.errors import ConfigError, SourceError
from streamtext.models.settings import MAX_WEIGHT
from streamtext.records import ExampleParser, Layout, Messages
from streamtext.service.journal_files import Entry, JournalFiles
from streamtext.snapshot import Positions, Span

log = logging.getLogger("streamtext")

_REPLAY_MESSAGES = 2000  # how many are read and learned at a time
_WRITE_MESSAGES = 10_000
_STALLED_S = 300.0


class _Submission(NamedTuple):
    messages: list[bytes]
    refused: asyncio.Future[Mapping[int, Rejected]]


class Journal:
    """Use it with `async with`, inside an engine whose snapshot lock then guards it too."""

    def __init__(self, engine: Engine, layout: Layout) -> None:
        if engine.checkpoints is None:
            raise ConfigError("a journal needs an engine with a snapshot")
        self.caught_up = asyncio.Event()
        self._engine = engine
        self._checkpoints = engine.checkpoints
        self._parser = ExampleParser(replace(layout, max_weight=MAX_WEIGHT))  # checked on entry
        self._files = JournalFiles(engine.checkpoints.file.sibling("journal"))
        self._waiting: asyncio.Queue[_Submission] = asyncio.Queue()
        self._unwritten = 0
        self._stopped = False
        self._busy_since: float | None = None

    @property
    def stalled(self) -> bool:
        """Whether one write, with its learning, has taken minutes."""
        return self._busy_since is not None and time.monotonic() - self._busy_since > _STALLED_S

    @property
    def _source(self) -> str:
        return f"journal:{self._files.identity}"

    @property
    def _position(self) -> int:
        return self._engine.positions.next(self._source) or 0

    def lag(self) -> int:
        """How many messages have yet to be learned."""
        return max(0, self._files.end - self._position) + self._unwritten

    async def __aenter__(self) -> Self:
        await uninterrupted(asyncio.to_thread(self._files.recover))
        if self._position < self._files.start:
            raise self._mismatch("is missing, or older than the oldest message of")
        if self._position > self._files.end:
            raise self._mismatch("has learned past the end of")
        self._checkpoints.after.append(self._trim)  # it stays for the engine's last snapshot
        return self

    async def __aexit__(self, *_: object) -> None:
        self._stop([])
        self._files.close()

    async def submit(self, messages: Sequence[tuple[bytes, bytes]]) -> Mapping[int, Rejected]:
        """Returns once the (key, compact JSON) messages are on disk and learned.

        Gives those that the model refused, by index.
        """
        if self._stopped:
            raise SourceError("the service is stopping")
        refused = asyncio.get_running_loop().create_future()
        submission = _Submission([value for _, value in messages], refused)
        self._unwritten += len(messages)
        self._waiting.put_nowait(submission)
        return await submission.refused

    async def run(self) -> None:
        """Learn what the snapshot lacks, and then each submission, until cancelled."""
        group: list[_Submission] = []
        try:
            await self._replay()
            self.caught_up.set()
            while True:
                group = [await self._waiting.get()]
                size = len(group[0].messages)
                while not self._waiting.empty() and size < _WRITE_MESSAGES:
                    group.append(self._waiting.get_nowait())
                    size += len(group[-1].messages)
                self._busy_since = time.monotonic()
                await uninterrupted(self._commit(group))
                self._busy_since = None
        finally:
            self._stop(group)

    async def _replay(self) -> None:
        if behind := self._files.end - self._position:
            log.info("learning %s messages from %s", f"{behind:,}", self._files.folder)
        runs = self._unlearned(self._position, self._engine.positions.mark(self._source))
        while run := await uninterrupted(asyncio.to_thread(next, runs, None)):
            await self._learn(run)

    def _unlearned(self, position: int, mark: object) -> Iterator[Entry]:
        """The entries from `position` on, with short ones joined."""
        messages: list[bytes] = []
        for entry in self._files.read(position):
            if entry.start < position:
                if entry.end > position or (entry.end == position and entry.checksum != mark):
                    raise self._mismatch("has learned other messages than those of")
                continue
            messages += entry.messages
            if len(messages) >= _REPLAY_MESSAGES or entry.end == self._files.end:
                yield Entry(entry.end - len(messages), messages, entry.checksum)
                messages = []

    async def _commit(self, group: list[_Submission]) -> None:
        messages = [message for submission in group for message in submission.messages]
        try:
            entry = await asyncio.to_thread(self._files.append, messages)
        except SourceError as error:
            _fail(group, error)
            return
        finally:
            self._unwritten -= len(messages)
        refused = await self._learn(entry)
        start = entry.start
        for own, future in group:
            if not future.done():
                indexes = range(len(own) if refused else 0)
                future.set_result({i: refused[start + i] for i in indexes if start + i in refused})
            start += len(own)

    async def _learn(self, entry: Entry) -> dict[int, Rejected]:
        """Returns what the model refused, by the message's number."""
        source = self._source
        batch = self._parser.parse(
            Messages(entry.messages, lambda index: f"{source}:{entry.start + index}")
        )
        batch.spans = [Span(source, entry.start, entry.end, entry.checksum)]
        await self._engine.apply(batch)
        return {int(str(each.origin).rpartition(":")[2]): each for each in batch.rejected}

    async def _trim(self, saved: Positions) -> None:
        """Keep what the oldest snapshot lacks, since a damaged one is replaced by an earlier."""

        def trim() -> None:
            kept = [saved, *self._checkpoints.file.kept_positions()]
            self._files.trim(min(positions.next(self._source) or 0 for positions in kept))

        await asyncio.to_thread(trim)

    def _stop(self, group: list[_Submission]) -> None:
        self._stopped = True
        while not self._waiting.empty():
            group.append(self._waiting.get_nowait())
        _fail(group, SourceError("the service is stopping"))

    def _mismatch(self, how: str) -> SourceError:
        return SourceError(
            f"{self._checkpoints.file.path} {how} {self._files.folder}. Put back the snapshot "
            "that belongs with that folder, or move the folder away to go on without it"
        )


def _fail(group: list[_Submission], error: SourceError) -> None:
    for submission in group:
        if not submission.refused.done():
            submission.refused.set_exception(error)
