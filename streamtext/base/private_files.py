"""Files with users' text in them are for their owner alone."""

import os


def private(path: str, flags: int) -> int:
    """An `opener` for `open`."""
    return os.open(path, flags, 0o600)
