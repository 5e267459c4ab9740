"""Users' text as a terminal should get it."""

import re
import unicodedata

# Controls, line separators, direction overrides, and halves of surrogate pairs.
_ACTIVE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: object) -> str:
    """`text` on one line, with whatever a terminal would act on spelled out."""
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def fitted(text: str, columns: int, *, pad: bool = False) -> str:
    """`inert` text, cut to so many of a terminal's columns."""
    shown = inert(" ".join(text[: 8 * columns].split()))
    widths = [_width(character) for character in shown]
    if sum(widths) > columns:
        while sum(widths) >= columns:
            widths.pop()
        shown, widths = shown[: len(widths)] + "…", [*widths, 1]
    return shown + " " * (columns - sum(widths)) * pad


def _width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
