"""Shares a model's memory cap between its words and what the encoder needs."""

from dataclasses import dataclass
from typing import Self

from streamtext.encoder.discriminant import Discriminant
from streamtext.errors import ConfigError
from streamtext.models.settings import Settings

_LEAST_FOR_WORDS = 1_000_000
_CAP_PER_LIST_BYTE = 32
_CAP_PER_LABEL_BYTE = 4


@dataclass(frozen=True)
class Budget:
    """The words' cap, how many labels fit, and the bytes for each of two lists.

    Those are the latest vectors, and the fingerprints of the encoded examples.
    """

    words: int
    labels: int
    each_list: int

    @classmethod
    def of(cls, settings: Settings, dimensions: int) -> Self:
        cap, fixed = settings.max_bytes, Discriminant.bytes_for(dimensions, 0)
        per_label = Discriminant.bytes_for(dimensions, 1) - fixed
        labels = min(settings.max_labels, cap // _CAP_PER_LABEL_BYTE // per_label)
        each_list = cap // _CAP_PER_LIST_BYTE
        words = cap - fixed - labels * per_label - 2 * each_list
        if words < _LEAST_FOR_WORDS:
            share = 1 - 1 / _CAP_PER_LABEL_BYTE - 2 / _CAP_PER_LIST_BYTE
            least = int((fixed + _LEAST_FOR_WORDS) / share) + 1
            raise ConfigError(
                f"max_bytes is {cap:,}; an encoder with {dimensions} dimensions needs {least:,}"
            )
        return cls(words, labels, each_list)
