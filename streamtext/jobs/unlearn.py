"""Takes a whole file's examples back, or moves them to other labels."""

import warnings
from collections.abc import Callable
from typing import Any

from streamtext.errors import BadRecord, ConfigError, SourceError
from streamtext.models.core.label_rule import key_of
from streamtext.models.model import InexactWarning, Model
from streamtext.records import InputFile, Layout, RejectLog
from streamtext.snapshot import Positions
from streamtext.stream.batch import Batch

_UNUSABLE = ("not_learned", "unknown_id", "unsupported", "too_many_labels")


class FileCorrection:
    """Corrects a model by files. After an error it is partly changed, and must not be saved.

    With `to` or `to_field`, examples move to that label, or to the one in that field.
    `advance` is told of each further amount of bytes read.
    """

    def __init__(
        self,
        model: Model,
        tally: RejectLog,
        advance: Callable[[int], object],
        to: Any = None,
        to_field: str | None = None,
    ) -> None:
        self.model, self.tally, self.advance = model, tally, advance
        self.to, self.to_field = to, to_field
        self.relabels = to is not None or to_field is not None
        self.verb = "relabelled" if self.relabels else "unlearned"
        self.examples = 0

    def apply(self, file: InputFile, again: bool) -> None:
        positions = Positions.of(self.model)
        partly = self.relabels or _leaves_labels(file.layout, self.model)
        sources = [] if partly else _sources(file, positions)
        # Counts cannot tell that a text is gone while others have its words, so keep a record.
        done = Positions(self.model.attachments.setdefault(self.verb, {}))
        columns = [] if self.to_field is None else [self.to_field]
        before, read, fresh = self.examples, 0, False
        with warnings.catch_warnings(action="ignore", category=InexactWarning):
            for batch in file.batches(
                done, again=again or bool(sources), overlapping=True, columns=columns
            ):
                self._correct(batch)
                for span in batch.spans:
                    done.add(span)
                self.advance(file.done - read)
                read, fresh = file.done, True
        if not fresh:
            raise SourceError(f"{file.name} is already {self.verb}; --again does it once more")
        if self.examples == before:
            raise SourceError(f"{self.verb} nothing of {file.name}: every record was set aside")
        for source in sources:
            positions.forget(source)

    def _correct(self, batch: Batch) -> None:
        for _, correction in batch.corrections:
            raise SourceError(
                f"{correction.origin} is itself a correction; `streamtext learn` applies those"
            )
        for index, (text, label) in enumerate(zip(batch.texts, batch.labels, strict=True)):
            weight = batch.weight(index)
            key = None if batch.ids is None else batch.ids[index]
            try:
                if key is not None and not self.relabels:
                    self.model.forget(key)
                elif key is not None:
                    new = self.to if self.to_field is None else self._new_label(batch, index)
                    self.model.set_label(key, new, weight=weight)
                elif not self.relabels:
                    self.model.unlearn(text, label, weight)
                elif self.to_field is None:
                    self.model.relabel(text, label, self.to, weight)
                else:
                    self.model.relabel(text, label, self._new_label(batch, index), weight)
                self.examples += 1
            except BadRecord as error:
                rejected = batch.rejection(index, error)
                if error.reason in _UNUSABLE:
                    raise SourceError(f"{rejected.origin}: {error}") from None
                self.tally.add([rejected])  # the model would have refused to learn this one too
        self.tally.add(batch.rejected)

    def _new_label(self, batch: Batch, index: int) -> Any:
        (column,) = batch.columns.values()
        if column[index] is None or column[index] == "":
            raise BadRecord(f"there is no new label in {self.to_field}", "label")
        return column[index]


def _leaves_labels(layout: Layout, model: Model) -> bool:
    """Whether the layout passes over labels that the model has, so that their examples stay."""
    held = set(map(key_of, model.labels))
    dropped = [old for old, new in (layout.label_map or {}).items() if new is None]
    unlisted = layout.labels is not None and not held <= set(map(key_of, layout.labels))
    return unlisted or not held.isdisjoint(map(key_of, dropped))


def _sources(file: InputFile, positions: Positions) -> list[str]:
    """The positions that stand for one whole learning of exactly this file, if there was one."""
    if not (file.is_file or file.is_folder):
        return []
    if next(file.batches(positions, overlapping=True), None) is not None and file.learned:
        raise ConfigError(
            f"the model has learned only the first {file.learned:,} records of {file.name}; "
            "finish learning it first, or unlearn a file of just those"
        )
    if file.is_folder:
        held = sum(positions.next(source) or 0 for source in file.sources)
        return file.sources if held == file.learned else []
    chain, end = [], file.learned
    for source in reversed(file.sources):
        if end and positions.next(source) == end:
            chain.append(source)
            end = positions.ranges(source)[0][0]
    return [] if end else chain
