"""goml's tokens: a sanitiser deletes characters, and the rest is lower-cased and split."""

from collections.abc import Callable

from streamtext.errors import ConfigError

# Whether each keeps only ASCII, keeps digits, and keeps the space.
SANITIZERS = {
    "OnlyWordsAndNumbers": (False, True, True),
    "OnlyWords": (False, False, True),
    "OnlyLetters": (False, False, False),
    "OnlyAsciiWordsAndNumbers": (True, True, True),
    "OnlyAsciiWords": (True, False, True),
    "OnlyAsciiLetters": (True, False, False),
}
_SHORTEST = 3  # goml learns no word of fewer UTF-8 bytes


class _Sanitizer(dict[int, str | None]):
    """A table for `str.translate`, filled as characters are met."""

    def __init__(self, ascii_only: bool, digits: bool, spaces: bool) -> None:
        self.ascii_only, self.digits, self.spaces = ascii_only, digits, spaces

    def __missing__(self, code: int) -> str | None:
        char = chr(code)
        kept = char.isalpha() or (self.digits and char.isdecimal()) or (self.spaces and char == " ")
        # Go lower-cases each character alone, into one character.
        found = char.lower()[0] if kept and (char.isascii() or not self.ascii_only) else None
        if code < 0x10000:
            self[code] = found
        return found


def tokenizer(sanitizer: str) -> Callable[[str], list[str]]:
    """The plugin `goml:SANITIZER`."""
    if sanitizer not in SANITIZERS:
        raise ConfigError(f"sanitizer is {sanitizer!r}; expected one of {', '.join(SANITIZERS)}")
    table = _Sanitizer(*SANITIZERS[sanitizer])

    def tokens(text: str) -> list[str]:
        words = text.translate(table).split(" ")
        return [w for w in words if len(w) >= _SHORTEST or len(w.encode()) >= _SHORTEST]

    return tokens
