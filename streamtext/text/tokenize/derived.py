"""Features derived from single words. Each is a token, named with a mark.

!good    follows a negation        lovel*   prefix        *ing   suffix
<caps>   a word in capitals        [ov]     character n-gram, with _ at a word's edge
"""

from dataclasses import replace

from streamtext.base.buffers import Buffer, zeros
from streamtext.text.features import Features
from streamtext.text.tokenize import characters, keys
from streamtext.text.tokenize.tokenizer import Tokenizer, packed
from streamtext.text.tokenize.tokens import Tokens

_STAR = ord("*")
_BANG = ord("!")
_CASE_BITS = packed(" " * 8)
_NEGATIONS = """no not nor never nothing nobody noone none nowhere neither without cannot cant dont
didnt doesnt isnt wasnt wont aint arent werent hasnt havent hadnt couldnt wouldnt shouldnt"""


def _slot(key: int) -> int:
    return (key * keys.STIR >> 53) & 2047


def _negators() -> Buffer:
    table = zeros("Q", 2048)  # no two share a slot
    for word in _NEGATIONS.split():
        table[_slot(packed(word))] = packed(word)
    return table


_NEGATORS = _negators()


def _negates(tokens: Tokens, key: int, end: int, code: int) -> int:
    if end > 2 and tokens.codes[end - 2] & code == ord("'"):
        return (tokens.codes[end - 1] & code) | 32 == ord("t")  # type: ignore[no-any-return]
    key |= (key >> 1) & _CASE_BITS  # lower-cases ASCII letters
    return _NEGATORS[_slot(key)] == key  # type: ignore[no-any-return]


def _is_spaced(tokens: Tokens, start: int, end: int) -> bool:
    """Whether a hashtag's name is a word. An unspaced one's characters are tokens already."""
    seen = 0
    for i in range(start, end):
        seen |= tokens.codes[i]
    return end - start > 2 and not seen & characters.SOLO


class DerivedFeatures:
    """Adds to a text's tokens those that the settings ask for."""

    def __init__(self, features: Features) -> None:
        self.negation = features.negation
        self.prefix = features.prefix
        self.keyed = keys.SINGLE if 0 < self.prefix < keys.SHORT else 0
        self.head = int.from_bytes(b"\xff" * (self.prefix % keys.SHORT))
        self.star = (self.head + 1) * _STAR
        self.suffix = features.suffix
        self.shortest, self.longest = features.char_ngrams or (0, 0)
        self.cased = None  # the tokenizer that finds words in capitals
        if features.case == "mark" and features.tokenizer is None:
            self.cased = Tokenizer(replace(features, case="keep"))
        self.cased_tokens = Tokens()
        self.hashtags = features.social
        self.others = any((self.suffix, self.longest))
        self.active = any((self.negation, self.prefix, self.hashtags, self.others))

    def derive(self, tokens: Tokens) -> None:
        """Mark negated words in place, and append the other tokens after the text's own."""
        scope, words = 0, tokens.count
        tokens.reserve(2 * words)
        code, alnum = characters.CODE, characters.ALNUM
        for i in range(words):
            key, start, end = tokens.keys[i], tokens.starts[i], tokens.ends[i]
            first = tokens.codes[start] & (code | alnum)
            # Not a sign, an emoji, a link or a mention. Without a branch: they come at random.
            word = (first >= alnum) & (first != alnum | ord("<"))
            negates = _negates(tokens, key, end, code)
            if first & code == ord("#") and self.hashtags and _is_spaced(tokens, start, end):
                start += 1
                key = tokens.keys[tokens.add(start, end)]
                word = 1
            self._prefix(tokens, key, start, word & (end - start >= self.prefix))
            if not (negates | scope | self.others):
                continue
            scope &= -word
            if negates and word:
                scope = self.negation
            elif scope:
                scope -= 1
                tokens.move(tokens.add_marked(_BANG, start, end, 0), i)
                tokens.count -= 1
            if self.others and word:
                self._others(tokens, start, end)
                tokens.reserve(2 * (words - i))

    def _prefix(self, tokens: Tokens, key: int, start: int, wanted: int) -> int:
        """Add the start of a word if `wanted`. One made from a short key has no span."""
        if key < self.keyed:
            tokens.keys[tokens.count] = (key & self.head) | self.star
            tokens.count += wanted
        elif wanted and self.prefix:
            tokens.add_marked(0, start, start + self.prefix, _STAR)
        return 0

    def _others(self, tokens: Tokens, start: int, end: int) -> None:
        if 0 < self.suffix <= end - start:
            tokens.add_marked(_STAR, end - self.suffix, end, 0)
        if self.longest:
            self._pieces(tokens, start, end)

    def mark_capitals(self, text: str, tokens: Tokens) -> None:
        """Append a token for each word of `text` that is in capitals."""
        assert self.cased is not None
        cased = self.cased_tokens
        self.cased.split(text, cased)
        for word in range(cased.count):
            start, end = cased.starts[word], cased.ends[word]
            start += cased.codes[start] & characters.CODE == ord("#")
            if end - start > 1 and cased.codes[start] & characters.UPPER:
                for i in range(start, end):
                    if cased.codes[i] & (characters.LETTER | characters.UPPER) == characters.LETTER:
                        break
                else:
                    tokens.add_text("<caps>")

    def _pieces(self, tokens: Tokens, start: int, end: int) -> None:
        tokens.add_marked(ord("_"), start, end, ord("_"))
        tokens.count -= 1  # only its spelling is wanted
        first, last = tokens.starts[tokens.count], tokens.ends[tokens.count]
        for size in range(self.shortest, self.longest + 1):
            for at in range(first, last - size + 1):
                tokens.add_marked(ord("["), at, at + size, ord("]"))
