"""A file, folder or pipe, read as examples or as requests."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING

from streamtext.errors import SourceError
from streamtext.models.batches import Rejected
from streamtext.records import formats
from streamtext.records.examples import ExampleParser
from streamtext.records.identity import Identity
from streamtext.records.layout import Layout
from streamtext.records.messages import Examples, Messages
from streamtext.records.requests import RequestParser, Requests
from streamtext.records.streams import Stream
from streamtext.snapshot.positions import Positions, Span

if TYPE_CHECKING:
    from collections.abc import Generator

_PATIENCE = 1000  # so many records that lack a field, and none that fits, mean a wrong name


class InputFile:
    """`path` is a file, a folder with a folder for each label, or "-" for standard input."""

    def __init__(self, path: str | os.PathLike[str], layout: Layout | None = None) -> None:
        self.path = os.fspath(path)
        self.layout = layout or Layout()
        self.name = "stdin" if self.path == "-" else self.path
        self.size = os.path.getsize(self.path) if self.is_file else None
        """The bytes to read, if that is known; `done` is how many have been."""
        self.done = 0
        self.learned = 0
        """How many records `batches` passed over because the positions had them."""
        self.sources: list[str] = []
        """The names under which the positions had them."""

    @property
    def is_file(self) -> bool:
        return self.path != "-" and os.path.isfile(self.path)

    def batches(
        self,
        positions: Positions | None = None,
        *,
        again: bool = False,
        columns: Sequence[str] = (),
        labelled: bool = True,
        part: tuple[int, int] = (0, 1),
    ) -> Iterator[Examples]:
        """The examples that `positions` lacks, with their spans; with `again`, all of them.

        Raises `SourceError`, before giving any batch, if no record fits the layout.
        `part` (k, n) gives the k-th of every n batches. Part 0 carries the spans of all parts,
        so its positions hold only together with the examples of all of them.
        """
        parser = ExampleParser(self.layout, columns, labelled)
        held: list[Examples] | None = []  # until a record fits, so that no position moves
        held = None if part[0] else held
        chunks = self._unlearned(positions, again, columns, labelled)
        for number, (messages, span) in enumerate(chunks):
            batch = parser.parse(messages if number % part[1] == part[0] else Messages([]))
            batch.spans = [span] if span and not part[0] else []
            if self.is_file:
                self._require_encoding(batch.rejected)
            if held is None:
                yield batch
                continue
            held.append(batch)
            if batch.texts or batch.corrections or self.learned:
                yield from held
                held = None
            elif batch.rejected:
                self._require_patience([each for early in held for each in early.rejected])
        if held is not None and not self.learned:
            rejected = [each for early in held for each in early.rejected]
            raise self._nothing_fits(rejected, sum(early.skipped for early in held))

    def requests(self, *, explain: bool = False) -> Iterator[Requests]:
        """The requests, as soon as they arrive. Raises `SourceError` if no record fits."""
        parser = RequestParser(self.layout, explain)
        rejected: list[Rejected] | None = []
        for messages in self._messages((), labelled=False):
            requests = parser.parse(messages)
            if len(requests) > len(requests.errors):
                rejected = None
            elif rejected is not None:
                rejected += requests.rejected()
                self._require_patience(rejected)
            yield requests
        if rejected:
            raise self._nothing_fits(rejected, 0)

    def _unlearned(
        self, positions: Positions | None, again: bool, columns: Sequence[str], labelled: bool
    ) -> Iterator[tuple[Messages, Span | None]]:
        if positions is None or not self.is_file:
            yield from ((messages, None) for messages in self._messages(columns, labelled))
            return
        identity = Identity(positions, os.path.basename(self.path))
        if identity.worth_locating and not again:
            with closing(self._messages(columns, labelled)) as chunks:
                identity.locate(chunks)
        self.learned, self.sources = identity.start, identity.matches
        for messages in self._messages(columns, labelled):
            if span := identity.advance(messages):
                known = len(messages.values) - (span.end - span.start)
                yield messages.after(known) if known else messages, span

    def _messages(self, columns: Sequence[str], labelled: bool) -> "Generator[Messages]":
        with Stream(self.path, self.name) as stream:
            for messages in formats.read(stream, self.layout, columns, labelled):
                self.done = stream.tell()
                yield messages

    def _require_encoding(self, rejected: list[Rejected]) -> None:
        """Stopping here lets a run with the right encoding go on from the same place."""
        for each in rejected:
            if each.reason == "encoding":
                raise SourceError(f"{each.origin}: {each.message}")

    def _require_patience(self, rejected: list[Rejected]) -> None:
        if sum(each.reason != "label" for each in rejected) >= _PATIENCE:
            raise self._nothing_fits(rejected, 0)

    def _nothing_fits(self, rejected: list[Rejected], skipped: int) -> SourceError:
        if rejected:
            first = next((each for each in rejected if each.reason == "missing"), rejected[0])
            return SourceError(f"no record fits; {first.origin}: {first.message}")
        if skipped:
            return SourceError(
                f"{self.name} has no example: all {skipped:,} records lack a field, "
                "or have a label that the label map drops"
            )
        return SourceError(f"{self.name} has no records")
