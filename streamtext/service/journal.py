"""The training topic of a service without Kafka: a local file, under the same checkpoint rule.

One task writes what has been submitted, learns it, and then acknowledges it. Whatever arrives
meanwhile shares the next write, so the number of fsyncs does not grow with the load.
"""

import asyncio
import logging
import time
from bisect import bisect_right
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import NamedTuple, Self

from streamtext.engine import Engine, Rejected
from streamtext.engine.tasks import uninterrupted
from streamtext.errors import ConfigError, SourceError
from streamtext.models.settings import MAX_WEIGHT
from streamtext.records import ExampleParser, Layout, Messages
from streamtext.records.messages import Keyed, at_line
from streamtext.service.journal_files import Entry, JournalFiles
from streamtext.snapshot import Positions, Span
from streamtext.stream.batch import Batch, BatchResult, Origin, position_of

log = logging.getLogger("streamtext")

_REPLAY_MESSAGES = 2000  # how many are read and learned at a time
_WRITE_MESSAGES = 10_000
_STALLED_S = 300.0


class _Submission(NamedTuple):
    """One caller's messages, the batch that they were parsed as, and where its answer goes."""

    messages: list[bytes]
    batch: Batch
    refused: asyncio.Future[Mapping[int, Rejected]]


class Journal:
    """A source that HTTP writes to. Enter it inside an engine, whose snapshot lock guards it."""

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
        self._group: list[_Submission] = []  # those being written and learned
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
        self._stop()
        self._files.close()

    async def submit(self, messages: Sequence[Keyed], batch: Batch) -> Mapping[int, Rejected]:
        """As `Backend.submit`. It returns once the messages are on disk and learned."""
        if self._stopped:
            raise SourceError("the service is stopping")
        refused = asyncio.get_running_loop().create_future()
        submission = _Submission([value for _, value in messages], batch, refused)
        self._unwritten += len(messages)
        self._waiting.put_nowait(submission)
        return await submission.refused

    async def run(self) -> None:
        """Learn what the snapshot lacks, and then each submission, until cancelled."""
        try:
            await self._engine.follow(self)
        finally:
            self._stop()

    async def batches(self, positions: Positions) -> AsyncIterator[Batch]:
        source, position = self._source, positions.next(self._source) or 0
        if behind := self._files.end - position:
            log.info("learning %s messages from %s", f"{behind:,}", self._files.folder)
        entries = self._unlearned(position, positions.mark(source))
        while entry := await uninterrupted(asyncio.to_thread(next, entries, None)):
            origins = partial(at_line, source, range(entry.start, entry.end))
            batch = self._parser.parse(Messages(entry.messages, origins))
            yield batch._replace(spans=[Span(source, entry.start, entry.end, entry.checksum)])
        self.caught_up.set()
        while True:
            self._busy_since = None
            self._group = group = [await self._waiting.get()]
            messages = list(group[0].messages)
            while not self._waiting.empty() and len(messages) < _WRITE_MESSAGES:
                group.append(self._waiting.get_nowait())
                messages += group[-1].messages
            self._busy_since = time.monotonic()
            try:
                written = await uninterrupted(asyncio.to_thread(self._files.append, messages))
            except SourceError as error:
                _fail(group, error)
                continue
            finally:
                self._unwritten -= len(messages)
            yield _joined(group, Span(source, written.start, written.end, written.checksum))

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

    async def _trim(self, saved: Positions) -> None:
        """Keep what the oldest snapshot lacks, since a damaged one is replaced by an earlier."""

        def trim() -> None:
            kept = [saved, *self._checkpoints.file.kept_positions()]
            self._files.trim(min(positions.next(self._source) or 0 for positions in kept))

        await asyncio.to_thread(trim)

    def _stop(self) -> None:
        self._stopped = True
        while not self._waiting.empty():
            self._group.append(self._waiting.get_nowait())
        _fail(self._group, SourceError("the service is stopping"))

    def _mismatch(self, how: str) -> SourceError:
        return SourceError(
            f"{self._checkpoints.file.path} {how} {self._files.folder}. Put back the snapshot "
            "that belongs with that folder, or move the folder away to go on without it"
        )


def _joined(group: list[_Submission], span: Span) -> Batch:
    """The submissions' batches as one, with the journal's origins. It answers them once applied."""
    batches = [each.batch for each in group]
    starts = list(accumulate((len(each.messages) for each in group), initial=span.start))
    firsts = list(accumulate((len(batch.texts) for batch in batches), initial=0))

    def moved(origin: str | None, n: int) -> Origin:
        return Origin(span.source, starts[n] + position_of(origin))

    def trace(index: int) -> tuple[Origin, object]:
        n = bisect_right(firsts, index) - 1
        origin, record = batches[n].origin_and_record(index - firsts[n])
        return moved(origin, n), record

    def answer(result: BatchResult) -> None:
        refused: list[dict[int, Rejected]] = [{} for _ in group]
        for each in result.rejected:
            n = bisect_right(starts, position_of(each.origin)) - 1
            refused[n][position_of(each.origin) - starts[n]] = each
        for submission, own in zip(group, refused, strict=True):
            if not submission.refused.done():
                submission.refused.set_result(own)

    return Batch(
        [text for batch in batches for text in batch.texts],
        [label for batch in batches for label in batch.labels],
        [batch.weight(n) for batch in batches for n in range(len(batch.texts))],
        [
            (firsts[n] + place, each._replace(origin=moved(each.origin, n)))
            for n, batch in enumerate(batches)
            for place, each in batch.corrections
        ],
        [r._replace(origin=moved(r.origin, n)) for n, b in enumerate(batches) for r in b.rejected],
        [span],
        trace,
        [key for b in batches for key in b.ids or [None] * len(b.texts)]
        if any(batch.ids for batch in batches)
        else None,
        on_applied=answer,
    )


def _fail(group: list[_Submission], error: SourceError) -> None:
    for submission in group:
        if not submission.refused.done():
            submission.refused.set_exception(error)
