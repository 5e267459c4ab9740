"""Worker processes. Each learns into an empty model, which the parent adds to its own."""

import contextlib
import fcntl
import logging
import multiprocessing
import pickle
import signal
from collections.abc import AsyncIterable, Callable, Iterable, Iterator
from dataclasses import dataclass, field
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, Pipe, wait
from tempfile import SpooledTemporaryFile
from typing import Any, NoReturn

from streamtext.base.steps import run_steps
from streamtext.errors import StreamtextError
from streamtext.jobs.polling import blocking
from streamtext.jobs.signal_guard import STOPS
from streamtext.models.model import Model
from streamtext.snapshot import Span
from streamtext.stream.batch import Batch, BatchResult, Correction, Rejected
from streamtext.stream.session import TrainingSession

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
        self._session = TrainingSession(self._like.clone())
        self._result = ShardResult()
        # Sent only when asked for: two processes that both write could wait on each other.
        self._rejected = SpooledTemporaryFile(_PIPE_BYTES)  # noqa: SIM115

    def serve(self) -> NoReturn:
        while True:
            kind, number, task = self._inbox.recv()
            if kind == "give":
                self._give()
                continue
            for batch in [task()] if kind == "chunk" else blocking(task()):
                self._learn(batch, number)
                if kind == "source" and self._inbox.poll():
                    self._inbox.recv()
                    self._give()
            self._outbox.send(None)

    def _learn(self, batch: Batch, number: int) -> None:
        self._result.corrections += [(number, each) for _, each in batch.corrections]
        self._result.skipped += batch.skipped
        result = BatchResult()
        run_steps(self._session.steps(batch._replace(corrections=()), result, None))
        if result.rejected:
            pickle.dump(result.rejected, self._rejected)

    def _give(self) -> None:
        with self._rejected as spool, contextlib.suppress(EOFError):
            spool.seek(0)
            while True:
                self._outbox.send(pickle.load(spool))
        self._result.snapshot = self._session.model.to_bytes()
        self._result.spans = self._session.positions.spans()
        self._outbox.send(self._result)
        self._reset()


class _WorkerProcess:
    """The parent's side."""

    def __init__(self, like: Model) -> None:
        inbox, self._orders = Pipe(duplex=False)
        self.replies, outbox = Pipe(duplex=False)
        with contextlib.suppress(AttributeError, OSError):  # only Linux can
            fcntl.fcntl(inbox.fileno(), fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        self.tasks = 0
        # A forked one would hold the snapshot's lock, and its siblings' pipes, after a kill.
        spawn = multiprocessing.get_context("spawn")
        self._process = spawn.Process(target=_work, args=(like.clone(), inbox, outbox))
        # It inherits the mask, since the parent needs its model before it stops at a signal.
        resource_tracker.ensure_running()  # whose first start would clear the mask
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOPS)
        try:
            self._process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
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
        self._process.kill()  # it holds nothing that the parent still wants
        self._process.join()
        self._orders.close()
        self.replies.close()


def _work(like: Model, inbox: Connection, outbox: Connection) -> None:
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)  # the parent reports what goes wrong
    try:
        _Shard(like, inbox, outbox).serve()
    except (EOFError, BrokenPipeError):
        pass  # the parent is gone
    except (StreamtextError, OSError) as error:
        outbox.send(error)


class WorkerPool(contextlib.ExitStack):
    """So many workers with models `like` the parent's, until `with` ends. Tasks must pickle."""

    def __init__(self, count: int, like: Model) -> None:
        super().__init__()
        self._workers: list[_WorkerProcess] = []
        for _ in range(count):
            self._workers.append(_WorkerProcess(like))
            self.callback(self._workers[-1].end)

    def offer(self, number: int, chunk: Callable[[], Batch]) -> bool:
        """Give a chunk to the least busy worker, unless all have their hands full."""
        self.busy(0)
        worker = min(self._workers, key=lambda each: each.tasks)
        if worker.tasks >= _QUEUED:
            return False
        worker.send("chunk", number, chunk)
        return True

    def assign(self, sources: Iterable[Callable[[], AsyncIterable[Batch]]]) -> None:
        """Give each worker a source of its own, whose batches have spans."""
        for worker, source in zip(self._workers, sources, strict=True):
            worker.send("source", 0, source)

    def busy(self, timeout_s: float) -> bool:
        """Whether any task is unfinished, after waiting so long for news of one."""
        by_pipe: dict[Any, _WorkerProcess] = {worker.replies: worker for worker in self._workers}
        while ready := wait(by_pipe, timeout_s):
            for pipe in ready:
                by_pipe[pipe].receive()
            timeout_s = 0
        return any(worker.tasks for worker in self._workers)

    def collect(self, on_rejected: Callable[[Rejected], None]) -> Iterator[ShardResult]:
        """Each worker's share, which includes every chunk that it was given."""
        for worker in self._workers:
            worker.send("give")
        for worker in self._workers:
            while not isinstance(reply := worker.receive(), ShardResult):
                for rejected in reply or ():
                    on_rejected(rejected)
            yield reply
