"""Turns a text into folded, classified characters, without markup or invisible ones."""

import unicodedata

from streamtext.base.buffers import Buffer
from streamtext.text.features import Features
from streamtext.text.tokenize import characters, keys, markup
from streamtext.text.tokenize.tokens import Tokens

# Composition takes time quadratic in a run of marks. No language needs more (Unicode annex 15).
_MAX_MARKS = 30


def _move_plain(codes: Buffer, i: int, at: int, length: int) -> int:
    """Move the characters from `i` on to `at`, up to one that needs cleaning. Returns how many."""
    plain, moved = characters.PLAIN, 0
    while i + moved < length and codes[i + moved] & plain:
        codes[at + moved] = codes[i + moved]
        moved += 1
    return moved


class Cleaner:
    """The first pass over a text."""

    def __init__(self, features: Features) -> None:
        self.keep_case = features.case == "keep"
        self.markup = features.markup
        self.social = features.social
        self.table = characters.table(self.keep_case, self.social)

    def load(self, text: str, tokens: Tokens) -> int:
        """Put `text` at the start of `tokens.codes`, and return its cleaned length."""
        length = len(text) if self._copy(text, tokens) else self._clean(text, tokens, True)
        if self.social and self._has_run(tokens, length):
            length = self._squeeze(tokens, length)
        for i in range(keys.PADDING):
            tokens.codes[length + i] = 0
        tokens.used = length + keys.PADDING
        return length

    def _copy(self, text: str, tokens: Tokens) -> bool:
        """Look up every character; true if that is all the text needs."""
        tokens.clear(len(text))
        common = characters.PLAIN
        at = 0
        for character in text:
            code = self.table[ord(character)]
            tokens.codes[at] = code
            common &= code
            at += 1  # noqa: SIM113 (enumerate is not compiled to a plain loop here)
        return common != 0

    def _clean(self, text: str, tokens: Tokens, compose: bool) -> int:
        """Rewrite what `_copy` left, in place: nothing is replaced by something longer."""
        i = at = marks = longest = 0
        end = -1
        length = len(text)
        while i < length:
            moved = _move_plain(tokens.codes, i, at, length)
            i, at = i + moved, at + moved
            if i == length:
                break
            character = text[i]
            if self.markup and character in "<&\\":
                meant, i = markup.read(text, i)
                for character in meant:
                    tokens.codes[at] = self._entry(ord(character))
                    at += tokens.codes[at] != characters.KNOWN
                continue
            code = self._entry(ord(character))
            if code & characters.UNSTABLE:
                marks = marks + 1 if i == end else 1
                longest = max(longest, marks)
                end = i + 1
            tokens.codes[at] = code
            at += code != characters.KNOWN
            i += 1
        if compose and 0 < longest <= _MAX_MARKS:
            meant = unicodedata.normalize("NFC", text)
            if meant != text:
                self._copy(meant, tokens)
                return self._clean(meant, tokens, False)
        return at

    def _entry(self, point: int) -> int:
        if not self.table[point]:
            self.table[point] = characters.classify(point, self.keep_case, self.social)
        return self.table[point]  # type: ignore[no-any-return]

    def _has_run(self, tokens: Tokens, length: int) -> bool:
        """Few texts have one, and this loop is several times faster than cutting."""
        found = 0
        for i in range(length - 2):
            code = tokens.codes[i]
            differs = (code ^ tokens.codes[i + 1]) | (code ^ tokens.codes[i + 2])
            found |= code & (0 - (differs & ~characters.UPPER == 0))
        return found & characters.LETTER != 0

    def _squeeze(self, tokens: Tokens, length: int) -> int:
        """Cut runs of one letter to two, so that "soooo" and "sooo" are one word."""
        at = last = before = 0
        for i in range(length):
            code = tokens.codes[i]
            letter = code & ~characters.UPPER
            tokens.codes[at] = code
            at += ((letter ^ last) | (letter ^ before) | (~code & characters.LETTER)) != 0
            before = last
            last = letter
        return at
