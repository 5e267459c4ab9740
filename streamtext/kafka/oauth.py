"""Tokens for SASL OAUTHBEARER: from a function, or by OAuth 2.0's client credentials grant."""

import asyncio
import base64
import http.client
import inspect
import json
import ssl
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from typing import Any, Protocol
from urllib.parse import quote_plus, urlencode

from streamtext.errors import ConfigError, SourceError

_TIMEOUT_S = 10.0
_USED_SHARE = 0.8  # of a token's life; the rest allows for the login's delay and for clocks
_UNSTATED_LIFE_S = 60.0
_REFUSALS = (400, 401, 403, 404, 405)


class Login(Protocol):
    """The settings of a `Cluster` that getting a token needs."""

    @property
    def oauth_token_function(self) -> Callable[[], Any] | None: ...
    @property
    def oauth_token_url(self) -> str | None: ...
    @property
    def oauth_scope(self) -> str | None: ...
    @property
    def sasl_username(self) -> str | None: ...
    @property
    def sasl_password(self) -> str | None: ...
    def tls_context(self, trust_system: bool) -> ssl.SSLContext: ...


class Tokens:
    """`get` raises `ConfigError` if a token is refused, and `SourceError` if it may yet come."""

    def __init__(self, cluster: Login) -> None:
        self._cluster = cluster
        self._token = ""
        self._use_until = 0.0
        self._fetching = threading.Lock()

    async def get(self) -> str:
        if (function := self._cluster.oauth_token_function) is None:
            return await asyncio.to_thread(self._granted)
        try:
            token = await asyncio.to_thread(function)
            if inspect.isawaitable(token):
                token = await token
        except Exception as error:  # its message may hold a secret
            raise SourceError(f"the token function raised {type(error).__name__}") from error
        if isinstance(token, tuple) and token:  # with its expiry, as Amazon's signer gives it
            token = token[0]
        if not isinstance(token, str) or not token:
            raise ConfigError("the token function must return a string, or a tuple that begins so")
        return token

    def forget(self) -> None:
        self._use_until = 0.0

    def _granted(self) -> str:
        with self._fetching:
            if (now := time.time()) >= self._use_until:
                self._token, life_s = self._fetch()
                self._use_until = now + _USED_SHARE * life_s
            return self._token

    def _fetch(self) -> tuple[str, float]:
        cluster, url = self._cluster, str(self._cluster.oauth_token_url)
        form = {"grant_type": "client_credentials", "scope": cluster.oauth_scope}
        request = urllib.request.Request(
            url, urlencode({k: v for k, v in form.items() if v}).encode()
        )
        login = (
            f"{quote_plus(cluster.sasl_username or '')}:{quote_plus(cluster.sasl_password or '')}"
        )
        # A redirect must not carry the secret to another host.
        request.add_unredirected_header(
            "Authorization", f"Basic {base64.b64encode(login.encode()).decode()}"
        )
        try:
            context = cluster.tls_context(trust_system=True)
            with urllib.request.urlopen(request, timeout=_TIMEOUT_S, context=context) as response:
                grant = json.load(response)
            return str(grant["access_token"]), float(grant.get("expires_in") or _UNSTATED_LIFE_S)
        except urllib.error.HTTPError as error:
            error.close()
            if error.code in _REFUSALS:
                raise ConfigError(
                    f"{url} refuses a token (HTTP {error.code}); check that address, and the "
                    "client's id, secret and scope"
                ) from None
            raise SourceError(f"cannot get a token from {url}: HTTP {error.code}") from None
        except (OSError, http.client.HTTPException) as error:
            raise SourceError(f"cannot get a token from {url}: {error}") from None
        except (KeyError, TypeError, ValueError):
            raise SourceError(f"the answer of {url} has no access token") from None
