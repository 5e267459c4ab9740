"""Turns a text into folded, classified characters, without markup or invisible ones."""

from unicodedata import is_normalized

from streamtext.base.buffers import Buffer
from streamtext.text.features import Features
from streamtext.text.tokenize import characters, keys, markup
from streamtext.text.tokenize.tokens import Tokens


def _move_plain(codes: Buffer, i: int, at: int, length: int) -> int:
    """Move the characters from `i` on to `at`, up to one that needs cleaning. Returns how many."""
    plain, moved = characters.PLAIN, 0
    while i + moved < length and codes[i + moved] & plain:
        codes[at + moved] = codes[i + moved]
        moved += 1
    return moved


def _put(tokens: Tokens, at: int, code: int) -> int:
    """Write a character, unless it is invisible here. Returns where the next goes."""
    point = code & characters.CODE
    last = tokens.codes[at - 1] if at else 0
    wanted = code != characters.KNOWN
    if point == characters.KEYCAP:
        wanted = chr(last & characters.CODE) in "0123456789#*"
        if wanted:
            tokens.codes[at - 1] = last & characters.CODE | characters.SOLO | characters.ODD
    elif characters.joins_emoji(point):
        wanted = last & (characters.SOLO | characters.LETTER) == characters.SOLO or (
            characters.FIRST_TAG <= last & characters.CODE <= characters.LAST_TAG
        )
    tokens.codes[at] = code
    return at + wanted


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

    def _clean(self, text: str, tokens: Tokens, raw: bool) -> int:
        """Rewrite what `_copy` left, in place: nothing is replaced by something longer.

        A `raw` text that cannot be folded a character at a time is normalised, and read again.
        """
        i = at = seen = 0
        length = len(text)
        while i < length:
            moved = _move_plain(tokens.codes, i, at, length)
            i, at = i + moved, at + moved
            if i == length:
                break
            character = text[i]
            if raw and self.markup and character in "<&\\\x1b":
                meant, i = markup.read(text, i)
                for character in meant:
                    code = self._entry(ord(character))
                    at = _put(tokens, at, code)
                    seen |= code
                continue
            code = self._entry(ord(character))
            at, i = _put(tokens, at, code), i + 1
            seen |= 0 if characters.joins_emoji(code & characters.CODE) else code
        if not raw or not seen & (characters.UNSTABLE | characters.MARK):
            return at
        if not seen & characters.UNSTABLE and at == length and is_normalized("NFKC", text):
            return at
        meant = text.replace("…", "...")  # in tweets, usually all that there is to normalise
        raw = len(meant) > length
        if not raw:
            meant = markup.removed(text) if self.markup else text
            meant = characters.normalised(meant, self.keep_case)
        self._copy(meant, tokens)
        return self._clean(meant, tokens, raw)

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
            found |= code & (0 - (differs == 0))
        return found & characters.LETTER != 0

    def _squeeze(self, tokens: Tokens, length: int) -> int:
        """Cut runs of one letter to two, so that "soooo" and "sooo" are one word."""
        at = last = before = 0
        for i in range(length):
            code = tokens.codes[i]
            letter = code & (characters.LETTER | characters.ALNUM)
            tokens.codes[at] = code
            at += (
                (code != last) | (code != before) | (letter != characters.LETTER | characters.ALNUM)
            )
            before = last
            last = code
        return at
