"""The settings that every model has."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, TypedDict

from streamtext.base.scalars import plain
from streamtext.errors import BadRecord, ConfigError
from streamtext.models.core.label_rule import Label, key_of, text_of

Shares = str | Mapping[Any, float]

MIN_WEIGHT, MAX_WEIGHT = 1e-6, 1e9
"""Of an example."""

ADJUSTABLE = frozenset(
    {"max_bytes", "max_labels", "priors", "class_weights", "describe", "encode_share"}
)
"""These may differ from a snapshot's, since they do not change what its numbers mean."""


class Options(TypedDict, total=False):
    """`Settings` as keyword arguments."""

    max_bytes: int
    max_labels: int
    exact_labels: bool
    half_life: float | None
    priors: Shares
    class_weights: Shares | None


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Limits, forgetting and priors, checked when they are made."""

    max_bytes: int = 512_000_000
    """The memory cap. At it, the rarest and least telling features go."""
    max_labels: int = 1000
    exact_labels: bool = False
    """Tell labels apart by case and surrounding space too."""
    half_life: float | None = None
    """Forget: an example counts half as much after this many more."""
    priors: Shares = "learned"
    """How likely each label is before the text is read: `learned`, `equal`, or by label."""
    class_weights: Shares | None = None
    """How much it matters to find each label: `balanced`, or by label (the others weigh 1)."""

    def __post_init__(self) -> None:
        for name, value in self.state().items():
            object.__setattr__(self, name, plain(value))
        require_number("max_bytes", self.max_bytes, 1_000_000, 1 << 44, whole=True)
        require_number("max_labels", self.max_labels, 1, 100_000, whole=True)
        require_choice("exact_labels", self.exact_labels, (False, True))
        if self.half_life is not None:
            require_number("half_life", self.half_life, 10, 1e15)
        for name, choices in (
            ("priors", ("learned", "equal")),
            ("class_weights", (None, "balanced")),
        ):
            shares = getattr(self, name)
            if not isinstance(shares, Mapping):
                require_choice(name, shares, choices)
                continue
            if not shares:
                raise ConfigError(f"{name} names no label")
            for label, share in shares.items():
                require_number(f"{name}[{label!r}]", share, 1e-12, 1e12)
                try:
                    key_of(label)
                except BadRecord as error:
                    raise ConfigError(f"{name}: {error}") from None
            object.__setattr__(self, name, {text_of(plain(k)): plain(v) for k, v in shares.items()})
        if self.class_weights == "balanced" and self.priors != "learned":
            raise ConfigError("balanced class weights already replace the learned priors; drop one")

    def logit_offsets(self, labels: list[Label]) -> list[float]:
        """What the fixed priors and class weights add to each label's logit."""
        logit_offsets = [0.0] * len(labels)
        for shares in (self.priors, self.class_weights):
            if isinstance(shares, Mapping):
                by_key = {key_of(label, self.exact_labels): v for label, v in shares.items()}
                # A label that the priors leave out is taken to be as rare as the rarest listed.
                other = min(by_key.values()) if shares is self.priors else 1.0
                for index, label in enumerate(labels):
                    logit_offsets[index] += math.log(
                        by_key.get(key_of(label, self.exact_labels), other)
                    )
        return logit_offsets

    def state(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def require_number(name: str, value: Any, low: float, high: float, *, whole: bool = False) -> None:
    value = plain(value)
    kinds = int if whole else (int, float)
    if isinstance(value, bool) or not isinstance(value, kinds) or not low <= value <= high:
        kind = "a whole number" if whole else "a number"
        raise ConfigError(f"{name} is {value!r}; expected {kind} from {low:,} to {high:,}")


def require_answer_options(top: int | None, min_confidence: float) -> None:
    if top is not None:
        require_number("top", top, 1, 1_000_000_000, whole=True)
    if not 0 <= min_confidence <= 1:
        raise ConfigError(f"min_confidence is {min_confidence}; expected 0 to 1")


def require_choice(name: str, value: Any, choices: tuple[Any, ...]) -> None:
    if value not in choices:
        raise ConfigError(f"{name} is {value!r}; expected one of {', '.join(map(str, choices))}")
