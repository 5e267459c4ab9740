"""Splits a text into tokens. Most are settled by two bytes; `TokenRules` reads the others."""

from collections.abc import Iterable
from functools import cache
from string import ascii_letters, digits, punctuation

from streamtext.base import hashing, machine, plugins
from streamtext.base.buffers import Buffer, zeros
from streamtext.errors import BadRecord
from streamtext.text.features import Features
from streamtext.text.tokenize import rules
from streamtext.text.tokenize import tokens as token_arrays
from streamtext.text.tokenize.cleaner import Cleaner
from streamtext.text.tokenize.rules import TokenRules
from streamtext.text.tokenize.tokens import Tokens

_WINDOW = 56  # bytes at a time; 64 are classified, so that a word seldom goes on past them
_PADDING = 64  # zeros after the text
# The flags of a first byte. Above them is its character's size, and from bit 4 on, a bit for each
# reason to use the rules.
_WORD, _KEPT = 1, 2
_HAN = bytes(range(0xE4, 0xEA))  # these start U+4000 to U+9FFF, each of which is a token


@cache
def _flags(social: bool) -> Buffer:
    """Of a candidate's first byte, and from 256 on of the byte that follows the candidate.

    A candidate is a run of ASCII letters and digits, or one other character. If the two bytes share
    no flag, and it is not a repeated sign, it is a token as it stands or else nothing.
    """
    alphanumeric, signs = (ascii_letters + digits).encode(), punctuation.encode()
    other_scripts = [byte for byte in range(128, 256) if byte not in _HAN]
    reasons: list[tuple[Iterable[int], Iterable[int]]] = [
        (other_scripts, range(256)),
        (range(256), other_scripts),
        (alphanumeric, alphanumeric + b"'"),
    ]
    if social:
        reasons += [(b"h", b":"), (b"w", b".")]  # links
        reasons += [(b"@#:;=<", alphanumeric + signs + _HAN), (b"^->", b"_")]  # names, emoticons
    flags = zeros("I", 512)
    for byte in range(256):
        kept = byte in alphanumeric + _HAN or (social and byte < 128 and rules.is_token(byte))
        flags[byte] = (
            (3 if byte in _HAN else 1) << 2 | _KEPT * kept | _WORD * (byte in alphanumeric)
        )
    for bit, (firsts, followers) in enumerate(reasons, 4):
        for place in [*firsts, *[256 + byte for byte in followers]]:
            flags[place] |= 1 << bit
    return flags


class Tokenizer:
    """The built-in token rules, or a custom function in their place."""

    def __init__(self, features: Features) -> None:
        self.cleaner = Cleaner(features)
        self.rules = TokenRules(self.cleaner)
        self.flags = _flags(features.social)
        # The ASCII signs that can start a token. Without `social`, only those of keycaps can.
        self.first_sign, self.last_sign = b"!~" if features.social else b"#*"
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
        else:
            self.cleaner.load(text, tokens)
            self._split_cleaned(tokens)

    def _split_cleaned(self, tokens: Tokens) -> None:
        """By bit masks: a loop over characters would stall at the end of every word."""
        window, stop = token_arrays.START, tokens.used
        tokens.reserve(stop, _PADDING)
        for at in range(0, 64, 16):
            machine.store_block(tokens.utf8, stop + at, machine.repeated(0))
        tokens.used += _PADDING
        count, end = 0, window
        while window < stop:
            # A bit for each ASCII letter or digit, and for each other possible start.
            words = others = 0
            for at in range(0, 64, 16):
                block = machine.load_block(tokens.utf8, window + at)
                letters = machine.between(block | machine.repeated(32), ord("a"), ord("z"))
                bits = machine.high_bits(letters | machine.between(block, ord("0"), ord("9")))
                words |= bits << at
                signs = machine.between(block, self.first_sign, self.last_sign)
                bits = machine.high_bits(signs | machine.between(block, 0xC0, 0xFF))
                others |= bits << at
            starts = (words & ~(words << 1) | others & ~words) & (hashing.MASK >> (64 - _WINDOW))
            word_ends = ~words | ~(hashing.MASK >> 1)
            while starts:
                start = machine.trailing_zeros(starts)
                starts &= starts - 1
                run = machine.trailing_zeros(word_ends >> start)
                start += window
                flags = self.flags[tokens.utf8[start]]
                end = start + max(run, flags >> 2 & 3)
                following = tokens.utf8[end]
                if flags & self.flags[256 + following] or tokens.utf8[end - 1] == following:
                    tokens.count = count
                    end = self.rules.read(tokens, start, run)
                    count = tokens.count
                    if end - window >= _WINDOW:
                        break
                    starts = (starts >> (end - window) | 1) << (end - window)
                else:  # written even if it is not kept, to spare a branch
                    tokens.starts[count], tokens.ends[count] = start, end
                    tokens.kinds[count] = flags & 1
                    count += flags >> 1 & 1
            window = max(window + _WINDOW, end)
        tokens.count = count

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
