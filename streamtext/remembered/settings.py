"""How long, and in how much room, a service remembers the texts that it answers."""

import re
from dataclasses import dataclass

from streamtext.errors import ConfigError
from streamtext.models.settings import require_number

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


@dataclass(frozen=True)
class Remember:
    """`max_bytes` is on disk. With Kafka, labels come on `label_topic`, or else TRAIN.labels."""

    window_s: float
    max_bytes: int = 2_000_000_000
    label_topic: str | None = None

    def __post_init__(self) -> None:
        require_number("the time to remember, in seconds,", self.window_s, 1, 10**9)
        require_number("the bytes to remember", self.max_bytes, 1_000_000, 1 << 50, whole=True)


def seconds_in(duration: str) -> float:
    """Of a duration such as 90m, 72h or 7d."""
    found = re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) ?([smhd])", duration.strip().lower())
    if not found:
        raise ConfigError(f"{duration!r} is no duration; expected one such as 90m, 72h or 7d")
    return float(found[1]) * _SECONDS[found[2]]
