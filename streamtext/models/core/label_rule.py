"""What may be a label, and when two labels are the same."""

import re
import unicodedata
from typing import Any

from streamtext.errors import BadRecord
from streamtext.text.documents import kind_of

Label = str | int | bool
MAX_LABEL = 1000
"""The longest label, in characters."""

_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)\.0+")
_UNPRINTABLE = re.compile("[\0\ud800-\udfff]")


def checked(label: Any) -> Label:
    """The label as a plain string, integer or boolean."""
    if isinstance(label, str):
        if len(label) > MAX_LABEL:
            raise BadRecord(
                f"the label has {len(label):,} characters; the limit is {MAX_LABEL:,}", "label"
            )
        if not label.strip():
            raise BadRecord("the label is empty", "label")
        if _UNPRINTABLE.search(label):
            raise BadRecord("the label holds a NUL or half a surrogate pair", "label")
        return str.__str__(label)
    if getattr(label, "shape", None) == ():
        return checked(label.item())  # a NumPy scalar
    if isinstance(label, bool):
        return label
    if isinstance(label, int | float):
        if abs(label) < 1 << 63 and label == int(label):
            return int(label)
        shown = label if isinstance(label, float) else "too large"
        raise BadRecord(f"the label is {shown}; a number must be whole and fit 64 bits", "label")
    hint = "; for several labels use multi-label" if isinstance(label, list | tuple | set) else ""
    raise BadRecord(
        f"the label is {kind_of(label)}; expected a string, integer or boolean{hint}", "label"
    )


def text_of(label: Label) -> str:
    """The label as JSON spells it, without quotes."""
    return str(label).lower() if isinstance(label, bool) else str(label)


def key_of(label: Any, exact: bool = False) -> str:
    """Two labels are the same when their keys are."""
    text = text_of(checked(label))
    if exact:
        return text
    text = unicodedata.normalize("NFKC", text).strip().casefold()
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text
