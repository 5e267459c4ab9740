"""The settings that say which features a text has."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from streamtext.base.plugins import Plugin, name_of
from streamtext.base.scalars import plain
from streamtext.errors import ConfigError
from streamtext.text.tokenize.stop_words import ENGLISH

CHOICES: dict[str, tuple[str | None, ...]] = {
    "case": ("lower", "keep", "mark"),
    "tf": ("raw", "binary", "length", "goml"),
    "idf": (None, "log2", "log2+1", "smooth", "goml"),
}
LONGEST_NGRAM = 16
_RANGES = {
    "ngrams": (1, LONGEST_NGRAM),
    "negation": (0, 16),
    "prefix": (0, 32),
    "suffix": (0, 32),
    "min_df": (1, 1 << 40),
}
_MAX_CHAR_NGRAM = 16


@dataclass(frozen=True, kw_only=True)
class Features:
    """Feature settings. With no arguments this is the `words` preset, not the models' default.

    To change one setting of the default, write `Features.preset("social", min_df=2)`.
    """

    ngrams: int = 1
    """Longest run of tokens that is a feature: 2 adds pairs."""
    once: bool = False
    """Count each feature once per text."""
    social: bool = False
    """Read links, mentions, hashtags, emoticons and signs, and cut letter runs to two."""
    markup: bool = True
    """Drop HTML tags, and decode HTML entities and literal \\uXXXX escapes."""
    case: str = "lower"
    """`lower`, `keep`, or `mark`: lower-cased, plus a feature for each word in capitals."""
    negation: int = 0
    """How many words after a negation are marked as negated."""
    prefix: int = 0
    """Add the first so many letters of each word that has them."""
    suffix: int = 0
    """Add the last so many letters of each word that has them."""
    char_ngrams: tuple[int, int] | None = None
    """Shortest and longest character n-grams to add, within words."""
    stop_words: Iterable[str] = frozenset()
    """Words to drop, or "english" for the built-in list."""
    vocabulary: Iterable[str] | None = None
    """The only words to keep."""
    stemmer: Plugin | None = None
    """A function from word to stem, or a plugin's name such as "snowball:english"."""
    tokenizer: Plugin | None = None
    """A function from text to tokens that replaces the built-in one, or a plugin's name."""
    min_df: int = 1
    """A feature counts in answers once this many learned texts have had it."""
    tf: str = "raw"
    """Term frequency: `raw`, `binary`, `length` (a share of the text) or `goml`."""
    idf: str | None = None
    """Inverse document frequency: `log2`, `log2+1`, `smooth` or `goml`."""
    norm: float | None = None
    """Scale each vector to length 1 in this Lp norm."""

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, plain(getattr(self, field.name)))
        for name, choices in CHOICES.items():
            self._require(name, getattr(self, name) in choices, f"one of {choices}")
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            self._require(name, type(value) is int and low <= value <= high, f"{low} to {high}")
        for name in ("once", "social", "markup"):
            self._require(name, isinstance(getattr(self, name), bool), "true or false")
        for name in ("stemmer", "tokenizer"):
            value = getattr(self, name)
            valid = value is None or isinstance(value, str) or callable(value)
            self._require(name, valid, "a function or a plugin's name")
        valid = self.norm is None or (isinstance(self.norm, int | float) and self.norm >= 1)
        self._require("norm", valid, "a number from 1 up")
        if self.char_ngrams is not None:
            sizes = tuple(
                map(plain, self.char_ngrams if isinstance(self.char_ngrams, Iterable) else ())
            )
            valid = [type(size) for size in sizes] == [int, int]
            valid = valid and 1 <= sizes[0] <= sizes[1] <= _MAX_CHAR_NGRAM
            self._require("char_ngrams", valid, f"(shortest, longest), 1 to {_MAX_CHAR_NGRAM}")
            object.__setattr__(self, "char_ngrams", sizes)
        if self.stop_words == "english":
            object.__setattr__(self, "stop_words", ENGLISH)
        for name in ("stop_words", "vocabulary"):
            if (words := getattr(self, name)) is not None:
                valid = isinstance(words, Iterable) and not isinstance(words, str)
                self._require(name, valid, "a collection of words")
                object.__setattr__(self, name, frozenset(map(str, words)))

    def _require(self, name: str, valid: bool, expected: str) -> None:
        if not valid:
            raise ConfigError(f"{name} is {getattr(self, name)!r}; expected {expected}")

    @classmethod
    def preset(cls, name: str, **changes: Any) -> "Features":
        """A named preset, with any settings changed."""
        if name not in PRESETS:
            raise ConfigError(f"features is {name!r}; expected one of {', '.join(PRESETS)}")
        return replace(PRESETS[name], **changes)

    @classmethod
    def of(cls, features: "Features | str | Mapping[str, Any]") -> "Features":
        """Settings from a preset's name, from what `state` gave, or as they are."""
        if isinstance(features, Features):
            return features
        return cls(**features) if isinstance(features, Mapping) else cls.preset(features)

    @property
    def weighted(self) -> bool:
        """Whether a feature's value depends on more than how often it occurs."""
        return self.tf != "raw" or self.idf is not None or self.norm is not None or self.min_df > 1

    def state(self) -> dict[str, Any]:
        """The settings as plain data."""
        state = {field.name: getattr(self, field.name) for field in fields(self)}
        return state | {
            "char_ngrams": self.char_ngrams and list(self.char_ngrams),
            "stop_words": sorted(self.stop_words),
            "vocabulary": None if self.vocabulary is None else sorted(self.vocabulary),
            "stemmer": name_of(self.stemmer),
            "tokenizer": name_of(self.tokenizer),
        }


PRESETS = {
    "words": Features(),
    "bigrams": Features(ngrams=2),
    "social": Features(ngrams=2, once=True, social=True, negation=3, prefix=5),
}
