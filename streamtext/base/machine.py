"""What the processor can do and Python cannot say. This file gives each primitive's meaning.

It is not compiled: compiled modules inline the functions of the same names in machine.pxd.
"""

from streamtext.base.buffers import Buffer


def prefetch(buffer: Buffer, index: int) -> None:
    """Start to bring an item into the processor's cache, without waiting for it."""
