"""Finds labels that are probably slips for others: `good.`, `postive`, `sport,the`."""

import re
from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import Any

from streamtext.models.core.label_rule import key_of, text_of

_COMPARED = 100  # of the commonest labels, and of the rarest
_SHOWN = 5
_RARER = 10
_ALIKE = 0.85


def note(counts: Mapping[Any, int]) -> str | None:
    """A sentence on the rare labels that resemble commoner ones, if there are any."""
    ranked = sorted(counts, key=lambda label: (-counts[label], len(text_of(label))))
    keys = [key_of(label) for label in ranked]
    found = []
    for at in range(max(1, len(ranked) - _COMPARED), len(ranked)):
        for other in range(min(at, _COMPARED)):
            rare = _RARER * counts[ranked[at]] <= counts[ranked[other]]
            if (rare and _is_typo(keys[at], keys[other])) or (
                (rare or counts[ranked[at]] < _RARER)
                and _stem(keys[at]) == _stem(keys[other]) != ""
            ):
                found.append((ranked[at], ranked[other]))
                break
    if not found:
        return None
    shown = [
        " like ".join(f"{text_of(label)[:40]!r} ({counts[label]:,})" for label in pair)
        for pair in found[:_SHOWN]
    ]
    more = f", and {len(found) - _SHOWN:,} more" * (len(found) > _SHOWN)
    return (
        f"some rare labels look like others: {', '.join(shown)}{more}. "
        "If they are slips, correct the input or rename them with --label-map"
    )


def _stem(key: str) -> str:
    """Without what a slip adds: quotes, stops, other spacing, or the start of the text."""
    return re.sub(r"""["'_\s]|(?<=\w)-(?=\w)|[.!?。]+$|[,;:，](?!\d).*""", "", key)


def _is_typo(key: str, common: str) -> bool:
    if len(key) < 3 or re.sub(r"\D", "", key) != re.sub(r"\D", "", common):
        return False
    matcher = SequenceMatcher(None, key, common)
    return common.startswith(key) or (matcher.quick_ratio() >= _ALIKE and matcher.ratio() >= _ALIKE)
