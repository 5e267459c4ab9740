"""Counts bad records, logs a few, and hands all of them to the user's callback or queue."""

import asyncio
import inspect
import logging
import time
from collections import Counter
from collections.abc import Callable

from streamtext.engine.tasks import being_cancelled
from streamtext.errors import ConfigError
from streamtext.stream.batch import Rejected

log = logging.getLogger("streamtext")

Handler = Callable[[Rejected], object] | asyncio.Queue[Rejected]
_LOGGED_A_MINUTE = 10


class Rejections:
    """Where an engine's bad records go."""

    def __init__(self, handler: Handler | None) -> None:
        if not (handler is None or callable(handler) or isinstance(handler, asyncio.Queue)):
            raise ConfigError("on_error must be a function or an asyncio.Queue")
        self.handler = handler
        self.by_reason: Counter[str] = Counter()
        self._minute = 0.0
        self._logged = 0

    async def report(self, rejected: Rejected) -> None:
        """Never raises, and never waits for a full queue: a bad record must not stop a stream."""
        self.by_reason[rejected.reason] += 1
        self._log("set aside %s: %s", rejected.origin or "a record", rejected.message)
        try:
            if isinstance(self.handler, asyncio.Queue):
                self.handler.put_nowait(rejected)
            elif self.handler is not None and inspect.isawaitable(result := self.handler(rejected)):
                await result
        except (Exception, asyncio.CancelledError) as error:
            if isinstance(error, asyncio.CancelledError) and being_cancelled():
                raise
            self._log("on_error did not take a bad record: %r", error)

    def _log(self, message: str, *arguments: object) -> None:
        if time.monotonic() - self._minute >= 60:
            self._minute, self._logged = time.monotonic(), 0
        self._logged += 1
        if self._logged <= _LOGGED_A_MINUTE:
            log.warning(message, *arguments)
        elif self._logged == _LOGGED_A_MINUTE + 1:
            log.warning("more bad records follow; this minute's are counted but not logged")
