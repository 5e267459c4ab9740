"""Finds the stretches of a text between spaces, eight characters at a time.

Word lengths cannot be predicted, so a loop that branches on each character stalls at every word.
Here each character is narrowed to a byte: 0 for a space, itself for an ASCII letter or digit, and
128 or more for the rest. Integer arithmetic on eight such bytes finds the edges, and the bytes of
a short plain word are its key as they stand.
"""

from array import array

from streamtext.base.buffers import Buffer, zeros
from streamtext.text.tokenize import characters, keys
from streamtext.text.tokenize.tokens import Tokens

_ONES = 0x0101010101010101
_LOW_BITS = 0x7F7F7F7F7F7F7F7F
_HIGH_BITS = 0x8080808080808080
_LOWER_BITS = 0x6060606060606060  # of the plain bytes, only small letters have both
_GATHER = 0x0002040810204081  # multiplying moves the eight high bits into the top byte
_ROOMY = 1 << 16

_BITS_SET = [[bit for bit in range(8) if byte >> bit & 1] for byte in range(256)]
_PLACES = array("h", [place for bits in _BITS_SET for place in (bits + [0] * 8)[:8]])
_COUNTS = array("h", map(len, _BITS_SET))
_MASKS = array("Q", [int.from_bytes(b"\xff" * size) for size in range(9)])


def _narrow(codes: Buffer, narrow: Buffer, length: int) -> None:
    odd = characters.ODD
    for i in range((length + 16) & ~15):  # into the padding, for whole machine vectors
        narrow[i] = ((codes[i] & 127) << 15 | codes[i] & odd) >> 15


def _eight(eights: Buffer, at: int) -> int:
    """The eight bytes from `at` on."""
    shift = (8 * at) & 63
    later = (eights[(at >> 3) + 1] << 1) << (63 - shift)
    return (eights[at >> 3] >> shift) | later  # type: ignore[no-any-return]


class WordSplitter:
    """The edges of a text's words, and the keys of the plain ones."""

    def __init__(self) -> None:
        self.count = 0
        self._reserve(0)

    def _reserve(self, length: int) -> None:
        self.narrow = zeros("B", 64 * (length // 32 + 4))
        self.eights = memoryview(self.narrow).cast("Q")
        self.edges = zeros("i", len(self.narrow))

    def find(self, tokens: Tokens, length: int) -> int:
        """Fill `edges` with each stretch's start and end. Returns how many edges there are."""
        if not length + 128 <= len(self.narrow) <= _ROOMY + 16 * length:
            self._reserve(length)
        _narrow(tokens.codes, self.narrow, length)
        count = before = 0
        for group in range((length >> 3) + 1):
            eight = self.eights[group]
            eight = (((eight & _LOW_BITS) + _LOW_BITS) | eight) & _HIGH_BITS
            inside = (eight * _GATHER >> 56) & 255  # a bit for each character that is no space
            changes = (inside ^ (2 * inside + before)) & 255
            before = inside >> 7
            at = 8 * group
            for i in range(8):  # more than are wanted: the next group writes over the rest
                self.edges[count + i] = at + _PLACES[8 * changes + i]
            count += _COUNTS[changes]
        self.count = count
        return count

    def take_plain(self, tokens: Tokens, edge: int) -> int:
        """Add the plain words from `edge` on. Returns the edge of the first other stretch."""
        count, last = tokens.count, self.count  # there is room: no token is under a character
        high = _HIGH_BITS
        while edge < last:
            start, end = self.edges[edge], self.edges[edge + 1]
            if end - start <= 8:
                key = _eight(self.eights, start) & _MASKS[end - start]
                if key & high:
                    break
            elif not (key := self._letters(start, end - start)):
                break
            tokens.keys[count] = key
            tokens.starts[count] = start
            tokens.ends[count] = end
            count += 1
            edge += 2
        tokens.count = count
        return edge

    def _letters(self, start: int, size: int) -> int:
        """The key of a longer stretch if it is LETTERS, else 0."""
        if size > keys.MOST_LETTERS:
            return 0
        head, mask = _eight(self.eights, start) & _MASKS[8], _MASKS[size - 8]
        tail = _eight(self.eights, start + 8) & mask
        if (head | tail) & _HIGH_BITS or head & (tail | ~mask) & _LOWER_BITS != _LOWER_BITS:
            return 0
        key = keys.LETTERS
        for i in range(8):
            key |= ((head >> (8 * i)) & 31) << (5 * i)
        for i in range(4):
            key |= ((tail >> (8 * i)) & 31) << (5 * i + 40)
        return key

    def plain_run(self, start: int) -> int:
        """The key of the ASCII letters and digits from `start` on, up to eight of them."""
        eight = _eight(self.eights, start) & _MASKS[8]
        others = (eight | ~((eight & _LOW_BITS) + _LOW_BITS)) & _HIGH_BITS
        return eight & (((others & ~(others - 1)) >> 7) - 1)


def size_of(key: int) -> int:
    """How many characters a short key has."""
    return ((((key + _LOW_BITS) >> 7) & _ONES) * _ONES >> 56) & 255
