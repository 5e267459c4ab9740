"""The tokens of one text, as spans of a character array and a 64-bit key each.

A key is one of:
- up to eight ASCII characters, a byte each and the first one lowest;
- SINGLE and one other code point;
- LETTERS and nine to twelve small ASCII letters, five bits each;
- LONG and 29 bits of a hash; the vocabulary keeps the spelling, and its place in the low 32 bits;
- PAIR and two feature ids (made by the vocabulary).
So most tokens are recognised by one integer comparison, and no `str` is made for any.
"""

import os

from streamtext.text import characters
from streamtext.text.buffers import resized, zeros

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
_ROOMY = 1 << 16


def stir(value: int) -> int:
    """Spread every bit of `value` over all 64."""
    value = (value * STIR) & MASK
    value = ((value ^ (value >> 32)) * STIR) & MASK
    return value ^ (value >> 29)


class Tokens:
    """Reused from text to text. `codes` holds the text, then the spelling of derived tokens."""

    def __init__(self) -> None:
        self.used = self.count = self.code_capacity = self.capacity = 0
        self.codes = zeros("I", 0)
        self.keys = zeros("Q", 0)
        self.starts = zeros("i", 0)
        self.ends = zeros("i", 0)

    def clear(self, length: int) -> None:
        """Forget the last text, and make room for one of `length` characters."""
        self.used = self.count = 0
        if self.code_capacity > _ROOMY + 16 * length:
            self.code_capacity = self.capacity = 0  # give back what one huge text took
        if length + PADDING > self.code_capacity or length >= self.capacity:
            self.reserve_codes(length + PADDING)
            self.reserve(length + 1)

    def reserve_codes(self, more: int) -> None:
        if self.used + more > self.code_capacity:
            self.codes = resized(self.codes, 2 * (self.used + more), self.used)
            self.code_capacity = 2 * (self.used + more)

    def reserve(self, more: int) -> None:
        if self.count + more > self.capacity:
            self.keys = resized(self.keys, 2 * (self.count + more), self.count)
            self.starts = resized(self.starts, 2 * (self.count + more), self.count)
            self.ends = resized(self.ends, 2 * (self.count + more), self.count)
            self.capacity = 2 * (self.count + more)

    def key_of(self, start: int, end: int) -> int:
        if end - start <= SHORT:
            key = seen = 0
            for i in range(end - 1, start - 1, -1):
                key = (key << 8) | (self.codes[i] & 127)
                seen |= self.codes[i]
            if not seen & characters.WIDE:
                return key
            if end - start == 1:
                return SINGLE | (seen & characters.CODE)
        elif end - start <= MOST_LETTERS:
            key = 0
            for i in range(end - 1, start - 1, -1):
                if not ord("a") <= self.codes[i] & characters.CODE <= ord("z"):
                    break
                key = (key << 5) | (self.codes[i] & 31)
            else:
                return LETTERS | key
        return LONG | (self.hash_of(start, end, SEED) >> 35 << 32)

    def hash_of(self, start: int, end: int, seed: int) -> int:
        value = seed
        for i in range(start, end):
            value = ((value ^ (self.codes[i] & characters.CODE)) * STIR) & MASK
            value ^= value >> 32
        return value

    def add(self, start: int, end: int) -> int:
        """Add the token that `codes[start:end]` spells. Returns its index, as all adders do."""
        return self.add_keyed(self.key_of(start, end), start, end)

    def add_keyed(self, key: int, start: int, end: int) -> int:
        if self.count == self.capacity:
            self.reserve(1)
        self.keys[self.count] = key
        self.starts[self.count] = start
        self.ends[self.count] = end
        self.count += 1
        return self.count - 1

    def add_marked(self, before: int, start: int, end: int, after: int) -> int:
        """Add a span with an ASCII character before it, after it or both; 0 stands for none."""
        if self.used + end - start + 2 > self.code_capacity:
            self.reserve_codes(end - start + 2)
        first = at = self.used
        self.codes[at] = before
        at += before != 0
        for i in range(start, end):
            self.codes[at] = self.codes[i]
            at += 1
        self.codes[at] = after
        self.used = at + (after != 0)
        return self.add(first, self.used)

    def add_text(self, token: str, split: bool = False) -> int:
        """Add a token as it is spelled; with `split`, one for each part between spaces."""
        self.reserve_codes(len(token))
        start = at = self.used
        for character in token:
            point = ord(character)
            if point == 32 and split:
                self.add(start, at)
                start = at
                continue
            if point == 32:
                point = 0x2423  # a space in a feature's name joins an n-gram
            elif point == 0 or 0xD800 <= point <= 0xDFFF:
                point = 0xFFFD
            self.codes[at] = point | characters.ALNUM
            at += 1
        self.used = at
        return self.add(start, at)

    def text(self, index: int) -> str:
        letters = []
        for i in range(self.starts[index], self.ends[index]):
            letters.append(chr(self.codes[i] & characters.CODE))
        return "".join(letters)

    def texts(self, count: int) -> list[str]:
        return [self.text(index) for index in range(count)]

    def move(self, source: int, target: int) -> int:
        self.keys[target] = self.keys[source]
        self.starts[target] = self.starts[source]
        self.ends[target] = self.ends[source]
        return target

    def fingerprint(self, count: int) -> int:
        """A hash of the first `count` tokens in their order that is the same in every process."""
        total, spelled, odd = 0, LETTERS, STIR
        for i in range(count):
            key = self.keys[i]
            if key >= spelled:
                key = self.hash_of(self.starts[i], self.ends[i], 0)
            key = (key * odd) & MASK
            total = 9 * total + (key ^ (key >> 32)) & MASK
        return total
