"""Keeps files private, and makes changes to them durable."""

import os
from pathlib import Path


def private(path: str, flags: int) -> int:
    """An `opener` for `open`. Files with users' text in them are for their owner alone."""
    return os.open(path, flags, 0o600)


def sync(path: Path) -> None:
    """Write a file, or a folder's names, through to the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
