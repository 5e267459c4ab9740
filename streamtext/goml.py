"""Reads the JSON that goml's text.NaiveBayes saves."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from streamtext.errors import BadRecord, ConfigError, SnapshotError
from streamtext.models.algorithms import NaiveBayes
from streamtext.models.core.label_rule import key_of
from streamtext.text.features import Features
from streamtext.text.tokenize.goml import tokenizer

SCORINGS: dict[str, dict[str, Any]] = {
    "goml": {"variant": "goml", "smoothing": "uniform", "calibrate": False},
    "streamtext": {},
}


def from_goml(
    source: str | os.PathLike[str] | bytes,
    *,
    sanitizer: str = "OnlyWordsAndNumbers",
    labels: Sequence[Any] | None = None,
    scoring: str = "goml",
    language: str | None = None,
) -> NaiveBayes:
    """A model with the counts in goml's file, or in its bytes. It can go on learning.

    sanitizer: the name of the function that the goml model had, which its file does not record.
    labels: a name for each class, in order; by default they stay 0, 1, 2.
    scoring: `goml` answers as goml did; `streamtext` scores the same counts as `NaiveBayes` does.
    language: which model to take, from a file that holds one for each language.
    """
    if scoring not in SCORINGS:
        raise ConfigError(f"scoring is {scoring!r}; expected goml or streamtext")
    tokens = tokenizer(sanitizer)
    name = "the goml model" if isinstance(source, bytes) else os.fspath(source)
    examples, words = _read(source, name, language)
    if unmade := sum(tokens(word) != [word] for word in words):
        raise ConfigError(
            f"{name} has {unmade:,} words that {sanitizer} cannot make; "
            "name the sanitizer that the model was trained with"
        )
    features = Features(tokenizer=f"goml:{sanitizer}", markup=False)
    model = NaiveBayes(features, **SCORINGS[scoring])
    model.add_counts(
        {
            label: (examples[c], {word: counts[c] for word, counts in words.items()})
            for c, label in enumerate(_names(labels, len(examples)))
            if examples[c]
        }
    )
    return model


def _names(labels: Sequence[Any] | None, classes: int) -> Sequence[Any]:
    if labels is None:
        return range(classes)
    try:
        if len(labels) == len(set(map(key_of, labels))) == classes:
            return labels
    except BadRecord as error:
        raise ConfigError(str(error)) from None
    raise ConfigError(f"the model has {classes} classes, so it takes {classes} different labels")


def _read(
    source: str | os.PathLike[str] | bytes, name: str, language: str | None
) -> tuple[list[int], dict[str, list[int]]]:
    """Each class's number of examples, and each word's count in each class."""
    try:
        saved = json.loads(source if isinstance(source, bytes) else Path(source).read_bytes())
        saved = _chosen(saved, name, language)
        examples = saved["count"]
        words = {word: entry["Count"] for word, entry in (saved["words"] or {}).items()}
        split_on = (saved.get("tokenizer") or {}).get("SplitOn", " ")
    except ConfigError:
        raise
    except OSError as error:
        raise SnapshotError(f"cannot read {name}: {error.strerror}") from None
    except (ValueError, RecursionError):
        raise SnapshotError(f"{name} is not valid JSON") from None
    except (LookupError, TypeError, AttributeError):
        raise SnapshotError(
            f"{name} is not goml's text.NaiveBayes: expected `count`, and `words` with a `Count`"
        ) from None
    for counts in (examples, *words.values()):
        valid = type(counts) is list and len(counts) == len(examples)
        if not (valid and all(type(count) is int and 0 <= count < 1 << 53 for count in counts)):
            raise SnapshotError(f"{name} is damaged: expected a whole count for each class")
    if split_on != " ":
        raise SnapshotError(f"{name} splits texts at {str(split_on)[:10]!r}; expected a space")
    return examples, words


def _chosen(saved: Any, name: str, language: str | None) -> Any:
    """Published sentiment models wrap goml's in an object, under the language's code."""
    models = {key: each for key, each in saved.items() if type(each) is dict and "count" in each}
    if "count" in saved or not models:
        return saved
    if language is None and len(models) == 1:
        (language,) = models
    if language not in models:
        found = ", ".join([repr(key[:20]) for key in list(models)[:20]])
        raise ConfigError(f"{name} has models for {found}; choose one with --language")
    return models[language]
