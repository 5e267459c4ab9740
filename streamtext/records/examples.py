"""Reads messages as examples and corrections."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import partial
from typing import Any

from streamtext.errors import BadRecord
from streamtext.records.fields import ABSENT, Field, RecordReader, optional
from streamtext.records.labelling import DROPPED, Labelling
from streamtext.records.layout import Layout
from streamtext.records.messages import Messages
from streamtext.stream.batch import Batch, Correction, Rejected

_ACTIONS = ("learn", "unlearn", "relabel", "drop_label")


class ExampleParser:
    """`columns` names further fields to read. Unless `labelled`, a missing label is None."""

    def __init__(self, layout: Layout, columns: Sequence[str] = (), labelled: bool = True) -> None:
        self.reader = RecordReader(layout)
        self.label = self.reader.label
        self.old_label = Field("old_label")
        self.weight = optional(layout.weight_field, "weight", layout)
        self.max_weight = layout.max_weight
        self.action = optional(layout.action_field, "action", layout)
        self.columns = [Field(name) for name in columns]
        self.labelling = Labelling(layout)
        self.labelled = labelled

    def parse(self, messages: Messages) -> Batch:
        """Never raises for a bad record: it goes to the batch's `rejected`."""
        values = messages.values
        in_file = messages.lines is not None
        texts: list[Any] = []
        labels: list[Any] = []
        weights: list[Any] = []
        gaps: list[int] = []  # for each record that gave no example, how many came before it
        corrections: list[tuple[int, Correction]] = []
        rejected: list[Rejected] = []
        columns: dict[str, list[Any]] = {column.name: [] for column in self.columns}
        skipped = 0
        for index in range(len(values)):
            if len(texts) + len(gaps) < index:
                gaps.append(len(texts))
            try:
                record = self.reader.record(values[index], in_file, False)
                if record is None:
                    continue
                action = self.action.get(record, messages, index)
                if action is not ABSENT and (
                    found := self._correction(action, record, messages, index)
                ):
                    skipped += found is DROPPED
                    corrections += [] if found is DROPPED else [(len(texts), found)]
                    continue
                text = self.reader.document(record, messages, index)
                label = (
                    DROPPED if text is ABSENT else self._label(self.label, record, messages, index)
                )
                if label is DROPPED:
                    skipped += 1
                    continue
                weight = self._weight(record, messages, index)
                if isinstance(weight, (int, float)) and weight > self.max_weight:
                    raise self._too_heavy()
                if self.columns:
                    self._add_columns(record, messages, index, columns)
            except BadRecord as error:
                rejected.append(messages.rejected(index, error))
                continue
            if weight is not None or weights:
                weights += [1.0] * (len(texts) - len(weights))
                weights.append(1.0 if weight is None else weight)
            texts.append(text)
            labels.append(label)
        trace = partial(_trace, messages, gaps)
        return Batch(
            texts, labels, weights or None, corrections, rejected, (), trace, None, columns, skipped
        )

    def _label(self, field: Field, record: dict[str, Any], messages: Messages, index: int) -> Any:
        label = field.get(record, messages, index)
        if label is ABSENT and self.labelled:
            label = field.search(record, messages, index)
        if label is ABSENT or label is None:
            if not self.labelled:
                return None
            if self.reader.skip_missing and not self.reader.has_label(record, messages, index):
                return DROPPED
            if label is None:
                raise BadRecord("the label is null or empty", "label")
            raise field.missing("label", record)
        return self.labelling.apply(label) if self.labelling.active else label

    def _weight(self, record: dict[str, Any], messages: Messages, index: int) -> Any:
        """None if there is none. The model checks its range."""
        weight = self.weight.get(record, messages, index)
        if type(weight) is not str:
            return None if weight is ABSENT else weight
        try:
            return float(weight) if weight.strip() else None
        except ValueError:
            raise BadRecord(f"{self.weight.name} is not a number", "weight") from None

    def _too_heavy(self) -> BadRecord:
        return BadRecord(
            f"{self.weight.name} is over the limit of {self.max_weight:g} for an example's weight; "
            "raise --max-weight or, if the field means something else, pass --weight-field ''",
            "weight",
        )

    def _add_columns(
        self, record: dict[str, Any], messages: Messages, index: int, columns: dict[str, list[Any]]
    ) -> None:
        found = {}
        for column in self.columns:
            found[column.name] = column.search(record, messages, index)
        for name, value in found.items():
            columns[name].append(None if value is ABSENT else value)

    def _correction(
        self, action: Any, record: dict[str, Any], messages: Messages, index: int
    ) -> Any:
        """A `Correction`, `DROPPED`, or None if the record is a new example after all."""
        if not action or action == "learn":
            return None
        if action not in _ACTIONS:
            raise BadRecord(
                f"{self.action.name} is not one of {', '.join(_ACTIONS)}; "
                "if it means something else, pass --action-field ''",
                "action",
            )
        text = "" if action == "drop_label" else self.reader.document(record, messages, index)
        label = self._label(self.label, record, messages, index)
        old = self._label(self.old_label, record, messages, index) if action == "relabel" else None
        weight = self._weight(record, messages, index)
        if action == "relabel" and (old is DROPPED) != (label is DROPPED):
            # The label map keeps only one side of the change.
            if old is DROPPED:
                return None
            action, label, old = "unlearn", old, None
        if text is ABSENT or label is DROPPED:
            return DROPPED
        weight = 1.0 if weight is None else weight
        return Correction(action, text, label, old, weight, *messages.trace(index))


def _trace(messages: Messages, gaps: list[int], index: int) -> tuple[str | None, object]:
    return messages.trace(index + bisect_right(gaps, index))
