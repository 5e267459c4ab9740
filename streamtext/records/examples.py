"""Reads messages as examples and corrections."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import partial
from typing import Any

from streamtext.errors import BadRecord
from streamtext.models.identity import id_rule
from streamtext.records import by_id
from streamtext.records.fields import ABSENT, Field, RecordReader, optional
from streamtext.records.labelling import CATS, DROPPED, Labelling, unwrapped
from streamtext.records.layout import Layout
from streamtext.records.messages import Messages
from streamtext.stream.batch import ACTIONS, Batch, Correction, Rejected

_MARK = by_id.MARK  # found at once when compiled


class ExampleParser:
    """`columns` names further fields to read. Unless `labelled`, a missing label is None."""

    def __init__(self, layout: Layout, columns: Sequence[str] = (), labelled: bool = True) -> None:
        self.reader = RecordReader(layout)
        self.label = self.reader.label
        self.by_id = layout.by_id
        self.id = Field(layout.id_field)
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
        ids: list[Any] = []
        orders: list[Any] = []
        order = messages.order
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
                if (found := self._correction(record, messages, index)) is not None:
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
                self._check_weight(weight)
                key = self._id(record, messages, index) if self.by_id else None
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
            if self.by_id:
                ids.append(key)
                if order is not None:
                    orders.append(order(index))
        trace = partial(_trace, messages, gaps)
        return Batch(
            *(texts, labels, weights or None, corrections, rejected, (), trace),
            *(ids or None, columns, skipped),
            orders=orders or None,
        )

    def _label(self, field: Field, record: dict[str, Any], messages: Messages, index: int) -> Any:
        label = field.get(record, messages, index)
        if label is ABSENT and self.labelled:
            label = field.search(record, messages, index)
        if label is ABSENT and field.name == "label" and type(record.get(CATS)) is dict:
            label = unwrapped(record[CATS], CATS)
        elif type(label) is list or type(label) is dict:
            label = unwrapped(label, field.name)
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

    def _check_weight(self, weight: Any) -> None:
        if isinstance(weight, (int, float)) and weight > self.max_weight:
            raise BadRecord(
                f"{self.weight.name} is over the limit of {self.max_weight:g} for an example's "
                "weight; raise --max-weight or, if the field means something else, pass "
                "--weight-field ''",
                "weight",
            )

    def _id(self, record: dict[str, Any], messages: Messages, index: int) -> str | None:
        """A label may have it under the usual name, wherever posts keep theirs."""
        name = self.id.search(record, messages, index)
        if name is ABSENT:
            name = record.get("id", ABSENT)
        return None if name is ABSENT else id_rule.key_of(name)

    def placing_id(self, record: dict[str, Any], messages: Messages, index: int) -> str | None:
        """The id of a record that counts by it, or that can mean nothing else."""
        if not self.by_id:
            if self.reader.text.search(record, messages, index) is not ABSENT or "text" in record:
                return None
            forgets = self.action.get(record, messages, index) == "forget"
            if not (forgets or set(record) == {self.id.name, self.label.name}):
                return None
        return self._id(record, messages, index)

    def _add_columns(
        self, record: dict[str, Any], messages: Messages, index: int, columns: dict[str, list[Any]]
    ) -> None:
        found = {}
        for column in self.columns:
            found[column.name] = column.search(record, messages, index)
        for name, value in found.items():
            columns[name].append(None if value is ABSENT else value)

    def _correction(self, record: dict[str, Any], messages: Messages, index: int) -> Any:
        """A `Correction`, `DROPPED`, or None if the record is a plain example."""
        action = self.action.get(record, messages, index)
        if _MARK in record and type(record[_MARK]) is dict:
            found = by_id.correction_in(record, *messages.trace(index))
        elif action is not ABSENT and action and action != "learn":
            found = self._asked(action, record, messages, index)
        elif self.by_id and self.reader.text.search(record, messages, index) is ABSENT:
            found = self._label_alone(record, messages, index)
        else:
            return None
        if found is None or found is DROPPED or found.id is None:
            return found
        self._check_weight(found.weight)
        if found.order is None and messages.order is not None:
            return found._replace(order=messages.order(index))
        return found

    def _label_alone(self, record: dict[str, Any], messages: Messages, index: int) -> Any:
        if "text" in record or not self.reader.has_label(record, messages, index):
            return None  # it is an example whose fields have other names than the layout's
        if (key := self._id(record, messages, index)) is None:
            return None
        if (label := self._label(self.label, record, messages, index)) is DROPPED:
            return DROPPED
        weight = self._weight(record, messages, index)
        weight = 1.0 if weight is None else weight
        return Correction("label", None, label, None, weight, *messages.trace(index), id=key)

    def _asked(self, action: Any, record: dict[str, Any], messages: Messages, index: int) -> Any:
        if action not in ACTIONS:
            raise BadRecord(
                f"{self.action.name} is not one of {', '.join(ACTIONS)}; "
                "if it means something else, pass --action-field ''",
                "action",
            )
        if action == "forget":
            if (key := self._id(record, messages, index)) is None:
                raise self.id.missing("id", record)
            return Correction(action, None, None, None, 1.0, *messages.trace(index), id=key)
        whole = action in ("drop_label", "rename_label")
        text = "" if whole else self.reader.document(record, messages, index)
        label = self._label(self.label, record, messages, index)
        old = self._label(self.old_label, record, messages, index) if action == "relabel" else None
        if action == "rename_label":  # the old name is the model's, which the map would replace
            old = self.old_label.search(record, messages, index)
        if old is ABSENT:
            raise self.old_label.missing("label", record)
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
