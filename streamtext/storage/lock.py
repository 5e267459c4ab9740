"""The lock that gives a snapshot one writer. The system frees it when its process dies."""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path

from streamtext.errors import SnapshotError


@contextlib.contextmanager
def held(lock_path: Path, snapshot: Path) -> Iterator[None]:
    while True:
        with open(os.open(lock_path, os.O_RDWR | os.O_CREAT, 0o600), "rb") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                # The last holder removes the file, perhaps after we opened it.
                if not os.path.samestat(os.fstat(lock.fileno()), os.stat(lock_path)):
                    continue
            except FileNotFoundError:
                continue
            except BlockingIOError:
                raise SnapshotError(
                    f"{snapshot} is in use by another writer, such as a running engine or service; "
                    "stop it, give each its own path, or only follow it with a ReadOnlyEngine"
                ) from None
            try:
                yield
            finally:
                with contextlib.suppress(OSError):
                    lock_path.unlink()
            return
