"""Holds signal handlers back while a model changes, so that Ctrl-C cannot leave half a change.

Python runs a handler between any two of its instructions, on the main thread. Compiled code has no
such instructions, so it needs this only where it calls interpreted code.
"""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

_SIGNALS = [
    getattr(signal, f"SIG{name}")
    for name in ("INT", "TERM", "HUP", "QUIT", "ALRM", "VTALRM", "PROF", "USR1", "USR2")
]
_pending: list[Callable[[], object]] = []
_holding = False


@contextmanager
def deferred() -> Iterator[None]:
    """Signals that arrive in the block are handled after it. Blocks may nest."""
    global _holding
    if _holding or threading.current_thread() is not threading.main_thread():
        yield
        return
    handlers = {n: handler for n in _SIGNALS if callable(handler := signal.getsignal(n))}
    try:
        for number, handler in handlers.items():
            signal.signal(number, partial(_receive, handler))
        _holding = True
        yield
    finally:
        _holding = False
        for number, handler in handlers.items():
            signal.signal(number, handler)
        handle_pending()


def _receive(handler: Callable[..., object], *arguments: Any) -> None:
    if _holding:
        _pending.append(partial(handler, *arguments))
    else:
        handler(*arguments)


def handle_pending() -> None:
    """Run the handlers that are due. Long work calls this wherever its model is whole."""
    if _pending and threading.current_thread() is threading.main_thread():
        try:
            handler = _pending.pop(0)
        except IndexError:  # a signal came just now, and its handler has run them all
            return
        try:
            handler()
        finally:
            handle_pending()
