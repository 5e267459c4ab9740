"""Input files whose records are parsed later: here, in another process, or not at all."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from streamtext.records import Examples, InputFile, Messages


@dataclass(kw_only=True)
class Unparsed(Examples):
    """An empty batch with spans, which stands for the one that `parse` gives."""

    parse: Callable[[], Examples]


class LazyFile(InputFile):
    """Once a record has fitted the layout, its batches are `Unparsed`."""

    _fitted = False

    def parse(self, messages: Messages) -> Examples:
        if self._fitted:
            return Unparsed(parse=partial(InputFile.parse, self, messages))
        batch = super().parse(messages)
        self._fitted = bool(batch.texts)
        return batch

    def __reduce__(self) -> tuple[Any, ...]:
        return InputFile, (self.path, self.layout)
