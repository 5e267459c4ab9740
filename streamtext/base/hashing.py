"""Arithmetic for hashes that are the same in every process."""

MASK = 0xFFFFFFFFFFFFFFFF
ODD = 0x9E3779B97F4A7C15


def stir(value: int) -> int:
    """Spread every bit of `value` over all 64."""
    value = (value * ODD) & MASK
    value = ((value ^ (value >> 32)) * ODD) & MASK
    return value ^ (value >> 29)
