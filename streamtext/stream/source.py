"""Where batches come from."""

from collections.abc import AsyncIterable, Iterable
from typing import Protocol, runtime_checkable

from streamtext.storage.positions import Positions
from streamtext.stream.batch import Batch

Batches = Iterable[Batch] | AsyncIterable[Batch]


@runtime_checkable
class Source(Protocol):
    """A file, a topic, the journal or a queue. Either driver follows any of them."""

    def batches(self, positions: Positions, /) -> Batches:
        """What `positions` lacks. A source that can be read again gives each batch its spans.

        The driver has applied a batch before it asks for the next.
        """


def batches_of(source: Source | Batches, positions: Positions) -> Batches:
    return source.batches(positions) if isinstance(source, Source) else source
