"""Snapshots whose name ends in .gz. They are known again by their first bytes."""

import zlib
from collections.abc import Iterable
from pathlib import Path

from streamtext.errors import DamagedSnapshot

_MAGIC = b"\x1f\x8b"
_LEVEL = 3


def packed(pieces: Iterable[bytes], path: Path) -> Iterable[bytes]:
    """The next part of the file at `path`. Gzip's members may simply follow each other."""
    if path.suffix != ".gz":
        return pieces
    import gzip

    return [gzip.compress(b"".join(pieces), _LEVEL, mtime=0)]


def is_packed(start: bytes) -> bool:
    return start.startswith(_MAGIC)


def unpacked(data: bytes, name: str) -> bytes:
    if not is_packed(data):
        return data
    import gzip
    import io

    try:
        return gzip.GzipFile(fileobj=io.BytesIO(data)).read()
    except (OSError, EOFError, zlib.error) as error:
        raise DamagedSnapshot(f"{name} is damaged or cut short: {error}") from None
