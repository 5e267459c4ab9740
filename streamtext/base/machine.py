"""What the processor can do and Python cannot say. This file gives each primitive's meaning.

It is not compiled: compiled modules inline the functions of the same names in machine.pxd.
"""

from functools import cache
from typing import Any, TypeAlias

from streamtext.base.buffers import Buffer

Block: TypeAlias = int
"""Sixteen bytes in one register, the first one lowest. `&` and `|` work on them."""

_HIGH_BIT_AS_DIGIT = b"0" * 128 + b"1" * 128


def prefetch_int(buffer: Buffer, index: int) -> None:
    """Start to bring a 32-bit item into the processor's cache. Any index is harmless."""


def prefetch_double(buffer: Buffer, index: int) -> None:
    """The same for a double."""


def prefetch_item(items: list[Any], index: int, offset: int) -> None:
    """The same for the byte at `offset` in an object of a list, if the list is that long."""


def trailing_zeros(bits: int) -> int:
    """The place of the lowest bit that is set. One must be."""
    return (bits & -bits).bit_length() - 1


def folded_product(first: int, second: int) -> int:
    """The two halves of a 128-bit product, joined by exclusive or."""
    high, low = divmod(first * second, 1 << 64)
    return high ^ low


def equal_among_eight(buffer: Buffer, at: int, value: int) -> int:
    """A bit for each of eight 32-bit items, set where it is `value`."""
    items = buffer[at : at + 8].tolist()
    return sum(1 << i for i in range(8) if items[i] == value) if value in items else 0


def load_eight(buffer: Buffer, at: int) -> int:
    """Eight bytes, the first one lowest."""
    return int.from_bytes(buffer[at : at + 8], "little")


def store_eight(buffer: Buffer, at: int, value: int) -> None:
    buffer[at : at + 8] = value.to_bytes(8, "little")


def load_block(buffer: Buffer, at: int) -> Block:
    return int.from_bytes(buffer[at : at + 16], "little")


def store_block(buffer: Buffer, at: int, block: Block) -> None:
    buffer[at : at + 16] = block.to_bytes(16, "little")


def copy(target: Buffer, at: int, source: Buffer, start: int, size: int) -> None:
    """Copy bytes. Compiled, it takes whole blocks, and may write up to sixteen bytes too many."""
    target[at : at + size] = source[start : start + size]


def repeated(byte: int) -> Block:
    return byte * 0x01010101010101010101010101010101


def between(block: Block, low: int, high: int) -> Block:
    """255 for each byte from `low` to `high`, and 0 for the others."""
    return int.from_bytes(block.to_bytes(16).translate(_between_table(low, high)))


def equal(first: Block, second: Block) -> Block:
    """255 where the bytes are the same, and 0 elsewhere."""
    return between(first ^ second, 0, 0)


def high_bits(block: Block) -> int:
    """The highest bit of each byte, as a 16-bit number."""
    return int(block.to_bytes(16).translate(_HIGH_BIT_AS_DIGIT), 2)


def code_point(text: str, index: int) -> int:
    return ord(text[index])


def store_characters(buffer: Buffer, at: int, text: str) -> None:
    """A byte for each character: its code point, but at most 255."""
    buffer[at : at + len(text)] = bytes(min(ord(character), 255) for character in text)


def decoded(buffer: Buffer, start: int, end: int) -> str:
    """The text that a span of UTF-8 spells."""
    return str(buffer[start:end], "utf-8")


@cache
def _between_table(low: int, high: int) -> bytes:
    return bytes(255 * (low <= byte <= high) for byte in range(256))
