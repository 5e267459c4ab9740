"""Signals and the checkpoint timer, which act only between batches or while waiting for one."""

import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Stopped(BaseException):
    """A signal asked the run to end."""

    def __init__(self, number: int) -> None:
        super().__init__(signal.Signals(number).name)
        self.status = 128 + number


class SignalGuard:
    """Calls `checkpoint` every so often, and raises `Stopped` after a signal."""

    def __init__(self, checkpoint: Callable[[], None], every_s: float) -> None:
        self._checkpoint = checkpoint
        self._every_s = every_s
        self._stop = 0
        self._due = False
        self._waiting = False

    @contextmanager
    def listening(self) -> Iterator[None]:
        # A signal that the parent chose to ignore, as nohup does, stays ignored.
        numbers = [number for number in STOPS if signal.getsignal(number) != signal.SIG_IGN]
        before = {n: signal.signal(n, self._on_signal) for n in (*numbers, signal.SIGALRM)}
        timer = signal.setitimer(signal.ITIMER_REAL, self._every_s)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, *timer)
            for number, handler in before.items():
                signal.signal(number, handler)

    def act(self) -> None:
        """Do what is due. Call it only where the model agrees with its positions."""
        if self._due and not self._stop:
            self._due = False
            self._checkpoint()
            signal.setitimer(signal.ITIMER_REAL, self._every_s)
        if self._stop:
            raise Stopped(self._stop)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """For work that leaves the model alone and may take long, such as reading a pipe."""
        self._wait()
        try:
            yield
        finally:
            self._waiting = False

    def over(self, items: Iterable[T]) -> Iterator[T]:
        """The items, each fetched while `waiting`."""
        iterator = iter(items)
        while True:
            with self.waiting():
                try:
                    item = next(iterator)
                except StopIteration:
                    return
            yield item

    def _wait(self) -> None:
        self._waiting = True
        while self._stop or self._due:
            self._waiting = False  # so that a second signal cannot break into a save
            self.act()
            self._waiting = True

    def _on_signal(self, number: int, _: object) -> None:
        if number == signal.SIGALRM:
            self._due = True
        else:
            self._stop = number
        if self._waiting:
            self._wait()
