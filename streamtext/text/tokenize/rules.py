"""The rules for words in any script, emoji, links, mentions, hashtags, emoticons and signs."""

from streamtext.base import hashing, machine
from streamtext.text.tokenize import characters
from streamtext.text.tokenize import tokens as kinds
from streamtext.text.tokenize.cleaner import Cleaner
from streamtext.text.tokenize.tokens import Tokens

_HTTP, _HTTPS, _WWW, _KEYCAP = (
    int.from_bytes(word.encode(), "little")
    for word in ("http", "https", "ww", chr(characters.KEYCAP))  # "www" has been cut to two
)
_POUND, _EURO = map(ord, "£€")
_FIRST_FLAG = 0x1F1E6
_LAST_FLAG = 0x1F1FF


class TokenRules:
    """Reads a cleaned text. A method that adds a token takes its start, and returns its end."""

    def __init__(self, cleaner: Cleaner) -> None:
        self.cleaner = cleaner
        self.social = self.cleaner.social

    def read(self, tokens: Tokens, start: int, run: int) -> int:
        """Add what starts with `run` ASCII letters and digits, and go on through other scripts."""
        while True:
            code = self._code(tokens, start)
            if code & characters.ALNUM:
                start = self._word(tokens, start, start + max(run - 1, 0))
            elif code & characters.SOLO:
                start = self._solo(tokens, start, code)
            elif self.social and code & characters.SIGN:
                start = self._sign(tokens, start, code)
            else:
                start += _size(code)
            if (tokens.utf8[start] | tokens.utf8[start + 1]) < 128:
                return start
            run = 0

    def _code(self, tokens: Tokens, at: int) -> int:
        """The entry of the character at `at`. One that a keycap follows is an emoji."""
        byte: int = tokens.utf8[at]
        if byte >= 128:
            return self.cleaner.entries[at]  # type: ignore[no-any-return]
        if machine.load_eight(tokens.utf8, at + 1) & 0xFFFFFF == _KEYCAP:
            return byte | characters.SOLO | 1 << 29
        return self.cleaner.table[byte]  # type: ignore[no-any-return]

    def _at(self, tokens: Tokens, at: int) -> int:
        """The character at `at`, and 128 for any that is not ASCII or starts a keycap."""
        return min(self._code(tokens, at) & (characters.CODE | characters.SOLO), 128)

    def _skip(self, tokens: Tokens, at: int, classes: int) -> int:
        """Past the characters that are of any of `classes`."""
        while (code := self._code(tokens, at)) & classes:
            at += 1 if tokens.utf8[at] < 128 else _size(code)
        return at

    def _is_inner_apostrophe(self, tokens: Tokens, at: int) -> bool:
        """One before a letter belongs to the word."""
        return (
            tokens.utf8[at] == ord("'")
            and self._code(tokens, at + 1) & (characters.LETTER | characters.SOLO)
            == characters.LETTER
        )

    def _word(self, tokens: Tokens, start: int, known: int) -> int:
        """Add a word or a link. It goes on at least to `known`."""
        end = self._skip(tokens, known, characters.ALNUM | characters.MARK)
        while self._is_inner_apostrophe(tokens, end):
            end = self._skip(tokens, end + 1, characters.ALNUM | characters.MARK)
        if self.social and end - start <= 5 and self._starts_link(tokens, start, end):
            tokens.add_text("<link>")
            return self._skip(tokens, end, characters.ALNUM | characters.SIGN | characters.MARK)
        tokens.add(start, end, kinds.WORD)
        return end

    def _starts_link(self, tokens: Tokens, start: int, end: int) -> bool:
        word = machine.load_eight(tokens.utf8, start) & (hashing.MASK >> 8 * (8 - (end - start)))
        if word == _WWW and tokens.utf8[end] == ord("."):
            return self._code(tokens, end + 1) & characters.ALNUM != 0
        return (
            word in (_HTTP, _HTTPS)
            and tokens.utf8[end] == ord(":")
            and tokens.utf8[end + 1] == ord("/")
        )

    def _solo(self, tokens: Tokens, start: int, code: int) -> int:
        """Add an emoji or an unspaced character, with its marks."""
        if characters.FIRST_JAMO <= code & characters.CODE <= characters.LAST_JAMO:
            return self._run(tokens, start, code, True)
        end = start + _size(code)
        if _is_flag(code) and _is_flag(self._code(tokens, end)):
            end += _size(code)
        while (code := self._code(tokens, end)) & characters.MARK:
            following = end + _size(code)
            if code & characters.CODE == characters.JOINER:
                code = self._code(tokens, following)
                if code & (characters.SOLO | characters.LETTER) != characters.SOLO:
                    break
                following += _size(code)
            end = following
        tokens.add(start, end, kinds.OTHER)
        return end

    def _run(self, tokens: Tokens, start: int, code: int, wanted: bool) -> int:
        """Pass over a run of one character, and add up to two of it if `wanted`."""
        size = _size(code)
        end = start + size
        while self._code(tokens, end) == code:
            end += size
        if wanted:
            tokens.add(start, min(end, start + 2 * size), kinds.OTHER)
        return end

    def _sign(self, tokens: Tokens, start: int, code: int) -> int:
        """Add a mention, a hashtag, an emoticon or a sign."""
        end = start
        if tokens.utf8[start] in b"@#":
            end = self._name(tokens, start)
        if end == start:
            end = self._emoticon(tokens, start)
        if end == start:
            end = self._run(tokens, start, code, is_token(code & characters.CODE))
        return end

    def _name(self, tokens: Tokens, start: int) -> int:
        """Add a mention or a hashtag, if there is one; without the 's or the like after it."""
        if self._code(tokens, tokens.before(start)) & characters.ALNUM:
            return start
        spaced = end = self._name_end(tokens, start + 1, 0)
        if tokens.utf8[start] == ord("#"):
            end = self._name_end(tokens, spaced, characters.LETTER)
        if end == start + 1:
            return start
        if tokens.utf8[start] == ord("@"):
            tokens.add_text("<user>")
        elif spaced < end:
            tokens.add(start, end, kinds.OTHER)
            return start + 1  # the characters of an unspaced script are tokens too
        else:
            tokens.add(start, end, kinds.HASHTAG if end > tokens.after(start, 2) else kinds.OTHER)
        if self._is_inner_apostrophe(tokens, end):
            return self._name_end(tokens, end + 1, 0)
        return end

    def _name_end(self, tokens: Tokens, at: int, also: int) -> int:
        """A name has the characters of a word, underscores, and those of the class `also`."""
        while True:
            at = self._skip(tokens, at, characters.ALNUM | characters.MARK | also)
            if tokens.utf8[at] != ord("_"):
                return at
            at += 1

    def _emoticon(self, tokens: Tokens, start: int) -> int:
        """Add an emoticon, if there is one."""
        eyes = tokens.utf8[start]
        end = start + 1
        if eyes in b":;=":
            end += tokens.utf8[end] in b"-'"
            mouth = self._at(tokens, end)
            if mouth in b")(][|*" or (
                mouth in b"dDpPoOsS/\\" and not self._code(tokens, end + 1) & characters.ALNUM
            ):
                tokens.add_marked(eyes, end, end + 1, 0)
                while self._at(tokens, end) == mouth:
                    end += 1
                return end
        elif eyes == ord("<"):
            end += tokens.utf8[end] in b"/\\"  # a broken heart
            if self._at(tokens, end) == ord("3"):
                tokens.add(start, end + 1, kinds.OTHER)
                return end + 1
        elif eyes in b"^->" and tokens.utf8[end] == ord("_") and tokens.utf8[end + 1] in b"^-<":
            tokens.add(start, end + 2, kinds.OTHER)
            return end + 2
        return start

    def count_capitals(self, tokens: Tokens) -> int:
        """How many of the tokens, whose case was kept, are words in capitals."""
        count = 0
        for i in range(tokens.count):
            at, end = tokens.starts[i], tokens.ends[i]
            at += tokens.utf8[at] == ord("#")
            capitals = tokens.after(at, 1) < end and self._code(tokens, at) & characters.UPPER != 0
            while capitals and at < end:
                case = self._code(tokens, at) & (characters.LETTER | characters.UPPER)
                capitals, at = case != characters.LETTER, tokens.after(at, 1)
            count += capitals
        return count


def is_token(sign: int) -> bool:
    """Whether a sign is a token, alone or doubled."""
    return min(sign, 128) in b"!?$%.,:;-()/&*+=#@_" or sign in (_POUND, _EURO)


def _size(code: int) -> int:
    """Of a character, in bytes."""
    return code >> 29 & 7


def _is_flag(code: int) -> bool:
    return _FIRST_FLAG <= code & characters.CODE <= _LAST_FLAG
