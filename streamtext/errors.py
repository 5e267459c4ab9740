"""Errors, sorted by who must act."""

from collections.abc import Iterator
from contextlib import contextmanager


class StreamtextError(Exception):
    """The base of every error that streamtext raises on purpose."""


class ConfigError(StreamtextError, ValueError):
    """A setting is wrong, or contradicts another. Whoever starts the program must fix it."""


class BadRecord(StreamtextError, ValueError):
    """One example or request cannot be used. A stream sets it aside and goes on.

    `reason` is a short fixed word for counting, such as "label" or "too_long".
    """

    def __init__(self, message: str, reason: str = "invalid") -> None:
        super().__init__(message)
        self.reason = reason


class SourceError(StreamtextError):
    """A file or topic cannot be read any further."""


class SnapshotError(StreamtextError):
    """A snapshot cannot be read or written."""


class DamagedSnapshot(SnapshotError):
    """A snapshot is cut short or altered, so an earlier one is the best there is."""


class DamagedModel(SnapshotError):
    """A change to a model was cut short, as by a lack of memory. It is neither used nor saved."""


class ReentrantCall(ConfigError):
    """A tokenizer or stemmer called the model that was waiting for it."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import in the block into one line that says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ConfigError(
            f"{error.name} is missing: run pip install '.[{extra}]' in streamtext's folder"
        ) from None
