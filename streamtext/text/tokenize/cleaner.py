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
        self.seen = 0  # the flags of the text's characters
        self.shortened = False  # by markup or an invisible character
        self.emoji_end = 0  # where the last character that a joiner can follow ends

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
            self.narrow = zeros("B", 2 * length + 32)
        machine.store_characters(self.narrow, _BEHIND, text)
        self.narrow[_BEHIND + length] = 255  # stops `_copy_plain`
        self.seen, self.shortened, self.emoji_end = 0, False, 0
        i = self._copy_plain(0, tokens)
        while i < length:
            character = text[i]
            if read_markup and character in "<&\\\x1b":
                meant, end = markup.read(text, i)
                self.shortened |= end - i > len(meant)
                for character in meant:
                    self._put(ord(character), tokens)
                i = end
            elif character == "…":  # in tweets, usually all that there is to normalise
                for character in "...":
                    self._put(ord(character), tokens)
                i += 1
            else:
                self._put(ord(character), tokens)
                i += 1
            if self.narrow[_BEHIND + i] < 128:
                self.narrow[i] = tokens.utf8[tokens.used - 2]
                self.narrow[i + 1] = tokens.utf8[tokens.used - 1]
                i = self._copy_plain(i, tokens)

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

    def _put(self, point: int, tokens: Tokens) -> None:
        """Append a character as it folds, unless it is invisible or the third of one letter."""
        code = self.table[point] or characters.enter(point, self.keep_case, self.social)
        point, at = code & characters.CODE, tokens.used
        joins = code & characters.MARK and characters.joins_emoji(point)
        if code == characters.KNOWN or (joins and not self._can_join(point, tokens)):
            self.shortened = True
            return
        self.seen |= 0 if joins else code
        end = tokens.used = tokens.put(at, point or 32)
        if code & (characters.SOLO | characters.LETTER) == characters.SOLO or (
            joins and point >= characters.FIRST_TAG
        ):
            self.emoji_end = end
        elif self.social and code & characters.ALNUM and code & characters.LETTER:
            for back in range(1, 2 * (end - at) + 1):  # so that "soooo" and "sooo" are one word
                if tokens.utf8[end - back] != tokens.utf8[at - back]:
                    return
            tokens.used = at

    def _can_join(self, point: int, tokens: Tokens) -> bool:
        """Whether a keycap, a joiner or a tag follows a character that it makes an emoji with."""
        if point == characters.KEYCAP:
            return tokens.utf8[tokens.used - 1] in b"0123456789#*"
        return tokens.used == self.emoji_end
