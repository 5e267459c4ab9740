"""A labelled input that can be gone through any number of times."""

import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from streamtext.records import InputFile, Layout
from streamtext.stream.batch import Batch, Rejected

_KEPT = 256  # batches, each of about 128 KB, that stay in memory; a larger input is read again


class ReplayableInput:
    """An input whose bad records are reported once. Inside `with`, a pipe is a temporary file."""

    def __init__(
        self,
        path: str,
        layout: Layout,
        columns: Sequence[str],
        on_rejected: Callable[[Sequence[Rejected]], object],
    ) -> None:
        self.file = InputFile(path, layout)
        self.advance: Callable[[int], object] = lambda _: None
        """Told the number of examples in each batch, on every pass."""
        self.rejected = self.corrections = 0
        self._columns = columns
        self._on_rejected = on_rejected
        self._reported = 0  # batches
        self._kept: list[Batch] | None = None
        self._held = ExitStack()

    def __enter__(self) -> Self:
        path, name = self.file.path, self.file.name
        if not (self.file.is_file or self.file.is_folder):  # a pipe
            with ExitStack() as held:
                source = sys.stdin.buffer if path == "-" else held.enter_context(open(path, "rb"))
                copy = Path(held.enter_context(TemporaryDirectory())) / Path(name).name
                with copy.open("wb") as target:
                    shutil.copyfileobj(source, target)
                self._held = held.pop_all()
            self.file = InputFile(copy, self.file.layout)
            self.file.name = name
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def __iter__(self) -> Iterator[Batch]:
        for batch in self._read() if self._kept is None else self._kept:
            yield batch
            self.advance(len(batch.texts))

    def _read(self) -> Iterator[Batch]:
        kept: list[Batch] = []
        for number, batch in enumerate(self.file.batches(columns=self._columns)):
            if number == self._reported:
                self._reported += 1
                self.rejected += len(batch.rejected)
                self.corrections += len(batch.corrections)
                self._on_rejected(batch.rejected)
            if number < _KEPT:
                kept.append(batch)
            elif kept:
                kept = []
            yield batch
        self._kept = kept or None
