"""Reads request bodies, within limits on their size, their time and the memory of them all."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from aiohttp import StreamReader, hdrs, web
from aiohttp.http import HttpProcessingError

from streamtext.web.guards import JSON, Refusal

MOST_MESSAGES = 10_000
"""The longest list in a body."""

_BODY_TIMEOUT_S = 30
_FULL_BODIES = 8  # how many of the largest bodies may be in progress at once
_LEAST_ROOM = 32 << 20
_PER_REQUEST = 16 << 10  # what any waiting request holds, so that their number is bounded too
_CONTENT_TYPE, _CONTENT_ENCODING = hdrs.CONTENT_TYPE, hdrs.CONTENT_ENCODING


class BodyBudget:
    """Counts the bytes that waiting requests hold, and refuses more when it is full."""

    def __init__(self, max_body_bytes: int) -> None:
        self.max_body_bytes = max_body_bytes
        self.free = max(_FULL_BODIES * max_body_bytes, _LEAST_ROOM)

    @contextmanager
    def holding(self, size: int) -> Iterator[None]:
        self._take(size + _PER_REQUEST)
        try:
            yield
        finally:
            self.free += size + _PER_REQUEST

    def arrived(self, request: web.Request) -> bytes | None:
        """The JSON body if all of it is here, as a small one usually is; else call `wait`."""
        headers = request.headers
        if headers.get(_CONTENT_TYPE) != JSON and request.content_type != JSON:
            raise Refusal(415, f"send the body with Content-Type: {JSON}")
        if _CONTENT_ENCODING in headers and headers[_CONTENT_ENCODING].lower() != "identity":
            raise Refusal(415, "send the body without a Content-Encoding")
        content = request.content
        if not content.is_eof():
            return None
        body = content.read_nowait()
        if len(body) > self.max_body_bytes:
            raise self._too_large()
        return body

    async def wait(self, request: web.Request) -> bytes:
        size = request.content_length
        if size is not None and size > self.max_body_bytes:
            raise self._too_large()
        content, body = request.content, bytearray()
        self._take(_PER_REQUEST)
        # Many clients send even a small body apart, and `asyncio.timeout` is too slow for that.
        timer = asyncio.get_running_loop().call_later(_BODY_TIMEOUT_S, _give_up, content)
        try:
            # Only what has come is counted, so that promising a large body takes no room.
            while not content.at_eof():
                chunk = await content.readany()
                self._take(len(chunk))
                body += chunk
                if len(body) > self.max_body_bytes:
                    raise self._too_large()
        except TimeoutError:
            raise Refusal(408, f"the body took more than {_BODY_TIMEOUT_S} s") from None
        except (ConnectionError, web.RequestPayloadError, HttpProcessingError):
            raise Refusal(400, "the body was cut short") from None
        finally:
            timer.cancel()
            self.free += _PER_REQUEST + len(body)
        return bytes(body)

    def _take(self, size: int) -> None:
        if size > self.free:
            raise Refusal(429, "too many requests are in progress; try again shortly")
        self.free -= size

    def _too_large(self) -> Refusal:
        return Refusal(
            413, f"the body has more than {self.max_body_bytes:,} bytes; send smaller lists"
        )


def _give_up(content: StreamReader) -> None:
    content.set_exception(TimeoutError())
