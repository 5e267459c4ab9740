"""What a reader says of a file, where a caller may want to tell it from other errors."""

import shlex
import warnings
from collections.abc import Mapping

from streamtext.errors import SourceError

Options = Mapping[str, str | None]
"""Command-line options, each with its value, or None for a flag."""


class NoRecords(SourceError):
    """The file is empty, or has only a header."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} has no records")


class FieldsNotFound(SourceError):
    """The text or the label is not where the layout says. `options` would find them."""

    def __init__(self, cause: str, options: Options) -> None:
        super().__init__(cause, options)
        self.cause, self.options = cause, options

    def words(self) -> list[str]:
        return [word for pair in self.options.items() for word in pair if word is not None]

    def __str__(self) -> str:
        return f"{self.cause}. Try {shlex.join(self.words())}" if self.options else self.cause


class InputWarning(UserWarning):
    """The file can be read as asked, but that may not be what its author meant."""


def note(message: str) -> None:
    """Python shows a warning once, however many passes read the file."""
    warnings.warn(message, InputWarning, stacklevel=1)
