"""Notices that a file shares many texts with a learned one, of which only a sample is kept.

The sample is of pairs of neighbouring texts. Unrelated files have some texts in common, such as
"thanks!", but seldom both of a pair.
"""

import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from streamtext.records.messages import Messages
from streamtext.text.documents import text_of

SHARE = 0.25
"""Sharing more than this makes one input a version of another."""

_MOST_PAIRS = 64

Texts = Callable[[Messages], Sequence[Any]]
"""Gives the documents among some records."""


def hashes(documents: Iterable[Any]) -> list[int]:
    return [zlib.crc32(text.encode(errors="replace")) for text in map(text_of, documents)]


def written(numbers: Iterable[int]) -> str:
    return " ".join(map("{:x}".format, numbers))


def read(sample: str) -> tuple[int, ...]:
    return tuple(int(number, 16) for number in sample.split())


class Sampler:
    """Keeps pairs that are spread evenly over the records so far, and the last pair."""

    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self._records = 0
        self._stride = 1
        self._pairs: dict[int, list[int]] = {}  # by the number of a pair's first record
        self._last: list[int] = []

    def add(self, chunk: Messages) -> None:
        first, self._records = self._records, self._records + len(chunk.values)
        while self._records > _MOST_PAIRS * self._stride:
            self._stride *= 2
            self._pairs = {n: pair for n, pair in self._pairs.items() if n % self._stride == 0}
        for at in range(-first % self._stride, len(chunk.values), self._stride):
            self._pairs[first + at] = self._pair(chunk, at)
        self._last = self._pair(chunk, max(0, len(chunk.values) - 2)) or self._last

    def _pair(self, chunk: Messages, at: int) -> list[int]:
        """A text without a neighbour stands twice."""
        found = hashes(self._texts(chunk.part(at, at + 2)))
        return found[:1] + found[-1:]

    def sample(self) -> str:
        return written(each for pair in (*self._pairs.values(), self._last) for each in pair)


def is_version_of(sample: Sequence[int], records: int, found: set[int], count: int) -> bool:
    """Whether `count` texts, whose hashes include `found`, repeat a file of so many `records`."""
    pairs = _pairs(sample)
    expected = len(pairs) * min(1, count / max(records, 1))  # were all of them from that file
    if sum(map(found.issuperset, pairs)) > SHARE * expected:
        return True
    # One edit can break every pair of a short file.
    texts = set(sample)
    return count <= 2 * records and 2 * len(texts & found) >= len(texts) > 0


def telling(sample: Sequence[int], commonness: Callable[[int], int]) -> set[int]:
    """The rarer of a sample's texts, so many that `is_version_of` cannot hold without one."""
    texts = sorted(set(sample), key=commonness)
    return {*texts[: len(texts) // 2 + 1], *(min(pair, key=commonness) for pair in _pairs(sample))}


def _pairs(sample: Sequence[int]) -> set[tuple[int, int]]:
    return {pair for pair in zip(sample[::2], sample[1::2], strict=True) if pair[0] != pair[1]}
