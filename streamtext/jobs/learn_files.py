"""Learns files, each record once: from where the model's positions stop, shuffled if need be."""

import copy
import logging
import marshal
import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from streamtext.errors import ConfigError
from streamtext.jobs.driver import BlockingDriver, order_matters
from streamtext.records import InputFile, Layout
from streamtext.records.files.learned_files import LearnedFiles
from streamtext.records.files.problems import NoRecords
from streamtext.snapshot import Positions, Span
from streamtext.stream.batch import Batch

log = logging.getLogger("streamtext")

SHUFFLE = "shuffle"
"""The position within a shuffled order. The files' own positions replace it at the end."""

_ALL_CHUNKS = 64  # the look for long runs parses so many, and then one in
_ONE_IN = 8


class _Newer(Positions):
    """Positions in which a reader finds none of the `hidden` sources, nor takes their names."""

    def __init__(self, sources: dict[str, Any], hidden: Iterable[str]) -> None:
        super().__init__(sources)
        self._hidden = set(hidden)

    def __iter__(self) -> Iterator[str]:
        return (source for source in super().__iter__() if source not in self._hidden)


class FileTrainer:
    """Learns `paths` through a driver. `advance` is told of each further amount of bytes read."""

    def __init__(
        self,
        driver: BlockingDriver,
        paths: Sequence[str],
        layout: Layout,
        advance: Callable[[int], object] = lambda _: None,
    ) -> None:
        self.driver = driver
        self.paths = paths
        self.layout = layout
        self.advance = advance
        self._hidden: list[str] = []
        self._again = False
        self._inputs = len(set(paths))
        self._empty: set[str] = set()

    def learn(self, *, again: bool = False, shuffle: bool | None = None) -> None:
        """With `shuffle` None, files are shuffled if their order would harm the model."""
        driver, context = self.driver, self.driver.model.attachments
        driver.strict = True
        # The note makes a repeat that was cut short go on, rather than start a third time.
        key = zlib.crc32(ascii([os.path.abspath(path) for path in self.paths]).encode())
        resumed = context.get("again", {}).get("input") == key
        if again and not resumed:
            context["again"] = {"input": key, "earlier": list(driver.positions)}
        if again or resumed:
            self._hidden, self._again = context["again"]["earlier"], True
        if driver.positions.next(SHUFFLE) is not None:
            if not self._learn_shuffled():
                self._give_up_shuffle(again)
                self._learn_afresh(shuffle)
        else:
            self._learn_afresh(shuffle)
        if again or resumed:
            del context["again"]
            driver.session.changed = True

    def _learn_afresh(self, shuffle: bool | None) -> None:
        if shuffle is None and order_matters(self.driver.model) and self._in_long_runs():
            log.info("the input has long runs of one label, so it is learned in shuffled order")
            shuffle = True
        if shuffle:
            self._learn_shuffled()
            return
        known = LearnedFiles(self._view())
        for path in self.paths:
            file = InputFile(path, self.layout)
            with self.driver.reading(file.name):
                self.driver.follow(self._told(file, known, lazy=True))

    def _view(self, *, copied: bool = False) -> Positions:
        sources = self.driver.model.attachments["positions"]
        return _Newer(copy.deepcopy(sources) if copied else sources, self._hidden)

    def _told(
        self, file: InputFile, known: LearnedFiles, passes: int = 1, lazy: bool = False
    ) -> Iterator[Batch]:
        """The file's batches, with progress and a word on what is learned already."""
        done, first = 0, True
        for batch in self._batches(file, known, overlapping=self._again, lazy=lazy):
            if first and file.learned:
                log.info("%s: going on after %s learned records", file.name, f"{file.learned:,}")
            self.advance((file.done - done) // passes)
            done, first = file.done, False
            yield batch
        if file.path in self._empty:
            log.warning("%s has no records", file.name)
        elif first:
            log.warning("%s is already learned; --again learns it once more", file.name)

    def _batches(self, file: InputFile, known: LearnedFiles, **options: bool) -> Iterator[Batch]:
        """An empty file, such as a log that was just rotated, is an error only if all are."""
        try:
            yield from file.batches(known, columns=(), **options)
        except NoRecords:
            self._empty.add(file.path)
            if len(self._empty) == self._inputs:
                raise

    def _in_long_runs(self) -> bool:
        from streamtext.records.shuffle import in_long_runs

        files = [InputFile(path, self.layout) for path in self.paths]
        lasting = [file for file in files if file.is_file or file.is_folder]

        known = LearnedFiles(self._view())

        def labels() -> Iterator[Any]:
            batches = (
                batch
                for file in lasting
                for batch in self._batches(file, known, overlapping=True, lazy=True)
            )
            for number, batch in enumerate(batches):
                if batch.parse is None or number < _ALL_CHUNKS or number % _ONE_IN == 0:
                    yield from batch.parsed().labels

        with self.driver.guard.waiting():
            return in_long_runs(labels())

    def _learn_shuffled(self) -> bool:
        """False, with nothing learned, if the model has begun an order that this one is not."""
        from streamtext.records.shuffle import shuffled

        driver = self.driver
        files = [InputFile(path, self.layout) for path in self.paths]
        name = ", ".join([os.path.basename(file.name) or file.name for file in files])
        reached = self._view(copied=True)
        known = LearnedFiles(reached)
        read = Positions({})
        total = 0

        def batches() -> Iterator[Batch]:
            nonlocal total
            for file in files:
                for batch in self._told(file, known, passes=2):
                    total += len(batch.texts)
                    driver.skipped += batch.skipped
                    for span in batch.spans:
                        reached.add(span)
                        read.add(span)
                    yield batch

        # The checksum of what was learned proves that a later run has the same order.
        saved = (
            driver.positions.next(SHUFFLE) or 0,
            (driver.positions.mark(SHUFFLE) or {}).get("crc", 0),
        )
        count = crc = size = 0
        with driver.reading(name):
            for batch in driver.guard.over(shuffled(batches())):
                start, count = count, count + len(batch.texts)
                if batch.texts:
                    size = size or sum(file.done for file in files)
                    self.advance(size * (count - start) // (2 * total))
                    crc = zlib.crc32(marshal.dumps((batch.texts, batch.labels), 2), crc)
                    span = Span(SHUFFLE, start, count, {"name": name, "crc": crc})
                    batch = batch._replace(spans=[span])
                if start >= saved[0] or batch.rejected:
                    driver.learn(batch)
                elif count >= saved[0] and (count, crc) != saved:
                    break
                elif count == saved[0]:
                    log.info("going on after %s learned examples", f"{count:,}")
                    driver.release_positions()
            else:
                if count >= saved[0]:
                    driver.positions.forget(SHUFFLE)
                    driver.learn(Batch(spans=read.spans()))
                    return True
            driver.release_positions()
        return False

    def _give_up_shuffle(self, again: bool) -> None:
        positions = self.driver.positions
        if not again:
            raise ConfigError(
                f"the model has learned {positions.next(SHUFFLE):,} examples of "
                f"{positions.mark(SHUFFLE)['name']} in shuffled order. Finish that "
                "first, with the same files and options; or leave it unfinished with --again"
            )
        positions.forget(SHUFFLE)
