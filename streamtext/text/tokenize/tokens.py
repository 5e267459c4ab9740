"""The tokens of one text, as spans of an array of UTF-8. No `str` is made for any."""

from streamtext.base import hashing, machine
from streamtext.base.buffers import resized, zeros

START = 16  # where the text starts; zeros come before it, so that looking back needs no test
SLACK = 160  # bytes past those in use that may be read and written: a prefix, in whole blocks
# The kinds of token. A hashtag's name is a word; a continued one is a later part of an n-gram.
OTHER, WORD, HASHTAG, CONTINUED = range(4)
_HIGH_BITS = 0x8080808080808080
_ROOMY = 1 << 18


class Tokens:
    """Reused from text to text. `utf8` holds the text, then the spelling of other tokens."""

    def __init__(self) -> None:
        self.used = self.count = self.byte_capacity = self.capacity = 0
        self.ascii = True  # every character is one byte
        self.utf8 = zeros("B", START)
        self.starts = zeros("i", 0)
        self.ends = zeros("i", 0)
        self.kinds = zeros("i", 0)

    def clear(self, length: int) -> None:
        """Forget the last text, and make room for one of `length` characters."""
        self.used, self.count, self.ascii = START, 0, True
        if self.byte_capacity > _ROOMY + 64 * length:
            self.byte_capacity = self.capacity = 0  # give back what one huge text took
        self.reserve(1, 4 * length)

    def reserve(self, tokens: int, size: int) -> None:
        """Make room for so many more tokens and bytes."""
        if self.used + size > self.byte_capacity or self.count + tokens > self.capacity:
            self._grow(tokens, size)

    def _grow(self, tokens: int, size: int) -> None:
        if self.used + size > self.byte_capacity:
            self.utf8 = resized(self.utf8, 2 * (self.used + size) + SLACK, self.used)
            self.byte_capacity = 2 * (self.used + size)
        if self.count + tokens > self.capacity:
            self.starts = resized(self.starts, 2 * (self.count + tokens), self.count)
            self.ends = resized(self.ends, 2 * (self.count + tokens), self.count)
            self.kinds = resized(self.kinds, 2 * (self.count + tokens), self.count)
            self.capacity = 2 * (self.count + tokens)

    def _put(self, point: int) -> None:
        at = self.used
        if 0 < point < 0x80:
            self.utf8[at], self.used = point, at + 1
            return
        if point == 0 or 0xD800 <= point <= 0xDFFF:
            point = 0xFFFD
        size = 2 + (point >= 0x800) + (point >= 0x10000)
        for i in range(size - 1, 0, -1):
            self.utf8[at + i] = 0x80 | (point & 63)
            point >>= 6
        self.utf8[at] = (0xF00 >> size) & 0xF0 | point
        self.used, self.ascii = at + size, False

    def after(self, at: int, characters: int) -> int:
        """Where so many characters from `at` end."""
        for _ in range(characters):
            lead = self.utf8[at]
            at += 1 if lead < 0x80 else 2 + (lead >= 0xE0) + (lead >= 0xF0)
        return at

    def before(self, at: int) -> int:
        """Where the character that ends at `at` starts."""
        while self.utf8[at - 1] >> 6 == 2:
            at -= 1
        return at - 1

    def point(self, at: int) -> int:
        """The code point of the character at `at`."""
        point: int = self.utf8[at]
        if point >= 0x80:
            end = self.after(at, 1)
            point &= 127 >> (end - at)
            for i in range(at + 1, end):
                point = point << 6 | self.utf8[i] & 63
        return point

    def length(self, start: int, end: int) -> int:
        """Of a span, in characters."""
        length = 0
        for at in range(start, end):
            length += self.utf8[at] >> 6 != 2
        return length

    def add(self, start: int, end: int, kind: int) -> int:
        """Add the token that a span spells. Returns its index, as all adders do."""
        if self.count == self.capacity:
            self.reserve(1, 0)
        self.starts[self.count] = start
        self.ends[self.count] = end
        self.kinds[self.count] = kind
        self.count += 1
        return self.count - 1

    def add_marked(self, before: int, start: int, end: int, after: int) -> int:
        """Add a span with an ASCII character before it, after it or both; 0 stands for none."""
        self.reserve(1, end - start + 2)
        first = at = self.used
        self.utf8[at] = before
        at += before != 0
        machine.copy(self.utf8, at, self.utf8, start, end - start)
        at += end - start
        self.utf8[at] = after
        self.used = at + (after != 0)
        return self.add(first, self.used, OTHER)

    def add_text(self, token: str) -> int:
        """Add a token as it is spelled."""
        self.reserve(1, 4 * len(token))
        start = self.used
        for character in token:  # a space in a feature's name would join an n-gram
            self._put(0x2423 if character == " " else ord(character))
        kind = HASHTAG if self.utf8[start] == ord("#") and len(token) > 2 else WORD
        return self.add(start, self.used, OTHER if self.utf8[start] == ord("<") else kind)

    def add_name(self, name: str) -> None:
        """Add a token for each part of a feature's name."""
        self.reserve(1, 4 * len(name))
        start, kind = self.used, OTHER
        for character in name:
            if character == " ":
                self.add(start, self.used, kind)
                start, kind = self.used, CONTINUED
            else:
                self._put(ord(character))
        self.add(start, self.used, kind)

    def text(self, index: int) -> str:
        return machine.decoded(self.utf8, self.starts[index], self.ends[index])

    def texts(self, count: int) -> list[str]:
        return [self.text(index) for index in range(count)]

    def move(self, source: int, target: int) -> int:
        self.starts[target] = self.starts[source]
        self.ends[target] = self.ends[source]
        self.kinds[target] = self.kinds[source]
        return target

    def fingerprint(self, first: int, stop: int) -> int:
        """A hash of a range of tokens in their order. Snapshots hold these, so it cannot change."""
        total, odd, mask = 0, hashing.ODD, hashing.MASK
        for i in range(first, stop):
            start, end = self.starts[i], self.ends[i]
            key = machine.load_eight(self.utf8, end - 8) >> (8 * (start - end) & 63)
            if end - start > 8 or key & _HIGH_BITS:
                key = self._hash_characters(start, end)
            key = (key * odd) & mask
            total = 9 * total + (key ^ (key >> 32)) & mask
        return total

    def _hash_characters(self, start: int, end: int) -> int:
        value, at = 0, start
        while at < end:
            point, after = self.point(at), self.after(at, 1)
            if after - at == end - start:  # a single character is its own key
                return ~(hashing.MASK >> 1) & hashing.MASK | point
            value = ((value ^ point) * hashing.ODD) & hashing.MASK
            value, at = value ^ value >> 32, after
        return value
