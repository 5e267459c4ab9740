"""Features derived from single words. Each is a token, named with a mark.

!good    follows a negation        lovel*   prefix        *ing   suffix
<caps>   a word in capitals        [ov]     character n-gram, with _ at a word's edge
"""

from dataclasses import replace

from streamtext.base import machine
from streamtext.base.buffers import Buffer, zeros
from streamtext.text.features import Features
from streamtext.text.tokenize import tokens as kinds
from streamtext.text.tokenize.tokenizer import Tokenizer
from streamtext.text.tokenize.tokens import Tokens

_NEGATIONS = """no not nor never nothing nobody noone none nowhere neither without cannot cant dont
didnt doesnt isnt wasnt wont aint arent werent hasnt havent hadnt couldnt wouldnt shouldnt"""
_SMALL = 0x2020202020202020  # the bits that make capitals small letters
_APOSTROPHE_T = int.from_bytes(b"'t", "little")


def _slot(word: int) -> int:
    factor = 0x4C4B91FE6C148FC7  # one for which no two negations share a slot
    return (word * factor >> 58) & 63


def _negators() -> Buffer:
    table = zeros("Q", 64)
    for word in _NEGATIONS.split():
        packed = int.from_bytes(word.encode(), "little")
        table[_slot(packed)] = packed
    return table


_NEGATORS = _negators()


def _negates(tokens: Tokens, start: int, end: int) -> bool:
    """Two tests that seldom pass, so that they are predicted."""
    ending = machine.load_eight(tokens.utf8, end - 8)
    if ending >> 48 | 0x2000 == _APOSTROPHE_T:
        return end - start > 1
    word = (ending | _SMALL) >> (8 * (start - end) & 63)  # all of it, if it has up to eight bytes
    return _NEGATORS[_slot(word)] == word and end - start <= 8


class DerivedFeatures:
    """Adds to a text's tokens those that the settings ask for."""

    def __init__(self, features: Features) -> None:
        self.negation = features.negation
        self.scope = 0  # how many more words are negated
        self.prefix = features.prefix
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
        words, room = tokens.count, 2 * tokens.used  # enough for the prefixes
        tokens.reserve(words, room)
        count, at, prefix, wide = words, tokens.used, self.prefix, not tokens.ascii
        self.scope = 0
        busy: int = self.others
        for i in range(words):
            start, end, kind = tokens.starts[i], tokens.ends[i], tokens.kinds[i]
            if busy | kind >> 1 or _negates(tokens, start, end):
                tokens.count, tokens.used = count, at
                start, kind = self._derive_rarer(tokens, i), kind != 0
                tokens.reserve(words, room)
                count, at, busy = tokens.count, tokens.used, self.scope | self.others
            if prefix:
                size = tokens.after(start, prefix) - start if wide and kind else prefix
                # It is written, and then counted if wanted: which words are cannot be predicted.
                tokens.starts[count], tokens.ends[count] = at, at + size + 1
                machine.copy(tokens.utf8, at, tokens.utf8, start, size)
                tokens.utf8[at + size] = ord("*")
                wanted = kind & (start + size <= end)
                at += (size + 1) & -wanted
                count += wanted
        tokens.count, tokens.used = count, at

    def _derive_rarer(self, tokens: Tokens, i: int) -> int:
        """All but the prefix, from one token. Returns where its word starts."""
        start: int = tokens.starts[i]
        end, kind = tokens.ends[i], tokens.kinds[i]
        negates = _negates(tokens, start, end)
        if kind == kinds.HASHTAG and self.hashtags:
            start += 1
            tokens.add(start, end, kinds.WORD)
        if kind == kinds.OTHER:
            self.scope = 0
            return start
        if negates:
            self.scope = self.negation
        elif self.scope:
            self.scope -= 1
            tokens.move(tokens.add_marked(ord("!"), start, end, 0), i)
            tokens.count -= 1
        if self.others:
            self._others(tokens, start, end)
        return start

    def _others(self, tokens: Tokens, start: int, end: int) -> None:
        length = tokens.length(start, end)
        if 0 < self.suffix <= length:
            tokens.add_marked(ord("*"), tokens.after(start, length - self.suffix), end, 0)
        if not self.longest:
            return
        first = tokens.used
        tokens.add_marked(ord("_"), start, end, ord("_"))
        tokens.count -= 1  # only its spelling is wanted
        for size in range(self.shortest, self.longest + 1):
            at = first
            for _ in range(length + 3 - size):
                tokens.add_marked(ord("["), at, tokens.after(at, size), ord("]"))
                at = tokens.after(at, 1)

    def mark_capitals(self, text: str, tokens: Tokens) -> None:
        """Append a token for each word of `text` that is in capitals."""
        assert self.cased is not None
        self.cased.split(text, self.cased_tokens)
        for _ in range(self.cased.rules.count_capitals(self.cased_tokens)):
            tokens.add_text("<caps>")
