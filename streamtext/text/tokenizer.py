"""Splits a text into tokens in one pass over its cleaned characters."""

from streamtext.errors import BadRecord
from streamtext.text import characters, plugins
from streamtext.text import tokens as keys
from streamtext.text.buffers import zeros
from streamtext.text.cleaner import Cleaner
from streamtext.text.features import Features
from streamtext.text.tokens import Tokens


def packed(word: str) -> int:
    """The key of a short ASCII word."""
    return sum([ord(letter) << (7 * place) for place, letter in enumerate(reversed(word))])


_HTTP = packed("http")
_HTTPS = packed("https")
_WWW = packed("ww")  # after letter runs are cut
_ONE = 1
_ROOMY = 1 << 16
_POUND, _EURO = map(ord, "£€")
_FIRST_FLAG = 0x1F1E6
_LAST_FLAG = 0x1F1FF


class Tokenizer:
    def __init__(self, features: Features) -> None:
        self.cleaner = Cleaner(features)
        self.social = features.social
        self.edges = zeros("Q", 64)
        self.windows = zeros("Q", 64)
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
        edges = self._find_stretches(tokens, self.cleaner.load(text, tokens))
        for edge in range(0, edges, 2):
            size = self.edges[edge + 1] - self.edges[edge]
            start = self.edges[edge] & (characters.ODD - 1)
            if size > keys.SHORT:
                self._split_stretch(tokens, start, start + (size & (characters.ODD - 1)))
                continue
            # A short ASCII word. There is room: no token is shorter than a character.
            count = tokens.count
            tokens.keys[count] = self.windows[start + size - 1] & ((_ONE << (7 * size)) - 1)
            tokens.starts[count] = start
            tokens.ends[count] = start + size
            tokens.count = count + 1

    def _find_stretches(self, tokens: Tokens, length: int) -> int:
        """Fill `edges` with where each stretch between spaces starts and ends; returns how many.

        Word lengths cannot be predicted, so nothing here branches. An edge also counts the ODD
        characters before it, in its high bits, so only a short plain stretch has a small size.
        `windows` gets the key of the nine characters up to each place.
        """
        if length >= len(self.edges) - 2 or len(self.edges) > _ROOMY + 16 * length:
            self.edges = zeros("Q", 2 * length + 64)
            self.windows = zeros("Q", 2 * length + 64)
        count = place = window = last = 0
        for i in range(length + 1):
            code = tokens.codes[i]
            self.edges[count] = place
            count += (code ^ last) >> 31
            last = code
            place += 1 + (code & characters.ODD)
            window = ((window << 7) | (code & 127)) & keys.MASK
            self.windows[i] = window
        return count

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
        end = start + 1
        while tokens.codes[end] & (characters.ALNUM | characters.MARK) or (
            _at(tokens, end) == ord("'") and tokens.codes[end + 1] & characters.LETTER
        ):
            end += 1
        key = tokens.keys[tokens.add(start, end)]
        if self.social and key in (_HTTP, _HTTPS, _WWW):
            return self._link(tokens, end, key)
        return end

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
            end = _name_end(tokens, start + 1)
            if end > start + 1:
                if sign == ord("#"):
                    tokens.add(start, end)
                    return end
                tokens.add_text("<mention>")
                return end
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
        elif eyes == ord("<") and _at(tokens, end) == ord("3"):
            tokens.add(start, end + 1)
            return end + 1
        elif eyes in b"^->" and _at(tokens, end) == ord("_") and _at(tokens, end + 1) in b"^-<":
            tokens.add(start, end + 2)
            return end + 2
        return start


def _at(tokens: Tokens, index: int) -> int:
    """The character at `index`, and 128 for any that is not ASCII."""
    return min(tokens.codes[index] & characters.CODE, 128)


def _is_flag(code: int) -> bool:
    return _FIRST_FLAG <= code & characters.CODE <= _LAST_FLAG


def _name_end(tokens: Tokens, end: int) -> int:
    while tokens.codes[end] & (characters.ALNUM | characters.MARK) or _at(tokens, end) == ord("_"):
        end += 1
    return end
