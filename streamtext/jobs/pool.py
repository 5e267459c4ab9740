"""Worker processes. Each learns into an empty model, which the parent adds to its own."""

import contextlib
import fcntl
import os
import pickle
import signal
import traceback
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, Pipe, wait
from tempfile import SpooledTemporaryFile
from typing import Any, NoReturn

from streamtext.errors import StreamtextError
from streamtext.jobs.signal_guard import STOPS
from streamtext.models.model import Model
from streamtext.snapshot import Positions, Span
from streamtext.stream.batch import Batch, Correction, Rejected

_QUEUED = 4  # chunks that a worker may have in hand, so that it never waits for the parent
_PIPE_BYTES = 1 << 20


@dataclass
class ShardResult:
    """What a worker has done since it last gave its model up."""

    snapshot: bytes = b""
    spans: list[Span] = field(default_factory=list)
    corrections: list[tuple[int, Correction]] = field(default_factory=list)
    """Each with its task's number. Their examples may be anywhere, so the parent applies them."""
    skipped: int = 0


class _Shard:
    """A worker's side."""

    def __init__(self, like: Model, inbox: Connection, outbox: Connection) -> None:
        self._like, self._inbox, self._outbox = like, inbox, outbox
        self._reset()

    def _reset(self) -> None:
        self._model = self._like.clone()
        self._positions = Positions({})
        self._share = ShardResult()
        # Sent only when asked for: two processes that both write could wait on each other.
        self._rejected = SpooledTemporaryFile(_PIPE_BYTES)  # noqa: SIM115

    def serve(self) -> NoReturn:
        while True:
            kind, number, task = self._inbox.recv()
            if kind == "give":
                self._give()
                continue
            for batch in [task()] if kind == "chunk" else task():
                self._learn(batch, number)
                if kind == "source" and self._inbox.poll():
                    self._inbox.recv()
                    self._give()
            self._outbox.send(None)

    def _learn(self, batch: Batch, number: int) -> None:
        self._share.corrections += [(number, each) for _, each in batch.corrections]
        self._share.skipped += getattr(batch, "skipped", 0)
        batch.corrections = []
        batch.teach(self._model)
        for span in batch.spans:
            self._positions.add(span)
        if batch.rejected:
            pickle.dump(batch.rejected, self._rejected)

    def _give(self) -> None:
        with self._rejected as spool, contextlib.suppress(EOFError):
            spool.seek(0)
            while True:
                self._outbox.send(pickle.load(spool))
        self._share.snapshot, self._share.spans = self._model.to_bytes(), self._positions.spans()
        self._outbox.send(self._share)
        self._reset()


class _Worker:
    """The parent's side."""

    def __init__(self, like: Model) -> None:
        inbox, self._orders = Pipe(duplex=False)
        self.replies, outbox = Pipe(duplex=False)
        with contextlib.suppress(AttributeError, OSError):  # only Linux can
            fcntl.fcntl(inbox.fileno(), fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        self.tasks = 0
        self._pid = os.fork()
        if not self._pid:
            _work(like, inbox, outbox)
        inbox.close()
        outbox.close()

    def send(self, kind: str, number: int = 0, task: object = None) -> None:
        self.tasks += task is not None
        try:
            self._orders.send((kind, number, task))
        except BrokenPipeError:
            while True:
                self.receive()  # raises, with the cause if the worker left one

    def receive(self) -> Any:
        try:
            reply = self.replies.recv()
        except (EOFError, OSError):
            raise StreamtextError("a job's process died, perhaps for want of memory") from None
        if isinstance(reply, Exception):
            raise reply
        self.tasks -= reply is None
        return reply

    def end(self) -> None:
        os.kill(self._pid, signal.SIGKILL)  # it holds nothing that the parent still wants
        os.waitpid(self._pid, 0)
        self._orders.close()
        self.replies.close()


def _work(like: Model, inbox: Connection, outbox: Connection) -> NoReturn:
    try:
        for number in STOPS:
            signal.signal(number, signal.SIG_IGN)  # the parent needs the model before it stops
        # Else a worker would hold the snapshot's lock, and its siblings' pipes, after a kill.
        low, high = sorted([inbox.fileno(), outbox.fileno()])
        for start, stop in ((3, low), (low + 1, high), (high + 1, os.sysconf("SC_OPEN_MAX"))):
            os.closerange(start, stop)
        _Shard(like, inbox, outbox).serve()
    except (EOFError, BrokenPipeError):
        pass  # the parent is gone
    except (StreamtextError, OSError) as error:
        outbox.send(error)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(1)


class WorkerPool(contextlib.ExitStack):
    """So many workers with models `like` the parent's. Use it with `with`. Tasks must pickle."""

    def __init__(self, count: int, like: Model) -> None:
        super().__init__()
        self._workers: list[_Worker] = []
        for _ in range(count):
            self._workers.append(_Worker(like))
            self.callback(self._workers[-1].end)

    def offer(self, number: int, chunk: Callable[[], Batch]) -> bool:
        """Give a chunk to the least busy worker, unless all have their hands full."""
        self.busy(0)
        worker = min(self._workers, key=lambda each: each.tasks)
        if worker.tasks >= _QUEUED:
            return False
        worker.send("chunk", number, chunk)
        return True

    def assign(self, sources: Iterable[Callable[[], Iterable[Batch]]]) -> None:
        """Give each worker a source of its own, whose batches have spans."""
        for worker, source in zip(self._workers, sources, strict=True):
            worker.send("source", 0, source)

    def busy(self, timeout_s: float) -> bool:
        """Whether any task is unfinished, after waiting so long for news of one."""
        by_pipe: dict[Any, _Worker] = {worker.replies: worker for worker in self._workers}
        while ready := wait(by_pipe, timeout_s):
            for pipe in ready:
                by_pipe[pipe].receive()
            timeout_s = 0
        return any(worker.tasks for worker in self._workers)

    def collect(self, on_rejected: Callable[[list[Rejected]], None]) -> Iterator[ShardResult]:
        """Each worker's share, which includes every chunk that it was given."""
        for worker in self._workers:
            worker.send("give")
        for worker in self._workers:
            while not isinstance(reply := worker.receive(), ShardResult):
                if reply is not None:
                    on_rejected(reply)
            yield reply
