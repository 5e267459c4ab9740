"""River's ADWIN as a drift detector."""

from collections.abc import Callable
from functools import partial
from typing import Any

from river.drift import ADWIN

from streamtext.errors import ConfigError


def adwin(delta: str = "") -> Callable[[], Any]:
    """The plugin `adwin`, or `adwin:DELTA`: a smaller delta gives fewer false alarms."""
    try:
        significance = float(delta or 0.002)
    except ValueError:
        significance = 0.0
    if not 0 < significance < 1:
        raise ConfigError(f"ADWIN's delta is {delta!r}; expected a number between 0 and 1")
    # Each value stands for a block of examples, so look after every one.
    return partial(ADWIN, delta=significance, clock=1, min_window_length=2)
