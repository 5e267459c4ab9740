"""The tokens of one text, as spans of a character array and a 64-bit key each."""

from streamtext.base.buffers import resized, zeros
from streamtext.text.tokenize import characters, keys

_ROOMY = 1 << 16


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
        if length + keys.PADDING > self.code_capacity or length >= self.capacity:
            self.reserve_codes(length + keys.PADDING)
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
        if end - start <= keys.SHORT:
            key = seen = 0
            for i in range(end - 1, start - 1, -1):
                key = (key << 8) | (self.codes[i] & 127)
                seen |= self.codes[i]
            if not seen & characters.WIDE:
                return key
            if end - start == 1:
                return keys.SINGLE | (seen & characters.CODE)
        elif end - start <= keys.MOST_LETTERS:
            key = 0
            for i in range(end - 1, start - 1, -1):
                if not ord("a") <= self.codes[i] & characters.CODE <= ord("z"):
                    break
                key = (key << 5) | (self.codes[i] & 31)
            else:
                return keys.LETTERS | key
        return keys.LONG | (self.hash_of(start, end, keys.SEED) >> 35 << 32)

    def hash_of(self, start: int, end: int, seed: int) -> int:
        value = seed
        for i in range(start, end):
            value = ((value ^ (self.codes[i] & characters.CODE)) * keys.STIR) & keys.MASK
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
        total, spelled, odd = 0, keys.LETTERS, keys.STIR
        for i in range(count):
            key = self.keys[i]
            if key >= spelled:
                key = self.hash_of(self.starts[i], self.ends[i], 0)
            key = (key * odd) & keys.MASK
            total = 9 * total + (key ^ (key >> 32)) & keys.MASK
        return total
