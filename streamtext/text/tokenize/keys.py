"""The 64-bit keys by which tokens and features are found.

A key is one of:
- up to eight ASCII characters, a byte each and the first one lowest;
- SINGLE and one other code point;
- LETTERS and nine to twelve small ASCII letters, five bits each;
- LONG and 29 bits of a hash; the vocabulary keeps the spelling, and its place in the low 32 bits;
- PAIR and two feature ids (made by the vocabulary).
So most tokens are recognised by one integer comparison, and no `str` is made for any.
"""

import os

MASK = 0xFFFFFFFFFFFFFFFF
SINGLE = 0x8000000000000000
LETTERS = 0x9000000000000000
LONG = 0xA000000000000000
PAIR = 0xC000000000000000
SHORT = 8
MOST_LETTERS = 12
STIR = 0x9E3779B97F4A7C15
SEED = int.from_bytes(os.urandom(8))  # text comes from strangers, who must not aim collisions
PADDING = 16  # zeros after the text, so that looking ahead needs no bounds test
PLACE = (1 << 32) - 1  # the bits of a kept LONG key that say where its spelling starts


def stir(value: int) -> int:
    """Spread every bit of `value` over all 64."""
    value = (value * STIR) & MASK
    value = ((value ^ (value >> 32)) * STIR) & MASK
    return value ^ (value >> 29)
