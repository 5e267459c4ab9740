"""Finds the stretches of a text between spaces, eight characters at a time.

Word lengths cannot be predicted, so a loop that branches on each character stalls at every word.
Here each character is narrowed to a byte: 0 for a space, itself for an ASCII letter or digit, and
128 or more for the rest. Integer arithmetic on eight such bytes finds the edges, and the bytes of
a short plain word are its key as they stand.
"""

from array import array

from streamtext.text import characters
from streamtext.text import tokens as keys
from streamtext.text.buffers import zeros
from streamtext.text.tokens import Tokens

_ONE = 1
_LOW_BITS = 0x7F7F7F7F7F7F7F7F
_HIGH_BITS = 0x8080808080808080
_GATHER = 0x0002040810204081  # multiplying moves the eight high bits into the top byte
_DE_BRUIJN = 0x03F79D71B4CB0A89  # multiplying by a single bit leaves a unique top six bits
_ROOMY = 1 << 16


def _hashed(bit: int) -> int:
    return ((bit * _DE_BRUIJN) & keys.MASK) >> 58


class Stretches:
    def __init__(self) -> None:
        self.count = 0
        self.bit_places = zeros("B", 64)
        for place in range(64):
            self.bit_places[_hashed(_ONE << place)] = place
        self.masks = array("Q", [int.from_bytes(b"\xff" * size) for size in range(9)])
        self._reserve(0)

    def _reserve(self, length: int) -> None:
        self.narrow = zeros("B", 64 * (length // 32 + 4))
        self.eights = memoryview(self.narrow).cast("Q")
        self.edges = zeros("i", len(self.narrow))

    def find(self, tokens: Tokens, length: int) -> int:
        """Fill `edges` with each stretch's start and end. Returns how many edges there are."""
        if not length + 128 <= len(self.narrow) <= _ROOMY + 16 * length:
            self._reserve(length)
        codes, narrow, odd = tokens.codes, self.narrow, characters.ODD  # locals let it vectorise
        for i in range((length + 15) & ~15):  # into the padding, for whole machine vectors
            code = codes[i]
            narrow[i] = (code & 127) | ((code & odd) >> 15)
        count = before = 0
        for block in range(length // 64 + 1):
            inside = 0  # a bit for each character that is no space
            for i in range(8):
                eight = self.eights[8 * block + i]
                eight = (((eight & _LOW_BITS) + _LOW_BITS) | eight) & _HIGH_BITS
                inside |= (((eight * _GATHER) & keys.MASK) >> 56) << (8 * i)
            if length - 64 * block < 64:
                inside &= (_ONE << (length - 64 * block)) - 1
            changes = (inside ^ ((inside << 1) | before)) & keys.MASK
            before = inside >> 63
            while changes:
                lowest = changes & (~changes + 1)
                changes &= changes - 1
                self.edges[count] = 64 * block + self.bit_places[_hashed(lowest)]
                count += 1
        self.count = count
        return count

    def take_plain(self, tokens: Tokens, edge: int) -> int:
        """Add the short ASCII words from `edge` on. Returns the edge of the first other stretch."""
        count = tokens.count  # there is room: no token is shorter than a character
        high = _HIGH_BITS
        while edge < self.count:
            start = self.edges[edge]
            size = self.edges[edge + 1] - start
            if size > 8:
                break
            shift = 8 * (start & 7)
            key = self.eights[start >> 3] >> shift
            key = (key | ((self.eights[(start >> 3) + 1] << 1) << (63 - shift))) & self.masks[size]
            if key & high:
                break
            tokens.keys[count] = key
            tokens.starts[count] = start
            tokens.ends[count] = start + size
            count += 1
            edge += 2
        tokens.count = count
        return edge
