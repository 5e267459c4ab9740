"""NumPy arrays in a snapshot."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamtext.base import lazy_list

Array = NDArray[Any]


def packed(array: Array) -> lazy_list.Packed:
    """Of a copy, so the array may go on changing."""
    return lazy_list.Packed(array.flatten().data, array.size)


def unpacked(strings: Any) -> Array:
    array = np.array(lazy_list.unpack("d", strings))
    if not np.isfinite(array).all():
        raise ValueError("a number is not finite")
    return array


def packed_symmetric(matrix: Array) -> lazy_list.Packed:
    return packed(matrix[np.tri(len(matrix), dtype=bool)])


def unpacked_symmetric(strings: Any, size: int) -> Array:
    matrix, lower = np.zeros((size, size)), np.tri(size, dtype=bool)
    matrix[lower] = matrix.T[lower] = unpacked(strings).reshape(size * (size + 1) // 2)
    return matrix


def amounts(numbers: Any, size: int) -> Array:
    """So many numbers, none of them negative."""
    array = np.array(numbers, np.float64).reshape(size)
    if not (np.isfinite(array) & (array >= 0)).all():
        raise ValueError("a number is negative or not finite")
    return array
