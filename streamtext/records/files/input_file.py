"""A file, folder or pipe, read as examples or as requests."""

import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from streamtext.errors import SourceError
from streamtext.records.examples import ExampleParser
from streamtext.records.files import columnar, encodings, formats, suggestions
from streamtext.records.files.byte_stream import ByteStream
from streamtext.records.files.folders import Folder
from streamtext.records.files.identity import Identity
from streamtext.records.files.learned_files import LearnedFiles
from streamtext.records.files.problems import FieldsNotFound, NoRecords
from streamtext.records.layout import MOST_MISFITS, Layout
from streamtext.records.messages import Messages
from streamtext.records.requests import RequestParser, Requests
from streamtext.storage.positions import Positions, Span
from streamtext.stream.batch import Batch, Rejected
from streamtext.text.documents import Document

_BLOCKS_TRIED = 64  # by the check that suggested options would work
_MISFITS_KEPT = 50
_mostly_decodable: set[object] = set()  # so that each process reads a file for that only once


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
        self.resembles: str | None = None
        """The name of a learned file with which it shares records, other than those passed over."""
        self._parser = ExampleParser(self.layout)

    def __reduce__(self) -> tuple[Any, ...]:
        """For another process, which only parses."""
        return InputFile, (self.path, self.layout)

    @property
    def is_file(self) -> bool:
        return self.path != "-" and os.path.isfile(self.path)

    @property
    def is_folder(self) -> bool:
        return self.path != "-" and os.path.isdir(self.path)

    def batches(
        self,
        positions: Positions | LearnedFiles | None = None,
        *,
        again: bool = False,
        overlapping: bool = False,
        lazy: bool = False,
        columns: Sequence[str] = (),
        labelled: bool = True,
    ) -> Iterator[Batch]:
        """The examples that `positions` lacks, with their spans; with `again`, all of them.

        Raises `SourceError`, before giving any example or span, if no record fits the layout.
        So it does for another version of a learned file, unless `overlapping` allows that.
        For many files, one `LearnedFiles` of the positions saves searching them for each.
        If `lazy`, the batches after the first example are left for `Batch.parsed`.
        """
        self._parser = ExampleParser(self.layout, columns, labelled)
        no_fit_guard: _NoFitGuard | None = _NoFitGuard(self, labelled)
        known = LearnedFiles(positions) if isinstance(positions, Positions) else positions
        spans: list[Span] = []
        for messages, span in self._unlearned(known, again, columns, labelled):
            edited = self.resembles is not None and not overlapping
            unparsed = lazy and no_fit_guard is None and not edited
            batch = Batch(parse=partial(self.parse, messages)) if unparsed else self.parse(messages)
            if edited and not (self.layout.by_id and batch.all_by_id):
                raise self._overlap()
            spans += [span] if span else []
            if no_fit_guard and not self.learned and not (batch.texts or batch.corrections):
                no_fit_guard.add(batch.rejected, batch.skipped)
            else:
                blank = no_fit_guard and set(map(bool, batch.texts)) == {False}
                if blank and self.is_file and not self.learned:
                    raise SourceError(f"{self.name} has only empty texts; check --text-field")
                batch, spans, no_fit_guard = batch._replace(spans=spans), [], None
            yield batch
        if no_fit_guard and not self.learned:
            raise no_fit_guard.error()

    def _overlap(self) -> SourceError:
        return SourceError(
            f"{self.name} has records that the model has learned from {self.resembles}, but is not "
            "that file with more at its end: it was edited, cut, or read with other options. "
            "Learn it into a new model, or learn only its new records from a file of their own. "
            "--again learns all of it, and counts those records twice"
        )

    def parse(self, messages: Messages) -> Batch:
        """The examples among some of this file's records."""
        values: object = messages.values
        if isinstance(values, columnar.Examples):
            return Batch(values.texts, values.labels, trace=messages.trace)
        batch = self._parser.parse(messages)
        self.check_encoding(batch.rejected)
        return batch

    def check_encoding(self, rejected: Sequence[Rejected]) -> None:
        """At the first record that does not decode, refuse the file if many do not.

        Stopping there lets a run with the right encoding go on from the same place.
        """
        origin = next((each.origin for each in rejected if each.reason == "encoding"), None)
        if origin is None or not (self.is_file or self.is_folder):
            return
        status = os.stat(self.path)
        version = self.path, self.layout.encoding, status.st_size, status.st_mtime_ns
        if version not in _mostly_decodable:
            again = InputFile(self.path, self.layout).messages(labelled=False)
            encodings.require_few_undecodable(origin, self.layout, again)
            _mostly_decodable.add(version)

    def requests(self, *, explain: bool = False) -> Iterator[Requests]:
        """The requests, as soon as they arrive. Raises `SourceError` if no record fits."""
        parser = RequestParser(self.layout, explain)
        no_fit_guard: _NoFitGuard | None = _NoFitGuard(self, False)
        for messages in self.messages(labelled=False):
            requests = parser.parse(messages)
            self.check_encoding(requests.rejected())
            if len(requests) > len(requests.errors):
                no_fit_guard = None
            elif no_fit_guard:
                no_fit_guard.add(requests.rejected(), 0)
            yield requests
        if no_fit_guard and no_fit_guard.first:
            raise no_fit_guard.error()

    def _unlearned(
        self, known: LearnedFiles | None, again: bool, columns: Sequence[str], labelled: bool
    ) -> Iterator[tuple[Messages, Span | None]]:
        if self.is_folder:
            folder = Folder(self.path, self.layout, known.positions if known else None, again)
            self.resembles = folder.resembles(labelled)
            for chunk in folder.read(labelled):
                self.learned, self.sources = folder.start, folder.matches
                yield chunk
            self.learned, self.sources = folder.start, folder.matches
            return
        if known is None or not self.is_file:
            yield from ((messages, None) for messages in self.messages(columns, labelled))
            return
        identity = Identity(known, self.path, self.layout.encoding, self._texts)
        if not again:
            self.resembles = identity.locate(partial(self.messages, columns, labelled))
        self.learned, self.sources = identity.start, identity.matches
        for messages in self.messages(columns, labelled):
            if span := identity.advance(messages):
                old = len(messages.values) - (span.end - span.start)
                yield messages.after(old) if old else messages, span

    def _texts(self, messages: Messages) -> list[Document]:
        batch = self._parser.parse(messages)
        return batch.texts + [c.id if c.text is None else c.text for _, c in batch.corrections]

    def messages(
        self, columns: Sequence[str] = (), labelled: bool = True
    ) -> Generator[Messages, None, None]:
        """The records as they are, a block at a time. A table gives the layout's columns."""
        if self.is_folder:
            for messages, _ in Folder(self.path, self.layout, None, False).read(labelled):
                yield messages
            return
        try:
            yield from self._read(self.layout, columns, labelled)
        except FieldsNotFound as error:
            raise self.with_encoding(error, labelled) from None

    def _read(self, layout: Layout, columns: Sequence[str], labelled: bool) -> Iterator[Messages]:
        with ByteStream(self.path, self.name) as stream:
            for messages in formats.read(stream, layout, columns, labelled):
                self.done = stream.tell()
                yield messages

    def with_encoding(self, error: FieldsNotFound, labelled: bool) -> FieldsNotFound:
        """Add an encoding to the suggested options, if the file would be refused without one."""
        if not (error.options and self.is_file and self.layout.is_utf8):
            return error
        named = {
            option[2:].replace("-", "_"): value
            for option, value in error.options.items()
            if value is not None
        }
        header = "--header" in error.options or (False if "--no-header" in error.options else None)
        layout = replace(self.layout, header=header, **named)  # type: ignore[arg-type]
        with suppress(SourceError):
            tried = islice(InputFile(self.path)._read(layout, (), labelled), _BLOCKS_TRIED)
            if encodings.many_undecodable(tried):
                cause = f"{error.cause}. Its bytes are not UTF-8, and cp1252 is only a guess"
                return FieldsNotFound(cause, {**error.options, "--encoding": "cp1252"})
        return error


class _NoFitGuard:
    """What has been read while no record fits yet."""

    def __init__(self, file: InputFile, labelled: bool) -> None:
        self.file, self.name, self.labelled = file, file.name, labelled
        self.sample: list[Any] = []
        self.first: Rejected | None = None
        self.unreadable = self.skipped = 0

    def add(self, rejected: Sequence[Rejected], skipped: int) -> None:
        self.skipped += skipped
        for each in rejected:
            # A sorted file may begin with any number of labels that are not wanted.
            self.unreadable += each.reason != "label"
            if each.reason == "missing" and len(self.sample) < _MISFITS_KEPT:
                self.sample.append(each.record)
            if self.first is None or self.first.reason != "missing" == each.reason:
                self.first = each
        if self.unreadable >= MOST_MISFITS:
            raise self.error()

    def error(self) -> SourceError:
        if self.first:
            cause = f"no record fits; {self.first.origin}: {self.first.message}"
            error = suggestions.in_records(cause, self.sample, self.file.layout, self.labelled)
            return self.file.with_encoding(error, self.labelled)
        if self.skipped:
            return SourceError(
                f"{self.name} has no example: all {self.skipped:,} records lack a field, "
                "or have a label that the label map drops"
            )
        return NoRecords(self.name)
