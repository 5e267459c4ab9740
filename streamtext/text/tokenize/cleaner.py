"""The first pass over a text: it becomes folded UTF-8, without markup or invisible characters."""

from unicodedata import is_normalized

from streamtext.base import machine
from streamtext.base.buffers import zeros
from streamtext.text.features import Features
from streamtext.text.tokenize import characters, markup
from streamtext.text.tokenize.tokens import Tokens

_BEHIND = 2  # bytes of `narrow` before the text, where a run of three letters could start
_ROOMY = 1 << 16


class Cleaner:
    """Ordinary ASCII goes sixteen characters at a time, and any other character by its entry."""

    def __init__(self, features: Features) -> None:
        self.keep_case = features.case == "keep"
        self.markup = features.markup
        self.social = features.social
        self.table = characters.table(self.keep_case, self.social)
        self.narrow = zeros("B", 0)  # a byte for each character of the text
        self.entries = zeros("I", 0)  # low halves, by place in UTF-8; plain ASCII has none
        self.seen = 0  # the entries of all that `_put` took, joined by `|`
        self.shortened = False  # by markup or an invisible character

    def load(self, text: str, tokens: Tokens) -> None:
        """Replace the contents of `tokens` by `text`, with no tokens yet."""
        self._fold(text, tokens, self.markup)
        if self.seen & characters.UNSTABLE or (
            self.seen & characters.MARK and (self.shortened or not is_normalized("NFKC", text))
        ):  # it cannot be folded a character at a time
            meant = markup.removed(text) if self.markup else text
            self._fold(characters.normalised(meant, self.keep_case), tokens, False)

    def _fold(self, text: str, tokens: Tokens, read_markup: bool) -> None:
        length = len(text)
        tokens.clear(length)
        if not length + 32 <= len(self.narrow) <= _ROOMY + 16 * length:
            self._reserve(length)
        machine.store_characters(self.narrow, _BEHIND, text)
        self.narrow[_BEHIND + length] = 255  # stops `_copy_plain`
        self.seen, self.shortened = 0, False
        i = self._copy_plain(0, tokens)
        while i < length:
            point, i = machine.code_point(text, i), i + 1
            if read_markup and min(point, 128) in b"<&\\\x1b":
                meant, end = markup.read(text, i - 1)
                self.shortened |= end - i >= len(meant)
                self._put_all(meant, tokens)
                i = end
            elif point == ord("…"):  # in tweets, usually all that there is to normalise
                self._put_all("...", tokens)
            else:
                self._put(point, tokens)
            if (self.narrow[_BEHIND + i] | self.narrow[_BEHIND + i + 1]) < 128:
                self.narrow[i] = tokens.utf8[tokens.used - 2]
                self.narrow[i + 1] = tokens.utf8[tokens.used - 1]
                i = self._copy_plain(i, tokens)
        tokens.ascii = self.seen >> 30 & 3 == 0  # no size is 2 or more

    def _reserve(self, length: int) -> None:
        self.narrow = zeros("B", 2 * length + 32)
        self.entries = zeros("I", 4 * len(self.narrow))

    def _copy_plain(self, i: int, tokens: Tokens) -> int:
        """Fold the characters from `i` on, up to one that may need more. Returns its index."""
        small = machine.repeated(32)  # the bit that makes a capital a small letter
        lower = machine.repeated(0 if self.keep_case else 32)
        cut_runs = machine.repeated(255 * self.social)
        shift = tokens.used - i
        while True:
            block = machine.load_block(self.narrow, i + 2)
            letters = machine.between(block | small, ord("a"), ord("z"))
            third = machine.equal(block | small, machine.load_block(self.narrow, i + 1) | small)
            third &= machine.equal(block | small, machine.load_block(self.narrow, i) | small)
            machine.store_block(tokens.utf8, i + shift, block | (letters & lower))
            others = machine.high_bits(
                block
                | (third & letters & cut_runs)
                | machine.equal(block, machine.repeated(ord("<")))
                | machine.equal(block, machine.repeated(ord("&")))
                | machine.equal(block, machine.repeated(ord("\\")))
                | machine.equal(block, machine.repeated(ord("\x1b")))
                | machine.equal(block, machine.repeated(ord("`")))
            )
            if others:
                i += machine.trailing_zeros(others)
                tokens.used = i + shift
                return i
            i += 16

    def _put_all(self, text: str, tokens: Tokens) -> None:
        for character in text:
            self._put(ord(character), tokens)

    def _put(self, point: int, tokens: Tokens) -> int:
        """Append a character as it folds, unless it is invisible or the third of one letter."""
        entry, at = self.table[point] or self._classify(point), tokens.used
        if not entry & characters.INVISIBLE:
            self.seen |= entry
        elif not self._joins(entry & characters.CODE, tokens):
            self.shortened = True
            return 0
        size, before = entry >> 29 & 7, tokens.utf8[at - 1]
        self.entries[at], tokens.used = entry ^ entry >> 32 << 32, at + size
        machine.store_eight(tokens.utf8, at, entry >> 32)
        if before == entry >> (24 + 8 * size) and self._is_third(at, tokens):
            tokens.used = at
        return 0

    def _classify(self, point: int) -> int:
        self.table[point] = entry = characters.classify(point, self.keep_case, self.social)
        return entry

    def _is_third(self, at: int, tokens: Tokens) -> bool:
        """Runs of one letter are cut to two, so that "soooo" and "sooo" are one word."""
        for back in range(1, 2 * (tokens.used - at) + 1):
            if tokens.utf8[tokens.used - back] != tokens.utf8[at - back]:
                return False
        letter = characters.LETTER | characters.ALNUM
        return self.social and self.entries[at] & letter == letter

    def _joins(self, point: int, tokens: Tokens) -> bool:
        """Whether it is a keycap, a joiner or a tag that makes an emoji of what it follows."""
        before = tokens.before(tokens.used)
        if point == characters.KEYCAP:
            return tokens.utf8[before] in b"0123456789#*"
        last = self.entries[before] if point and tokens.utf8[before] >= 128 else 0
        return (
            last & (characters.SOLO | characters.LETTER) == characters.SOLO
            or characters.FIRST_TAG <= last & characters.CODE <= characters.LAST_TAG
        )
