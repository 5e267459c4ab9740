"""Splits a text into tokens in one pass over its cleaned characters."""

from streamtext.errors import BadRecord
from streamtext.text import characters, plugins
from streamtext.text import tokens as keys
from streamtext.text.cleaner import Cleaner
from streamtext.text.features import Features
from streamtext.text.tokens import Tokens


def packed(word: str) -> int:
    """The key of a short ASCII word."""
    return sum([ord(letter) << (7 * place) for place, letter in enumerate(reversed(word))])


_HTTP = packed("http")
_HTTPS = packed("https")
_WWW = packed("ww")  # after letter runs are cut
_FIRST_FLAG = 0x1F1E6
_LAST_FLAG = 0x1F1FF


class Tokenizer:
    def __init__(self, features: Features) -> None:
        self.cleaner = Cleaner(features)
        self.social = features.social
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
        length = self.cleaner.load(text, tokens)
        in_word = characters.ALNUM | characters.MARK
        starts_token = characters.SOLO | (characters.SIGN if self.social else 0)
        i = 0
        while i < length:
            code = tokens.codes[i]
            if not code & characters.ALNUM:
                if not code & starts_token:
                    i += 1
                else:
                    i = self._solo(tokens, i) if code & characters.SOLO else self._sign(tokens, i)
                continue
            # The key is built as the word is read. An apostrophe before a letter stays inside.
            start = i
            key = seen = 0
            while code & in_word or (
                code & characters.CODE == 39 and tokens.codes[i + 1] & characters.LETTER
            ):
                key = ((key << 7) | (code & 127)) & keys.MASK
                seen |= code
                i += 1
                code = tokens.codes[i]
            if seen & characters.WIDE or i - start > keys.SHORT:
                key = tokens.key_of(start, i)
            elif self.social and key in (_HTTP, _HTTPS, _WWW):
                count = tokens.count
                i = self._link(tokens, i, key)
                if tokens.count > count:
                    continue
            count = tokens.count  # there is room: no token is shorter than a character
            tokens.keys[count] = key
            tokens.starts[count] = start
            tokens.ends[count] = i
            tokens.count = count + 1
            i += code & characters.CODE == 32

    def _split_custom(self, text: str, tokens: Tokens) -> None:
        assert self.custom is not None
        try:
            found = list(self.custom(text))
        except Exception as error:
            raise BadRecord(f"the tokenizer raised {error!r}", "tokenizer") from error
        tokens.clear(len(text))
        for token in found:
            if not isinstance(token, str):
                raise BadRecord(f"the tokenizer gave a {type(token).__name__}", "tokenizer")
            if token:
                tokens.add_text(str(token))

    def _solo(self, tokens: Tokens, start: int) -> int:
        """Add an emoji or an unspaced character with its marks. Returns where it ends."""
        end = start + 1
        if _is_flag(tokens.codes[start]) and _is_flag(tokens.codes[end]):
            end += 1
        while tokens.codes[end] & characters.MARK:
            end += 1
        tokens.add(start, end)
        return end

    def _link(self, tokens: Tokens, start: int, key: int) -> int:
        """Add a link if one goes on from its scheme at `start`. Returns where it ends."""
        if key == _WWW:
            if _at(tokens, start) != "." or not tokens.codes[start + 1] & characters.ALNUM:
                return start
        elif _at(tokens, start) != ":" or _at(tokens, start + 1) != "/":
            return start
        end = start
        while tokens.codes[end] & (characters.ALNUM | characters.SIGN | characters.MARK):
            end += 1
        tokens.add_text("<link>")
        return end

    def _sign(self, tokens: Tokens, start: int) -> int:
        """Add the mention, hashtag, emoticon or sign at `start`. Returns where it ends."""
        sign = _at(tokens, start)
        glued = start > 0 and tokens.codes[start - 1] & characters.ALNUM != 0
        if sign in "@#" and not glued:
            end = _name_end(tokens, start + 1)
            if end > start + 1:
                if sign == "#":
                    tokens.add(start, end)
                    return end
                tokens.add_text("<mention>")
                return end
        end = self._emoticon(tokens, start)
        if end > start:
            return end
        end = start + 1
        while _at(tokens, end) == sign:
            end += 1
        if sign in "!?$£€%.,:;-()/&*+=#@_":
            tokens.add(start, min(end, start + 2))
        return end

    def _emoticon(self, tokens: Tokens, start: int) -> int:
        eyes = _at(tokens, start)
        end = start + 1
        if eyes in ":;=":
            end += _at(tokens, end) in "-'"
            mouth = _at(tokens, end)
            if mouth in ")(][|*" or (
                mouth in "dDpPoOsS/\\" and not tokens.codes[end + 1] & characters.ALNUM
            ):
                tokens.add_marked(ord(eyes), end, end + 1, 0)
                while _at(tokens, end) == mouth:
                    end += 1
                return end
        elif eyes == "<" and _at(tokens, end) == "3":
            tokens.add(start, end + 1)
            return end + 1
        elif eyes in "^->" and _at(tokens, end) == "_" and _at(tokens, end + 1) in "^-<":
            tokens.add(start, end + 2)
            return end + 2
        return start


def _at(tokens: Tokens, index: int) -> str:
    return chr(tokens.codes[index] & characters.CODE)


def _is_flag(code: int) -> bool:
    return _FIRST_FLAG <= code & characters.CODE <= _LAST_FLAG


def _name_end(tokens: Tokens, end: int) -> int:
    while tokens.codes[end] & (characters.ALNUM | characters.MARK) or _at(tokens, end) == "_":
        end += 1
    return end
