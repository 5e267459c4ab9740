"""How tokens are spelled: kept for those whose key is a hash, and read from the key for others."""

from streamtext.base.buffers import resized, zeros
from streamtext.text.tokenize import characters, keys
from streamtext.text.tokenize.tokens import Tokens


class Spelling:
    """The spellings of long tokens, in one array."""

    def __init__(self) -> None:
        self.kept = zeros("B", 0)  # seven bits a byte, and a zero after each token
        self.used = self.capacity = 0
        self.utf8 = bytearray(256)  # the name being written
        self.written = 0

    def reserve(self, size: int) -> None:
        if size > self.capacity:
            self.kept = resized(self.kept, 4 * size, self.used)
            self.capacity = 4 * size

    def add(self, tokens: Tokens, index: int) -> int:
        """Keep a token's spelling, for which there is room. Returns its place."""
        place = at = self.used
        for i in range(tokens.starts[index], tokens.ends[index]):
            point = tokens.codes[i] & characters.CODE
            while point > 127:
                self.kept[at] = (point & 127) | 128
                point >>= 7
                at += 1
            self.kept[at] = point
            at += 1
        self.kept[at] = 0
        self.used = at + 1
        return place

    def add_again(self, at: int) -> int:
        """Once `used` is back at 0: keep what was at `at`. Places must come in rising order."""
        place = self.used
        while True:
            self.kept[self.used] = self.kept[at]
            self.used += 1
            if not self.kept[at]:
                return place
            at += 1

    def matches(self, at: int, tokens: Tokens, index: int) -> bool:
        for i in range(tokens.starts[index], tokens.ends[index]):
            point = tokens.codes[i] & characters.CODE
            while point > 127:
                if self.kept[at] != (point & 127) | 128:
                    return False
                point >>= 7
                at += 1
            if self.kept[at] != point:
                return False
            at += 1
        return not self.kept[at]

    def write(self, key: int) -> None:
        """Add the token of a kept key to the name being written."""
        if key < keys.SINGLE:
            while key:
                self._put(key & 127)
                key >>= 8
        elif key < keys.LETTERS:
            self._put(key & characters.CODE)
        elif key < keys.LONG:
            key -= keys.LETTERS
            while key:
                self._put(96 + (key & 31))
                key >>= 5
        else:
            at = key & keys.PLACE
            point = shift = 0
            while self.kept[at]:
                point |= (self.kept[at] & 127) << shift
                shift += 7
                if self.kept[at] < 128:
                    self._put(point)
                    point = shift = 0
                at += 1

    def _put(self, point: int) -> int:
        if self.written + 4 > len(self.utf8):
            self.utf8 = self.utf8 + self.utf8
        if point < 128:
            self.utf8[self.written] = point
            self.written += 1
        else:
            for byte in chr(point).encode():
                self.utf8[self.written] = byte
                self.written += 1
        return 0

    def finish(self) -> str:
        """The name that has been written. The next starts afresh."""
        size, self.written = self.written, 0
        return self.utf8[:size].decode()
