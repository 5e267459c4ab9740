"""Where the server listens, and whom it lets in."""

import ipaddress
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from streamtext.errors import ConfigError

MAX_BODY_BYTES = 4 << 20

_ADDRESS = re.compile(r"(?:\[([0-9A-Fa-f:.]+)\]|([^\s:/\[\]]+)):([0-9]{1,5})")
_TOKEN = re.compile(r"[!-~]+")


@dataclass(frozen=True)
class WebSettings:
    """address: HOST:PORT, where port 0 picks a free one.
    token: what callers must send as `Authorization: Bearer TOKEN`.
    hosts: names by which a proxy on this machine reaches a service that has no token.
    """

    address: str
    token: str | None = field(default=None, repr=False)
    max_body_bytes: int = MAX_BODY_BYTES
    hosts: Sequence[str] = ()

    def __post_init__(self) -> None:
        host, _ = self.endpoint
        if self.token is not None:
            object.__setattr__(self, "token", self.token.strip())  # files end in a line break
            if not _TOKEN.fullmatch(self.token):
                raise ConfigError("the token must be printable ASCII without spaces, and not empty")
        elif not is_loopback(host):
            raise ConfigError(
                f"other machines can reach {self.address}, so it needs a token: set "
                "STREAMTEXT_TOKEN or --token, or listen on 127.0.0.1"
            )
        if self.max_body_bytes < 1:
            raise ConfigError(f"max_body_bytes is {self.max_body_bytes}; expected 1 or more")

    @property
    def endpoint(self) -> tuple[str, int]:
        found = _ADDRESS.fullmatch(self.address.strip())
        if not found or int(found[3]) > 65535:
            raise ConfigError(
                f"the HTTP address is {self.address!r}; expected HOST:PORT, such as 127.0.0.1:8080"
            )
        return found[1] or found[2], int(found[3])


def is_loopback(host: str) -> bool:
    """No name but localhost counts, since its owner can point any other at 127.0.0.1."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
