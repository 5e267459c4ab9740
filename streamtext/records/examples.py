"""Reads messages as examples and corrections."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

from streamtext.errors import BadRecord
from streamtext.records.fields import ABSENT, Field, RecordReader, optional
from streamtext.records.labelling import DROPPED, Labelling
from streamtext.records.layout import Layout
from streamtext.records.messages import Examples, Messages
from streamtext.stream.batch import Correction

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
        roles = (self.reader.text, self.label, self.weight, self.action, self.reader.features)
        names = {role.name for role in roles if role.simple}
        self.by_name = len(names) == len(roles) and not (self.columns or self.labelling.active)

    def parse(self, messages: Messages) -> Examples:
        """Never raises for a bad record: it goes to the batch's `rejected`."""
        values = messages.values
        in_file = messages.lines is not None
        texts: list[Any] = []
        labels: list[Any] = []
        weights: list[Any] = []
        gaps: list[int] = []  # for each record that gave no example, how many came before it
        batch = Examples(texts, labels, trace=_Trace(messages, gaps))
        batch.columns = {column.name: [] for column in self.columns}
        for index in range(len(values)):
            if len(texts) + len(gaps) < index:
                gaps.append(len(texts))
            try:
                record = self.reader.record(values[index], in_file, False)
                if record is None:
                    continue
                if self.by_name and len(record) == 2 and not weights:
                    # The usual record has no room for more than these two, so look for no more.
                    text, label = record.get(self.reader.text.name), record.get(self.label.name)
                    if type(text) is str and label is not None:
                        texts.append(text)
                        labels.append(label)
                        continue
                action = self.action.get(record, messages, index)
                if action is not ABSENT and self._correct(action, record, messages, index, batch):
                    continue
                text = self.reader.document(record, messages, index)
                label = (
                    DROPPED if text is ABSENT else self._label(self.label, record, messages, index)
                )
                if label is DROPPED:
                    batch.skipped += 1
                    continue
                weight = self._weight(record, messages, index)
                if isinstance(weight, (int, float)) and weight > self.max_weight:
                    raise self._too_heavy()
                if self.columns:
                    self._add_columns(record, messages, index, batch)
            except BadRecord as error:
                batch.rejected.append(messages.rejected(index, error))
                continue
            if weight is not None or weights:
                weights += [1.0] * (len(texts) - len(weights))
                weights.append(1.0 if weight is None else weight)
            texts.append(text)
            labels.append(label)
        batch.weights = weights or None
        return batch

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
        self, record: dict[str, Any], messages: Messages, index: int, batch: Examples
    ) -> None:
        found = {}
        for column in self.columns:
            found[column.name] = column.search(record, messages, index)
        for name, value in found.items():
            batch.columns[name].append(None if value is ABSENT else value)

    def _correct(
        self, action: Any, record: dict[str, Any], messages: Messages, index: int, batch: Examples
    ) -> bool:
        """False if the record is a new example after all."""
        if not action or action == "learn":
            return False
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
                return False
            action, label, old = "unlearn", old, None
        if text is ABSENT or label is DROPPED:
            batch.skipped += 1
            return True
        origin, raw = messages.trace(index)
        weight = 1.0 if weight is None else weight
        correction = Correction(action, text, label, old, weight, origin, raw)
        batch.corrections.append((len(batch.texts), correction))
        return True


class _Trace:
    def __init__(self, messages: Messages, gaps: list[int]) -> None:
        self.messages = messages
        self.gaps = gaps

    def __call__(self, index: int) -> tuple[str | None, object]:
        return self.messages.trace(index + bisect_right(self.gaps, index))
