"""Who may call: the holder of the token, or without one, programs and pages of this machine.

Any site open in the user's browser can send requests to 127.0.0.1. It cannot forge `Origin` or
`Host`, and it cannot send `application/json` without a preflight, which is never granted.
"""

import hmac
import re

from aiohttp import hdrs, web

from streamtext.records import decoding
from streamtext.web.settings import WebSettings, is_loopback

JSON = "application/json"

_HOST = re.compile(r"(?:\[([0-9A-Fa-f:.]+)\]|([^:]+))(?::[0-9]+)?")
_REMEMBERED = 64
_HOST_HEADER, _ORIGIN, _AUTHORIZATION = hdrs.HOST, hdrs.ORIGIN, hdrs.AUTHORIZATION


class Refusal(Exception):
    """Ends a request with a status and {"error": message}."""

    def __init__(self, status: int, message: str, **more: object) -> None:
        super().__init__(message)
        self.status = status
        self.fields = {"error": message, **more}

    def response(self) -> web.Response:
        response = web.Response(
            status=self.status, body=decoding.encode(self.fields), content_type=JSON
        )
        if self.status == 401:
            response.headers[hdrs.WWW_AUTHENTICATE] = "Bearer"
        elif self.status in (429, 503):
            response.headers[hdrs.RETRY_AFTER] = "1"
        return response


class Guard:
    """Checks each request's token, or its host and origin."""

    def __init__(self, settings: WebSettings) -> None:
        self._token = settings.token
        self._names = {_name_in(host) for host in settings.hosts} - {""}
        self._admitted: set[str] = set()  # Host headers, so that each is parsed once

    def check(self, request: web.Request) -> None:
        """Raise a `Refusal` unless the caller may read and teach the model."""
        headers = request.headers
        if self._token is not None:
            # A browser never adds this header by itself, so no other site can borrow it.
            scheme, _, given = headers.get(_AUTHORIZATION, "").partition(" ")
            given = given.strip()
            if not (
                scheme.lower() == "bearer"
                and given.isascii()
                and hmac.compare_digest(given, self._token)
            ):
                raise Refusal(401, "send the service's token as Authorization: Bearer TOKEN")
            return
        host = headers.get(_HOST_HEADER, "localhost")  # browsers always send one
        if host not in self._admitted:
            self._admit(host)
        if _ORIGIN in headers:
            site = headers[_ORIGIN].partition("://")[2]
            if site.lower() != host.lower() and _name_in(site) not in self._names:
                raise Refusal(403, "pages of other sites may not call this service")

    def _admit(self, host: str) -> None:
        name = _name_in(host)
        if not (is_loopback(name) or name in self._names):
            raise Refusal(
                403,
                "without a token, this service answers only as localhost or a loopback address; "
                "for a proxy's name, start it with --allow-host",
            )
        if len(self._admitted) < _REMEMBERED:
            self._admitted.add(host)


def _name_in(host: str) -> str:
    found = _HOST.fullmatch(host)
    return (found[1] or found[2]).lower() if found else ""
