"""The HTTP API, the metrics and the live page. Only `serving` needs the `web` extra."""

from contextlib import AbstractAsyncContextManager

from streamtext.errors import needs_extra
from streamtext.web.backend import Backend, Direct
from streamtext.web.settings import WebSettings

__all__ = ["Backend", "Direct", "WebSettings", "serving"]


def serving(backend: Backend, settings: WebSettings) -> AbstractAsyncContextManager[str]:
    """Listen until the block ends, and give the URL. The backend's engine must be open."""
    with needs_extra("web"):
        from streamtext.web.server import Server

    return Server(backend, settings).listening()
