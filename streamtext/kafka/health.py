"""Waits out a cluster's troubles, and says what they are."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import NoReturn

from streamtext.kafka.client import Unavailable

log = logging.getLogger("streamtext")

STALL_S = 30.0
"""How long a consumer may bring nothing of what is there before it is replaced."""


class Health:
    """What keeps a part of the service from working, if anything. Each cause is logged once."""

    def __init__(self, part: str) -> None:
        self.part = part
        self.cause: str | None = None
        self.stalled = False
        """The brokers answer and have more, yet the part has stopped moving."""
        self._logged: dict[str, float] = {}

    def note(self, cause: str) -> None:
        self.cause = f"{self.part} waits: {cause}"
        if time.monotonic() >= self._logged.get(cause, 0):
            self._logged[cause] = time.monotonic() + 60
            log.warning("%s", self.cause)

    def stall(self, topic: str) -> Unavailable:
        self.stalled = True
        return Unavailable(f"nothing has come from {topic} for {STALL_S:.0f} s, though it has more")

    def clear(self) -> None:
        if self.cause is not None:
            log.info("%s goes on", self.part)
        self.cause = None
        self._logged.clear()

    async def retry_forever(self, work: Callable[[], Awaitable[None]]) -> NoReturn:
        """Run `work` again whenever it ends, or finds the cluster unavailable."""
        while True:
            try:
                await work()
            except Unavailable as error:
                self.note(str(error))
                await asyncio.sleep(1)
