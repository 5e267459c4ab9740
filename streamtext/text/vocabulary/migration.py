"""Features' names from version 1 snapshots, as today's token rules spell them."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from streamtext.text.features import Features
from streamtext.text.tokenize import characters

_JAMO_RUN = re.compile(r"([\u3131-\u318e])\1{2,}")
_LETTER_RUN = re.compile(r"([^\W\d_])\1{2,}")


def from_version_1(names: Iterable[Any], features: Features) -> Iterator[Any]:
    """Names that become the same are added up. Metadata and custom tokens were never folded."""
    for name in names:
        if type(name) is str and not name.isascii() and features.tokenizer is None:
            name = " ".join([_respelled(token, features) for token in name.split(" ")])
        yield name


def _respelled(token: str, features: Features) -> str:
    keep_case = features.case == "keep"
    if "=" in token or (not keep_case and token != token.lower()):  # named by the caller
        return token
    form = characters.normalised(token.translate(characters.LONE_JAMO), keep_case)
    form = (_LETTER_RUN if features.social else _JAMO_RUN).sub(r"\1\1", form)
    if 0 < features.prefix < len(form) and form.endswith("*") and len(form) > len(token):
        form = f"{form[: features.prefix]}*"
    return form if form and " " not in form else token
