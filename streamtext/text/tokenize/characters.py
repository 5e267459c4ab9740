"""What each character is, and what it folds to, as one 32-bit entry.

The low 21 bits are the folded code point and the rest are flags. Entries are made the first time
a character is met, so that start-up costs nothing.
"""

import unicodedata

from streamtext.base.buffers import Buffer, zeros

CODE = 0x1FFFFF
UPPER = 1 << 21
ODD = 1 << 22  # no space, and no ASCII letter or digit
ALNUM = 1 << 23  # starts or continues a word
LETTER = 1 << 24
MARK = 1 << 25  # belongs to the character before it
SOLO = 1 << 26  # a token by itself: emoji, and scripts written without spaces
SIGN = 1 << 27  # punctuation
PLAIN = 1 << 28  # needs no cleaning
KNOWN = 1 << 29
UNSTABLE = 1 << 30  # composition may change it
SPACE = 1 << 31  # ends a token and is in none; its code point is 0
WIDE = CODE & ~127  # not ASCII

_UNSPACED = (
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x0F00, 0x109F),  # Tibetan, Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x2E80, 0x9FFF),  # kana, Han
    (0xF900, 0xFAFF),
    (0x20000, 0x3FFFF),
)
_INVISIBLE = (
    (0x0640, 0x0640),  # Arabic's stretching stroke
    (0x20E3, 0x20E3),  # keycap
    (0xFE00, 0xFE0F),  # variation selectors
    (0x1F3FB, 0x1F3FF),  # skin tones
    (0xE0100, 0xE01EF),
)
_PICTURES = ((0x1F000, 0x1FAFF),)  # also those newer than this Python's Unicode tables
_HANGUL_TAILS = ((0x1160, 0x11FF),)
_LOOKALIKES = {"’": "'", "‘": "'", "ʼ": "'", "´": "'", "`": "'", "。": ".", "、": ",", "…": "."}
_ZERO_WIDTH_SPACE = 0x200B

_tables: dict[tuple[bool, bool], Buffer] = {}


def table(keep_case: bool, signs: bool) -> Buffer:
    """The entries made so far, by code point; 0 where `classify` has yet to be asked."""
    if (keep_case, signs) not in _tables:
        _tables[keep_case, signs] = zeros("I", 0x110000)
    return _tables[keep_case, signs]


def classify(point: int, keep_case: bool, signs: bool) -> int:
    """The entry for a code point. One that is only KNOWN is to be dropped from the text."""
    original = chr(point)
    if _within(point, _INVISIBLE) or (
        unicodedata.category(original) == "Cf" and point != _ZERO_WIDTH_SPACE
    ):
        return KNOWN
    plain = _LOOKALIKES.get(original) or unicodedata.normalize("NFKC", original)
    if len(plain) > 1:
        plain = original
    folded = plain.casefold() if len(plain.casefold()) == 1 else plain.lower()[0]
    character = plain if keep_case else folded
    kind = _kind(character)
    if kind == SIGN and not signs and character != "'":
        kind = 0
    entry = KNOWN | kind | (ord(character) if kind else SPACE)
    if plain.isupper():
        entry |= UPPER
    if kind and not (character.isascii() and kind & ALNUM):
        entry |= ODD
    if kind == MARK or not unicodedata.is_normalized("NFC", original):
        return entry | UNSTABLE
    return entry if original in "<&\\" else entry | PLAIN


def _kind(character: str) -> int:
    point, category = ord(character), unicodedata.category(character)
    if category[0] == "M" or _within(point, _HANGUL_TAILS):
        return MARK
    if category[0] == "L":
        return SOLO if _within(point, _UNSPACED) else ALNUM | LETTER
    if category[0] == "N":
        return ALNUM
    if category == "So" or _within(point, _PICTURES):
        return SOLO
    return SIGN if category[0] in "PS" else 0


def _within(point: int, ranges: tuple[tuple[int, int], ...]) -> bool:
    return any(low <= point <= high for low, high in ranges)
