"""What each character is, and what it folds to, as one 64-bit entry.

The low 21 bits are the folded code point, and flags follow. Bits 29 to 31 are its size in UTF-8,
and the high half is those bytes. Beyond ASCII, an entry is made the first time its character is
met, so that start-up costs little.
"""

import re
import unicodedata

from streamtext.base.buffers import Buffer, zeros

CODE = 0x1FFFFF
UPPER = 1 << 21
ALNUM = 1 << 22  # starts or continues a word
LETTER = 1 << 23
MARK = 1 << 24  # belongs to the character before it
SOLO = 1 << 25  # a token by itself: emoji, and scripts written without spaces
SIGN = 1 << 26  # punctuation
INVISIBLE = 1 << 27  # dropped from the text, unless it joins an emoji
UNSTABLE = 1 << 28  # cannot be folded alone: an accent, or one that folds to several

JOINER = 0x200D  # makes one emoji of two
KEYCAP = 0x20E3  # makes an emoji of the digit, # or * before it
FIRST_TAG, LAST_TAG = 0xE0020, 0xE007F  # spell a region after a flag
FIRST_JAMO, LAST_JAMO = 0x3131, 0x318E  # Korean letters that are written alone, as in ㅠㅠ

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
    (0x034F, 0x034F),  # grapheme joiner
    (0x115F, 0x1160),  # Hangul fillers, as are the next two
    (0x3164, 0x3164),
    (0xFFA0, 0xFFA0),
    (0x17B4, 0x17B5),  # Khmer's inherent vowels
    (0x180B, 0x180F),  # Mongolian's variation selectors
    (0xFE00, 0xFE0F),  # variation selectors
    (0x1F3FB, 0x1F3FF),  # skin tones
    (0xE0100, 0xE01EF),
)
_PICTURES = ((0x1F000, 0x1FAFF),)  # also those newer than this Python's Unicode tables
# Unicode's emoji that are not of the category So, or that have a compatibility form.
_OTHER_EMOJI = frozenset("‼⁉™ℹ↔◻◼◽◾⤴⤵〰〽㊗㊙🈁🈂🈚🈯🈲🈳🈴🈵🈶🈷🈸🈹🈺🉐🉑")
_ACCENTS = ((0x0300, 0x036F),)  # some compose with a letter only once it is folded
_HANGUL_TAILS = ((0x1160, 0x11FF),)
_APOSTROPHES = "’‘ʼ´`｀"
_SIGN_NAMES = {
    "QUESTION MARK": "?",
    "EXCLAMATION MARK": "!",
    "FULL STOP": ".",
    "DANDA": ".",
    "SEMICOLON": ";",
    "COMMA": ",",
}
_ZERO_WIDTH_SPACE = 0x200B
# Composition takes time quadratic in a run of marks, so it is broken off (Unicode annex 15).
_LONG_RUN = re.compile(r"[^\w\x00-\x7f]{30}")
_NOT_ASCII = re.compile(r"[`\x80-\U0010ffff]+")
_NO_COMPOSITION = "\u034f"

_tables: dict[tuple[bool, bool], Buffer] = {}


def table(keep_case: bool, signs: bool) -> Buffer:
    """The entries made so far, by code point; 0 where `classify` has yet to be asked."""
    if (keep_case, signs) not in _tables:
        entries = zeros("Q", 0x110000)
        for point in range(128):
            entries[point] = classify(point, keep_case, signs)
        _tables[keep_case, signs] = entries
    return _tables[keep_case, signs]


def compatible(character: str) -> str:
    """A character's compatibility form (NFKC), but emoji and lone Korean letters stay as they are.

    Other scripts' punctuation is written as in English, and an invisible character as nothing.
    """
    point, category = ord(character), unicodedata.category(character)
    if character in _OTHER_EMOJI or point == JOINER or FIRST_TAG <= point <= LAST_TAG:
        return character
    if _within(point, _INVISIBLE) or (category == "Cf" and point != _ZERO_WIDTH_SPACE):
        return ""
    if FIRST_JAMO <= point <= LAST_JAMO:
        return character
    if character in _APOSTROPHES:
        return "'"
    form = unicodedata.normalize("NFKC", character).replace("\u0640", "")  # invisible, as above
    if "HALFWIDTH HANGUL" in (name := unicodedata.name(character, "")):
        return LONE_JAMO[ord(form)]
    if category == "Po" and len(form) == 1:
        return next((sign for part, sign in _SIGN_NAMES.items() if part in name), form)
    return f" {form}" if "FRACTION" in name else form  # 1½ is not 11/2


# From the letters that make up syllables to those that are written alone.
LONE_JAMO = {
    ord(unicodedata.normalize("NFKC", chr(point))): chr(point)
    for point in range(FIRST_JAMO, LAST_JAMO + 1)
}


class _Forms(dict[int, str]):
    """`compatible` as a table for `str.translate`."""

    def __missing__(self, point: int) -> str:
        if len(self) > 50_000:
            self.clear()
        self[point] = form = compatible(chr(point))
        return form


_forms = _Forms()


def _compatible_run(run: re.Match[str]) -> str:
    return run[0].translate(_forms)


def normalised(text: str, keep_case: bool) -> str:
    """In compatibility forms, composed, and with full case folding unless `keep_case`."""
    text = _NOT_ASCII.sub(_compatible_run, text)
    if text.isascii():
        return text if keep_case else text.lower()
    text = _LONG_RUN.sub(r"\g<0>" + _NO_COMPOSITION, text)
    if not keep_case:
        # The dot of a Turkish İ would make İstanbul and istanbul two words.
        text = unicodedata.normalize("NFD", text).casefold().replace("i\u0307", "i")
    return unicodedata.normalize("NFC", text).replace(_NO_COMPOSITION, "")


def classify(point: int, keep_case: bool, signs: bool) -> int:
    """The entry for a code point. Whatever is in no token folds to a space."""
    original = chr(point)
    if not (character := normalised(original, keep_case)):
        return INVISIBLE
    several = len(character) > 1
    if several:  # so a text that has it is normalised before it is read
        character = original
    kind = _kind(character)
    if kind == SIGN and not signs and character not in "'#*":  # parts of words and keycaps
        kind = 0
    character = character if kind else " "
    utf8 = character.encode()
    entry = int.from_bytes(utf8, "little") << 32 | len(utf8) << 29 | kind | ord(character)
    if joins_emoji(point):
        entry |= INVISIBLE
    if character.isupper():
        entry |= UPPER
    return entry | UNSTABLE if several or _within(point, _ACCENTS) else entry


def joins_emoji(point: int) -> bool:
    return point in (JOINER, KEYCAP) or FIRST_TAG <= point <= LAST_TAG


def _kind(character: str) -> int:
    point, category = ord(character), unicodedata.category(character)
    if category[0] == "M" or _within(point, _HANGUL_TAILS) or joins_emoji(point):
        return MARK
    if character in _OTHER_EMOJI:
        return SOLO
    if category[0] == "L":
        return LETTER | (SOLO if _within(point, _UNSPACED) else ALNUM)
    if category[0] == "N":
        return ALNUM
    if category == "So" or _within(point, _PICTURES):
        return SOLO
    return SIGN if category[0] in "PS" else 0


def _within(point: int, ranges: tuple[tuple[int, int], ...]) -> bool:
    return any(low <= point <= high for low, high in ranges)
