"""What places a message that has no key of its own."""

import zlib


def text_key(text: str) -> bytes:
    """Equal texts share a partition, so that a correction is read after its example."""
    return b"%08x" % zlib.crc32(text.encode(errors="replace"))
