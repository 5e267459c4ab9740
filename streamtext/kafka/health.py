"""Waits out a cluster's troubles, and says what they are."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import NoReturn

from streamtext.kafka.client import Unavailable

log = logging.getLogger("streamtext")

STALL_S = 30.0
"""How long a consumer may bring nothing of what is there before it is replaced."""
SLOW_S = 5.0
"""How long the brokers may take over a step before that is a trouble."""
PATIENCE_S = 30.0
"""How long before the step is given up. A cluster takes 9 to 15 s to replace a broker."""


class Health:
    """What keeps a part of the service from working, if anything. Each cause is logged once."""

    def __init__(self, part: str) -> None:
        self.part = part
        self.stalled = False
        """The brokers answer and have more, yet the part has stopped moving."""
        self._failure: str | None = None
        self._slow: list[str] = []
        self._logged: dict[str, float] = {}

    @property
    def cause(self) -> str | None:
        cause = self._slow[0] if self._slow else self._failure
        return cause and f"{self.part} waits: {cause}"

    def note(self, cause: str) -> None:
        """A failure, which stands until `clear`."""
        self._failure = cause
        self._log(cause)

    def _log(self, cause: str) -> None:
        if time.monotonic() >= self._logged.get(cause, 0):
            self._logged[cause] = time.monotonic() + 60
            log.warning("%s waits: %s", self.part, cause)

    def stall(self, topic: str) -> Unavailable:
        self.stalled = True
        return Unavailable(f"nothing has come from {topic} for {STALL_S:.0f} s, though it has more")

    def clear(self) -> None:
        self._failure = None
        if self._logged and not self._slow:
            log.info("%s goes on", self.part)
            self._logged.clear()

    @asynccontextmanager
    async def watching(self, cause: str, usual_s: float = 0.0) -> AsyncIterator[None]:
        """A step that is a trouble while it is slow, and raises `Unavailable` if it never ends."""
        slow = False

        def is_slow() -> None:
            nonlocal slow
            slow = True
            self._slow.append(cause)
            self._log(cause)

        timer = asyncio.get_running_loop().call_later(usual_s + SLOW_S, is_slow)
        try:
            async with asyncio.timeout(usual_s + PATIENCE_S):
                yield
        except BaseException as error:
            if slow:  # it stands while the connection is made anew
                self._failure = cause
            if isinstance(error, TimeoutError):
                raise Unavailable(cause) from None
            raise
        finally:
            timer.cancel()
            if slow:
                self._slow.remove(cause)

    async def retry_forever(self, work: Callable[[], Awaitable[None]]) -> NoReturn:
        """Run `work` again whenever it ends, or finds the cluster unavailable."""
        while True:
            try:
                await work()
            except Unavailable as error:
                self.note(str(error))
                await asyncio.sleep(1)
