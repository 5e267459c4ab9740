"""What may be an example's id, and when two ids are the same."""

from typing import Any

from streamtext.errors import BadRecord
from streamtext.text.documents import kind_of

MAX_ID = 512
"""The longest id, in characters."""

_MAX_ID = MAX_ID  # as a C integer
_EXACT_FLOATS = 1 << 53


def key_of(name: Any) -> str:
    """The id as a plain string, so that 7 and "7" are one id."""
    if type(name) is str:
        key: str = name
        if len(key) > _MAX_ID:
            raise BadRecord(f"the id has {len(key):,} characters; the limit is {MAX_ID}", "id")
        unusable = not key
        for character in key:
            point = ord(character)
            unusable |= (point < 0x20) | (point >> 11 == 0x1B)  # the latter are surrogates
        if unusable:
            raise BadRecord("the id is empty, or has control characters or half a character", "id")
        return key
    if type(name) is int and name.bit_length() <= _MAX_ID:
        return str(name)
    if isinstance(name, str):
        return key_of(str.__str__(name))
    if getattr(name, "shape", None) == ():
        return key_of(name.item())  # a NumPy scalar
    if type(name) is float and name.is_integer() and abs(name) < _EXACT_FLOATS:
        return str(int(name))  # as spreadsheets hold them
    if type(name) is float or type(name) is int:
        raise BadRecord("the id is a number that is too large or not whole; use a string", "id")
    raise BadRecord(f"the id is {kind_of(name)}; expected a string or an integer", "id")
