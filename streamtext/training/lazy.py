"""Input files whose records are parsed later: here, in another process, or not at all."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from streamtext.records import Examples, InputFile, Layout, Messages


@dataclass(kw_only=True)
class Unparsed(Examples):
    """An empty batch with spans, which stands for the one that `parse` gives."""

    parse: Callable[[], Examples]


class LazyFile(InputFile):
    """Once a record has fitted the layout, its batches are `Unparsed`."""

    _fitted = False

    def parse(self, messages: Messages) -> Examples:
        if self._fitted:
            return Unparsed(parse=partial(_parse, self.path, self.layout, messages))
        batch = super().parse(messages)
        self._fitted = bool(batch.texts)
        return batch


def _parse(path: str, layout: Layout, messages: Messages) -> Examples:
    return InputFile(path, layout).parse(messages)
