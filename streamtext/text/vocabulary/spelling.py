"""How the vocabulary's tokens are spelled. Only names and the rebuilding of its index read this."""

from streamtext.base import machine
from streamtext.base.buffers import resized, zeros
from streamtext.text.tokenize.tokens import Tokens
from streamtext.text.vocabulary.json_items import JsonItems

_START = (1 << 32) - 1  # of a key
_SLACK = 16  # copies and hashes take whole blocks


class Spelling:
    """Tokens end to end, in UTF-8. A token's key is its end times 2 ** 32, plus its start."""

    def __init__(self) -> None:
        self.utf8 = zeros("B", _SLACK)
        self.used = self.capacity = 0

    def reserve(self, size: int) -> None:
        if size > self.capacity:
            self.utf8 = resized(self.utf8, 8 * size + _SLACK, self.used)
            self.capacity = 8 * size

    def add(self, tokens: Tokens, index: int) -> int:
        """Keep a token, for which there is room. Returns its key."""
        start = self.used
        size: int = tokens.ends[index] - tokens.starts[index]
        self.used += size
        machine.copy(self.utf8, start, tokens.utf8, tokens.starts[index], size)
        return self.used << 32 | start

    def add_again(self, key: int) -> int:
        """Once `used` is back at 0: keep a token anew. They must come in their old order."""
        start = self.used
        for at in range(key & _START, key >> 32):
            self.utf8[self.used] = self.utf8[at]
            self.used += 1
        return self.used << 32 | start

    def write(self, key: int, items: JsonItems) -> None:
        items.add_characters(self.utf8, key & _START, key >> 32)

    def text(self, key: int) -> str:
        return machine.decoded(self.utf8, key & _START, key >> 32)
