"""What a model has learned under each id, so that it can be taken back."""

import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from streamtext.base.buffers import yield_gil
from streamtext.base.lazy_list import LazyList
from streamtext.models.core import example_weight, label_rule
from streamtext.models.identity import id_rule
from streamtext.models.identity.index import Index
from streamtext.text import documents

# The id's and the text's objects, a row's order, and its share of the lists and the index.
_ROW_BYTES = 240
_ROWS_PER_SLICE = 512
_MOST_SPELLINGS = 10_000
_JSON = b"\xff"


class Entry(NamedTuple):
    """An id's example. A forgotten one has no document or label.

    order: that of the message which last changed it; a message with a lower one is out of date.
    """

    document: Any
    label: Any
    weight: float
    order: int


class Ledger:
    """Rows in parallel lists, in the order in which their ids first came. The oldest go first."""

    def __init__(self, max_bytes: int) -> None:
        self.max_bytes = max_bytes
        self.bytes_used = 0
        self.evicted = 0
        self.keys: list[str] = []
        self.index = Index(self.keys)
        self.documents: list[Any] = []  # as `_packed` gives them
        self.labels: list[Any] = []
        self.weights: list[Any] = []
        self.orders: list[int] = []
        self._spellings: dict[str, str] = {}  # so that rows share their label's string

    def __len__(self) -> int:
        return len(self.keys)

    def get(self, key: str) -> Entry | None:
        at = self.index.find(key)
        if at < 0:
            return None
        return Entry(
            _unpacked(self.documents[at]), self.labels[at], self.weights[at], self.orders[at]
        )

    def repeats(self, key: str, document: Any, label: Any, weight: Any, order: Any) -> bool:
        """Whether a known id has just this example, in which case only its order moves on."""
        at = self.index.find(key)
        if type(document) is not str or type(label) is not type(self.labels[at]):
            return False
        if label != self.labels[at] or weight != self.weights[at]:
            return False
        if not same_document(_unpacked(self.documents[at]), document):
            return False
        if order is not None and order > self.orders[at]:
            self.orders[at] = order
        return True

    def reserve(self, key: str) -> bool:
        """Give a new id an empty row, for `fill` or `remove`. False if the id has a row."""
        if not self.index.add(key):
            return False
        self.documents.append(None)
        self.labels.append(None)
        self.weights.append(1.0)
        self.orders.append(0)
        self.bytes_used += _ROW_BYTES + len(key)
        return True

    def fill(self, at: int, document: Any, label: Any, weight: Any, order: Any) -> None:
        """Write a row. The example is one that the model has taken, or has None for a document."""
        packed, before = _packed(document), self.documents[at]
        self.bytes_used += 0 if packed is None else len(packed)
        self.bytes_used -= 0 if before is None else len(before)
        self.documents[at] = packed
        self.labels[at] = None if packed is None else self._shared(label)
        self.weights[at] = 1.0 if weight is None or weight == 1 else float(weight)
        if order is not None:
            self.orders[at] = order

    def put(self, key: str, document: Any, label: Any, weight: Any, order: Any) -> None:
        self.reserve(key)
        self.fill(self.index.find(key), document, label, weight, order)

    def remove(self, start: int) -> None:
        """Take away the rows from `start` on that were reserved and never filled."""
        kept = start
        for at in range(start, len(self.keys)):
            key = self.keys[at]
            if self.documents[at] is None:
                self.bytes_used -= _ROW_BYTES + len(key)
                self.index.move(key, -1)
                continue
            self.index.move(key, kept)
            for column in self._columns():
                column[kept] = column[at]
            kept += 1
        for column in self._columns():
            del column[kept:]

    def evict(self) -> None:
        """Drop the oldest rows, a thirty-second of the room at a time."""
        count = 0
        while self.bytes_used > self.max_bytes - self.max_bytes // 32:
            key, packed = self.keys[count], self.documents[count]
            self.bytes_used -= _ROW_BYTES + len(key) + (0 if packed is None else len(packed))
            count += 1
        for column in self._columns():
            del column[:count]
        self.evicted += count
        self.index.first += count

    def _columns(self) -> tuple[list[Any], ...]:
        return self.keys, self.documents, self.labels, self.weights, self.orders

    def _shared(self, label: Any) -> Any:
        if type(label) is not str:
            return _plain(label)
        shared = self._spellings.get(label)
        if shared is None and len(self._spellings) < _MOST_SPELLINGS:
            self._spellings[label] = label
        return label if shared is None else shared

    def change_labels(self, change: Callable[[Any], Any]) -> None:
        """Give each example the label that `change` makes of its own; with None, forget it."""
        changed: dict[str, Any] = {}
        for at in range(len(self.keys)):
            if self.documents[at] is not None:
                spelling = repr(self.labels[at])
                if spelling not in changed:
                    changed[spelling] = _plain(change(self.labels[at]))
                self.labels[at] = changed[spelling]
                if changed[spelling] is None:
                    self.fill(at, None, None, None, None)
            if at % _ROWS_PER_SLICE == 0:
                yield_gil()

    def state(self) -> dict[str, Any]:
        """Each row is an id and its `Entry`."""
        rows = LazyList(len(self.keys), _ROWS_PER_SLICE, self._slice)
        return {"evicted": self.evicted, "rows": rows}

    def _slice(self, start: int, stop: int) -> list[Any]:
        if not 0 <= start <= stop <= len(self.keys):
            raise RuntimeError("the ledger changed while it was being saved")
        rows = []
        for at in range(start, stop):
            document = _unpacked(self.documents[at])
            rows.append(
                (self.keys[at], document, self.labels[at], self.weights[at], self.orders[at])
            )
        return rows


def read_row(row: Any) -> tuple[str, Entry]:
    """A row of a snapshot, checked."""
    name, document, label, weight, order = row
    if document is not None and type(document) is not str:
        document = tuple(document) if type(document) is list else document
        documents.unpack(document)
    if type(order) is not int or (label is None) != (document is None):
        raise ValueError("a row of the ledger is malformed")
    example_weight.checked(weight)
    return id_rule.key_of(name), Entry(document, label, weight, order)


def same_document(kept: Any, document: Any) -> bool:
    one, other = _packed(kept), _packed(document)
    return type(one) is type(other) and bool(one == other)


def _packed(document: Any) -> Any:
    """An ASCII text as it is, and another as UTF-8: one emoji makes a `str` four times as large.

    Any other document is JSON, after a byte that UTF-8 never has.
    """
    if type(document) is str:
        text: str = document
        return text if text.isascii() else text.encode("utf-8", "surrogatepass")
    if document is None:
        return None
    if isinstance(document, str):
        return _packed(str.__str__(document))
    if isinstance(document, Mapping):
        plain: Any = {str(name): float(value or 0) for name, value in document.items()}
    elif document[1]:
        plain = [document[0], {f"{name}": value for name, value in document[1].items()}]
    else:
        return _packed(document[0])
    return _JSON + json.dumps(plain).encode()


def _unpacked(packed: Any) -> Any:
    if type(packed) is not bytes:
        return packed
    if not packed.startswith(_JSON):
        return packed.decode("utf-8", "surrogatepass")
    document = json.loads(packed[1:])
    return tuple(document) if type(document) is list else document


def _plain(label: Any) -> Any:
    """A label, or a tuple of them, as JSON can hold it."""
    if label is None or type(label) is int:
        return label
    if isinstance(label, list | tuple | set | frozenset):
        return tuple([label_rule.checked(member) for member in label])
    return label_rule.checked(label)
