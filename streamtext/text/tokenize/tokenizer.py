"""Splits a text into tokens by the classes of its cleaned characters."""

from streamtext.base import plugins
from streamtext.errors import BadRecord
from streamtext.text.features import Features
from streamtext.text.tokenize import characters, word_splitter
from streamtext.text.tokenize.cleaner import Cleaner
from streamtext.text.tokenize.tokens import Tokens
from streamtext.text.tokenize.word_splitter import WordSplitter


def packed(word: str) -> int:
    """The key of a short ASCII word."""
    return int.from_bytes(word.encode(), "little")


_HTTP = packed("http")
_HTTPS = packed("https")
_WWW = packed("ww")  # after letter runs are cut
_POUND, _EURO = map(ord, "£€")
_FIRST_FLAG = 0x1F1E6
_LAST_FLAG = 0x1F1FF


class Tokenizer:
    """The built-in token rules, or a custom function in their place."""

    def __init__(self, features: Features) -> None:
        self.cleaner = Cleaner(features)
        self.social = features.social
        self.stretches = WordSplitter()
        self.custom = None
        if features.tokenizer is not None:
            self.custom = plugins.resolve(features.tokenizer, "tokenizer")

    def tokens_of(self, text: str) -> list[str]:
        """The tokens of `text` as strings, for callers that are in no hurry."""
        tokens = Tokens()
        self.split(text, tokens)
        return tokens.texts(tokens.count)

    def split(self, text: str, tokens: Tokens) -> None:
        """Replace the contents of `tokens` by those of `text`."""
        if self.custom is not None:
            self._split_custom(text, tokens)
            return
        edges = self.stretches.find(tokens, self.cleaner.load(text, tokens))
        edge = self.stretches.take_plain(tokens, 0)
        while edge < edges:
            self._split_stretch(tokens, self.stretches.edges[edge], self.stretches.edges[edge + 1])
            edge = self.stretches.take_plain(tokens, edge + 2)

    def _split_stretch(self, tokens: Tokens, i: int, end: int) -> None:
        while i < end:
            code = tokens.codes[i]
            if code & characters.ALNUM:
                i = self._word(tokens, i)
            elif code & characters.SOLO:
                i = self._solo(tokens, i)
            elif self.social and code & characters.SIGN:
                i = self._sign(tokens, i)
            else:
                i += 1

    def _word(self, tokens: Tokens, start: int) -> int:
        """Add a word or a link. Returns where it ends. An apostrophe before a letter is inside."""
        key = self.stretches.plain_run(start)
        end = plain = start + word_splitter.size_of(key)
        while tokens.codes[end] & (characters.ALNUM | characters.MARK) or (
            _at(tokens, end) == ord("'") and _is_spaced_letter(tokens.codes[end + 1])
        ):
            end += 1
        if end > plain:
            key = tokens.key_of(start, end)
        tokens.add_keyed(key, start, end)
        if self.social and key in (_HTTP, _HTTPS, _WWW):
            return self._link(tokens, end, key)
        return end

    def custom_tokens(self, text: str) -> list[object]:
        assert self.custom is not None
        return list(self.custom(text))

    def _split_custom(self, text: str, tokens: Tokens) -> None:
        found = plugins.call(self.custom_tokens, text, "tokenizer")
        tokens.clear(len(text))
        for token in found:
            if not isinstance(token, str):
                raise BadRecord(f"the tokenizer gave a {type(token).__name__}", "tokenizer")
            if token:
                tokens.add_text(str(token))

    def _solo(self, tokens: Tokens, start: int) -> int:
        """Add an emoji or an unspaced character with its marks. Returns where it ends."""
        end, first = start + 1, tokens.codes[start]
        if characters.FIRST_JAMO <= first & characters.CODE <= characters.LAST_JAMO:
            while tokens.codes[end] == first:
                end += 1
            tokens.add(start, min(end, start + 2))
            return end
        if _is_flag(first) and _is_flag(tokens.codes[end]):
            end += 1
        while tokens.codes[end] & characters.MARK:
            if tokens.codes[end] & characters.CODE == characters.JOINER:
                if tokens.codes[end + 1] & (characters.SOLO | characters.LETTER) != characters.SOLO:
                    break
                end += 1
            end += 1
        tokens.add(start, end)
        return end

    def _link(self, tokens: Tokens, start: int, key: int) -> int:
        """Replace the last token by a link, if one goes on from it at `start`."""
        if key == _WWW:
            if _at(tokens, start) != ord(".") or not tokens.codes[start + 1] & characters.ALNUM:
                return start
        elif _at(tokens, start) != ord(":") or _at(tokens, start + 1) != ord("/"):
            return start
        end = start
        while tokens.codes[end] & (characters.ALNUM | characters.SIGN | characters.MARK):
            end += 1
        tokens.count -= 1
        tokens.add_text("<link>")
        return end

    def _sign(self, tokens: Tokens, start: int) -> int:
        """Add the mention, hashtag, emoticon or sign at `start`. Returns where it ends."""
        sign = _at(tokens, start)
        glued = start > 0 and tokens.codes[start - 1] & characters.ALNUM != 0
        if sign in b"@#" and not glued:
            end = _name_end(tokens, start + 1, characters.LETTER if sign == ord("#") else 0)
            if end > start + 1:
                if sign == ord("@"):
                    tokens.add_text("<user>")
                else:
                    tokens.add(start, end)
                    if _name_end(tokens, start + 1, 0) < end:
                        return start + 1  # the characters of an unspaced script are tokens too
                return _after_possessive(tokens, end)
        end = self._emoticon(tokens, start)
        if end > start:
            return end
        end = start + 1
        while tokens.codes[end] == tokens.codes[start]:
            end += 1
        if sign in b"!?$%.,:;-()/&*+=#@_" or tokens.codes[start] & characters.CODE in (
            _POUND,
            _EURO,
        ):
            tokens.add(start, min(end, start + 2))
        return end

    def _emoticon(self, tokens: Tokens, start: int) -> int:
        eyes = _at(tokens, start)
        end = start + 1
        if eyes in b":;=":
            end += _at(tokens, end) in b"-'"
            mouth = _at(tokens, end)
            if mouth in b")(][|*" or (
                mouth in b"dDpPoOsS/\\" and not tokens.codes[end + 1] & characters.ALNUM
            ):
                tokens.add_marked(eyes, end, end + 1, 0)
                while _at(tokens, end) == mouth:
                    end += 1
                return end
        elif eyes == ord("<"):
            end += _at(tokens, end) in b"/\\"  # a broken heart
            if _at(tokens, end) == ord("3"):
                tokens.add(start, end + 1)
                return end + 1
        elif eyes in b"^->" and _at(tokens, end) == ord("_") and _at(tokens, end + 1) in b"^-<":
            tokens.add(start, end + 2)
            return end + 2
        return start


def _at(tokens: Tokens, index: int) -> int:
    """The character at `index`, and 128 for any that is not ASCII or starts a keycap."""
    return min(tokens.codes[index] & (characters.CODE | characters.SOLO), 128)


def _is_flag(code: int) -> bool:
    return _FIRST_FLAG <= code & characters.CODE <= _LAST_FLAG


def _is_spaced_letter(code: int) -> bool:
    return code & (characters.LETTER | characters.SOLO) == characters.LETTER


def _name_end(tokens: Tokens, end: int, also: int) -> int:
    """A name has the characters of a word, underscores, and those of the class `also`."""
    also |= characters.ALNUM | characters.MARK
    while tokens.codes[end] & also or _at(tokens, end) == ord("_"):
        end += 1
    return end


def _after_possessive(tokens: Tokens, end: int) -> int:
    """Past the 's, 'll or the like that ends a name."""
    if _at(tokens, end) == ord("'") and _is_spaced_letter(tokens.codes[end + 1]):
        return _name_end(tokens, end + 1, 0)
    return end
