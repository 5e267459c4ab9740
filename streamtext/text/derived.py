"""Features derived from single words. Each is a token, named with a mark.

!good    follows a negation        lovel*   prefix        *ing   suffix
<caps>   a word in capitals        [ov]     character n-gram, with _ at a word's edge
"""

from streamtext.text import characters
from streamtext.text import tokens as keys
from streamtext.text.buffers import zeros
from streamtext.text.features import Features
from streamtext.text.tokenizer import packed
from streamtext.text.tokens import Tokens

_STAR = ord("*")
_BANG = ord("!")
_CASE_BITS = packed(" " * 8)
_NEGATORS = "no not nor never nothing cannot cant dont didnt doesnt isnt wasnt wont aint without"


def _slot(key: int) -> int:
    return ((key * keys.STIR) & keys.MASK) >> 55


class Deriver:
    def __init__(self, features: Features) -> None:
        self.negation = features.negation
        self.negators = zeros("Q", 512)  # no two share a slot
        for word in _NEGATORS.split():
            self.negators[_slot(packed(word))] = packed(word)
        self.prefix = features.prefix
        self.suffix = features.suffix
        self.shortest, self.longest = features.char_ngrams or (0, 0)
        self.capitals = features.case == "mark"
        self.hashtags = features.social
        self.active = any(
            (self.negation, self.prefix, self.suffix, self.longest, self.capitals, self.hashtags)
        )

    def derive(self, tokens: Tokens) -> None:
        """Mark negated words in place, and append the other tokens after the text's own."""
        scope = 0
        for i in range(tokens.count):
            start, end = tokens.starts[i], tokens.ends[i]
            code = tokens.codes[start]
            word = i
            if self.hashtags and code & characters.CODE == ord("#") and end - start > 2:
                start += 1
                word = tokens.add(start, end)
            elif not code & characters.ALNUM or code & characters.CODE == ord("<"):
                scope = 0  # a sign, an emoji, a link or a mention
                continue
            if 0 < self.prefix <= end - start:
                tokens.add_prefix(word, self.prefix, _STAR)
            if self.negation and self._negates(tokens, i):
                scope = self.negation
            elif scope:
                scope -= 1
                tokens.move(tokens.add_marked(_BANG, start, end, 0), i)
                tokens.count -= 1
            if 0 < self.suffix <= end - start:
                tokens.add_marked(_STAR, end - self.suffix, end, 0)
            if self.capitals:
                self._capitals(tokens, start, end)
            if self.longest:
                self._pieces(tokens, start, end)

    def _negates(self, tokens: Tokens, index: int) -> bool:
        end = tokens.ends[index]
        if end > 2 and tokens.codes[end - 2] & characters.CODE == ord("'"):
            return (tokens.codes[end - 1] & characters.CODE) | 32 == ord("t")  # type: ignore[no-any-return]
        key = tokens.keys[index]
        key |= (key >> 1) & _CASE_BITS  # lower-cases ASCII letters
        return self.negators[_slot(key)] == key  # type: ignore[no-any-return]

    def _capitals(self, tokens: Tokens, start: int, end: int) -> None:
        for i in range(start, end):
            if tokens.codes[i] & (characters.LETTER | characters.UPPER) == characters.LETTER:
                return
        if end - start > 1 and tokens.codes[start] & characters.UPPER:
            tokens.add_text("<caps>")

    def _pieces(self, tokens: Tokens, start: int, end: int) -> None:
        tokens.add_marked(95, start, end, 95)
        tokens.count -= 1  # only its spelling is wanted
        first, last = tokens.starts[tokens.count], tokens.ends[tokens.count]
        for size in range(self.shortest, self.longest + 1):
            for at in range(first, last - size + 1):
                tokens.add_marked(91, at, at + size, 93)
