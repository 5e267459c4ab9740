"""The lock that makes a model safe in any thread, in a signal handler, and after a fork."""

import itertools
import os
import threading
from contextlib import ExitStack
from typing import Any
from weakref import WeakValueDictionary

from streamtext.base import interrupts

_locks: WeakValueDictionary[int, Any] = WeakValueDictionary()
_numbers = itertools.count()
_held_for_fork = threading.local()


class _SignalDeferringLock:
    """A re-entrant lock whose holder is not interrupted by signal handlers."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._entered: list[ExitStack] = []

    def acquire(self) -> None:
        with ExitStack() as stack:
            stack.enter_context(interrupts.deferred())
            stack.enter_context(self._lock)
            self._entered.append(stack.pop_all())

    def release(self, *_: object) -> None:
        self._entered.pop().close()

    __enter__, __exit__ = acquire, release


def new_lock(compiled: bool) -> Any:
    """A re-entrant lock, which `fork` waits for so that the child gets a whole model."""
    lock = threading.RLock() if compiled else _SignalDeferringLock()
    _locks[next(_numbers)] = lock
    return lock


def _before_fork() -> None:
    _held_for_fork.stack = stack = ExitStack()
    # Oldest first, which is the order in which a model takes its own and its challenger's.
    for reference in _locks.valuerefs():
        if (lock := reference()) is not None:
            stack.enter_context(lock)


def _after_fork() -> None:
    _held_for_fork.stack.close()


os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
