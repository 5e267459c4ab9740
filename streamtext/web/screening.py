"""Finds the messages that a model would refuse, before they are written and acknowledged."""

from typing import Any

from streamtext.errors import BadRecord
from streamtext.models.core.example_weight import checked as checked_weight
from streamtext.models.core.label_rule import key_of
from streamtext.models.model import Model
from streamtext.stream.batch import Batch, Rejected
from streamtext.text import documents


def screen(batch: Batch, model: Model) -> None:
    """Add to `batch.rejected`. Whether an example can be unlearned shows only when it is tried."""
    assert batch.trace is not None
    labels = _Labels(model)
    for index, (text, label) in enumerate(zip(batch.texts, batch.labels, strict=True)):
        try:
            _check_text(text)
            if batch.weights is not None:
                checked_weight(batch.weights[index])
            labels.admit(label)
        except BadRecord as error:
            batch.rejected.append(Rejected(error.reason, str(error), *batch.trace(index)))
    for _, correction in batch.corrections:
        try:
            if not model.additive:
                raise BadRecord("only the naive Bayes models take corrections", "unsupported")
            _check_text(correction.text)
            checked_weight(correction.weight)
            labels.keys_of(correction.label)
            if correction.action == "relabel":
                labels.keys_of(correction.old_label)
        except BadRecord as error:
            batch.rejected.append(Rejected(error.reason, str(error), correction.origin))


def _check_text(document: object) -> None:
    text = document if type(document) is str else documents.unpack(document)[0]
    if len(text) > documents.MAX_TEXT:
        raise documents.too_long(len(text))


class _Labels:
    """The labels that a model will have as it learns a batch."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._names = model.labels
        self._keys: set[str] | None = None

    def keys_of(self, label: Any) -> set[str]:
        several = self._model.algorithm == "multi-label" and isinstance(label, list)
        exact = self._model.settings["exact_labels"]
        return {key_of(each, exact) for each in (label if several else [label])}

    def admit(self, label: Any) -> None:
        if type(label) is str and label in self._names:
            return
        if self._keys is None:
            self._keys = set().union(*map(self.keys_of, self._names))
        new = self.keys_of(label) - self._keys
        if len(self._keys) + len(new) > (limit := self._model.settings["max_labels"]):
            raise BadRecord(
                f"the model takes at most {limit:,} labels; "
                "check that the label field is the right one, or raise max_labels",
                "too_many_labels",
            )
        self._keys |= new
