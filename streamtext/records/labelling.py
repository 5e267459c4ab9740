"""Renames, drops and refuses labels before a model sees them."""

from typing import Any

from streamtext.errors import BadRecord, ConfigError
from streamtext.models.core.label_rule import key_of, text_of
from streamtext.records.layout import Layout

DROPPED: Any = object()
CATS = "cats"
"""Where spaCy and Prodigy keep a text's labels, each with a score."""
_REMEMBERED = 10_000


def _key(label: Any) -> str:
    """The label's key. Half a star is no label, but it may be mapped to one."""
    return repr(label) if type(label) is float and label % 1 > 0 else key_of(label)


def unwrapped(label: Any, field: str) -> Any:
    """A list of one label is that label, and spaCy's `cats` are the labels that they score 1."""
    if type(label) is dict and field.rpartition(".")[2] == CATS:
        label = [
            name for name, score in label.items() if isinstance(score, int | float) and score > 0.5
        ]
    return label[0] if type(label) is list and len(label) == 1 and label[0] is not None else label


class Labelling:
    """A layout's label separator, label map and list of labels."""

    def __init__(self, layout: Layout) -> None:
        self.separator = layout.label_separator
        try:
            self.renamed = {_key(old): new for old, new in (layout.label_map or {}).items()}
            self.allowed = {key_of(label): text_of(label) for label in layout.labels or ()}
        except BadRecord as error:
            raise ConfigError(f"in the labels or the label map, {error}") from None
        self.active = bool(self.separator or self.renamed or self.allowed)
        self.known: dict[Any, Any] = {}

    def apply(self, label: Any) -> Any:
        """The label to learn, or `DROPPED`."""
        if self.separator is not None and type(label) is str:
            label = [part for part in label.split(self.separator) if part.strip()]
        if type(label) is not list:
            return self._one(label)
        kept = [new for new in map(self._one, label) if new is not DROPPED]
        return kept if kept or not label else DROPPED

    def _one(self, label: Any) -> Any:
        usual = type(label) is str or type(label) is int
        if usual and label in self.known:
            return self.known[label]
        new = self.renamed.get(_key(label), label)
        if new is None:
            new = DROPPED
        elif self.allowed and key_of(new) not in self.allowed:
            raise BadRecord(f"the label is not one of {', '.join(self.allowed.values())}", "label")
        if usual and len(self.known) < _REMEMBERED:
            self.known[label] = new
        return new
