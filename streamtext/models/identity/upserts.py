"""Learning by id. The ledger stands in front of the model's own calls, and keeps in step with it.

A message may have an order, as on a topic. One with a lower order than its id's last is ignored,
so that replicas agree however their partitions interleave. One with none is the latest.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from streamtext.base import interrupts
from streamtext.errors import BadRecord
from streamtext.models.core import label_rule
from streamtext.models.core.classifier import Classifier
from streamtext.models.identity import id_rule
from streamtext.models.identity.ledger import Entry, Ledger, read_row, same_document

_ITEMS_PER_LOCK = 2048
_CAP_PER_LEDGER_BYTE = 4


class Upserts:
    """Each call takes the model, whose lock guards the ledger."""

    def __init__(self, max_bytes: int, exact_labels: bool) -> None:
        self.ledger = Ledger(max_bytes // _CAP_PER_LEDGER_BYTE)
        self._exact = exact_labels

    def learn_one(
        self, model: Classifier, x: Any, y: Any, weight: Any, name: Any, order: Any
    ) -> None:
        key = id_rule.key_of(name)
        model._acquire()
        try:
            self._begin(model)
            if not self.ledger.reserve(key):
                self._replace(model, key, x, y, 1.0 if weight is None else weight, order)
                return
            at, before = len(self.ledger.keys) - 1, model._pipeline.labels.total_examples
            try:
                model.learn_one(x, y, weight)
            except BaseException:  # Ctrl-C may come just after the example is learned
                if model._pipeline.labels.total_examples == before:
                    self.ledger.remove(at)
                    at = -1
                raise
            finally:
                if at >= 0:
                    self.ledger.fill(at, x, y, weight, order)
        finally:
            self._end(model)
            model._release()

    def learn_many(
        self,
        model: Classifier,
        examples: tuple[list[Any], list[Any], Any, list[Any], Any],
        learn: Callable[[int, int, Callable[[int, BadRecord], object]], object],
        refuse: Callable[[int, BadRecord], object],
        guard: Callable[[], AbstractContextManager[None]],
    ) -> None:
        """`examples` is texts, labels, weights, ids and orders, in lists that nobody changes.

        `learn` learns a range whose ids are all new, and tells its third argument of each bad one.
        `guard` is entered around each stretch in which the model and the ledger may differ.
        """
        for start in range(0, len(examples[0]), _ITEMS_PER_LOCK):
            with guard(), model._lock:
                self._begin(model)
                try:
                    stop = min(start + _ITEMS_PER_LOCK, len(examples[0]))
                    self._learn_range(model, examples, start, stop, learn, refuse)
                finally:
                    self._end(model)

    def _learn_range(
        self, model: Classifier, examples: Any, start: int, stop: int, learn: Any, refuse: Any
    ) -> None:
        texts, labels, weights, names, orders = examples
        while start < stop:
            start = self._learn_new(model, examples, start, stop, learn, refuse)
            while start < stop and names[start] is not None:
                try:
                    key = id_rule.key_of(names[start])
                    if self.ledger.index.find(key) < 0:
                        break
                    weight = 1.0 if weights is None else weights[start]
                    order = None if orders is None else orders[start]
                    self._replace(model, key, texts[start], labels[start], weight, order)
                except BadRecord as error:
                    refuse(start, error)
                start += 1

    def _learn_new(
        self, model: Classifier, examples: Any, start: int, stop: int, learn: Any, refuse: Any
    ) -> int:
        """Learn, in one call, up to the first id that is known or bad. Returns its place."""
        texts, labels, weights, names, orders = examples
        first, end = len(self.ledger.keys), start
        try:
            while end < stop and (
                names[end] is None or self.ledger.reserve(id_rule.key_of(names[end]))
            ):
                end += 1
        except BadRecord:
            pass  # the caller meets it again
        refused: set[int] = set()
        left, before = end - start, model._pipeline.labels.total_examples
        try:
            if end > start:
                learn(start, end, partial(_note_refusal, refused, refuse))
        except BaseException:
            left = int(model._pipeline.labels.total_examples - before)
            raise
        finally:
            at = first
            for i in range(start, end):
                learned = left > 0 and not (refused and i in refused)
                left -= learned
                if names[i] is not None:
                    if learned:
                        weight = None if weights is None else weights[i]
                        order = None if orders is None else orders[i]
                        self.ledger.fill(at, texts[i], labels[i], weight, order)
                    at += 1
            if refused or (at > first and self.ledger.documents[at - 1] is None):
                self.ledger.remove(first)
        return end

    def _replace(self, model: Any, key: str, x: Any, y: Any, weight: Any, order: Any) -> None:
        """For an id that has a row."""
        if self.ledger.repeats(key, x, y, weight, order):
            return
        old: Any = self.ledger.get(key)
        if order is not None and order <= old.order:
            return
        with interrupts.deferred():
            with model.validating() as validator:
                validator.learn_one(x, y, weight)
            if not (
                old.document is not None
                and old.weight == weight
                and self._keys(old.label) == self._keys(y)
                and same_document(old.document, x)
            ):
                _take_back(model, old)
                self.ledger.put(key, None, None, None, None)
                with model.unscored():
                    model.learn_one(x, y, weight)
            self.ledger.put(key, x, y, weight, order)

    def forget(self, model: Classifier, name: Any, order: Any) -> None:
        """The id keeps a row, so that a repeat is no error and an older message is ignored."""
        key = id_rule.key_of(name)
        with interrupts.deferred(), model._lock:
            self._begin(model)
            old = self.ledger.get(key)
            if old is not None and order is not None and order <= old.order:
                return
            if old is not None:
                _take_back(model, old)
            if old is not None or order is not None:
                self.ledger.put(key, None, None, None, order)
                self._end(model)
            # From a topic, its example may be yet to come.
            if old is None and (order is None or self.ledger.evicted):
                raise self.unknown("", "unknown_id")

    def unknown(self, opening: str, reason: str) -> BadRecord:
        older = ", or it is older than those that the model keeps" if self.ledger.evicted else ""
        return BadRecord(f"{opening}no example was learned with this id{older}", reason)

    def rename_label(self, model: Classifier, old: Any, new: Any) -> None:
        """Follow the model's own change. With None for `new`, the label is dropped."""
        self._begin(model)
        multi = model._pipeline.multi
        self.ledger.change_labels(partial(_renamed, self._exact, multi, old, new))
        self._end(model)

    def add_state(self, model: Classifier, state: Any) -> None:
        """Add a ledger whose examples the model has just gained. Of an id in both, one must go."""
        self._begin(model)
        if not len(self.ledger):
            self.ledger.evicted = max(0, int(state["evicted"]))
        for row in state["rows"]:
            key, entry = read_row(row)
            mine = self.ledger.get(key)
            if mine is not None and mine.order > entry.order:
                _take_back(model, entry)
                continue
            if mine is not None:
                _take_back(model, mine)
            self.ledger.put(key, entry.document, entry.label, entry.weight, entry.order)
        self._end(model)

    def _keys(self, label: Any) -> frozenset[str]:
        return frozenset([label_rule.key_of(member, self._exact) for member in _members(label)])

    def _begin(self, model: Classifier) -> None:
        if model._pipeline.readers:
            model._pipeline.materialise()

    def _end(self, model: Classifier) -> None:
        """The ledger's memory comes out of what the features may take."""
        if self.ledger.bytes_used > self.ledger.max_bytes:
            self.ledger.evict()
        model._pipeline.budget = model._pipeline.vocabulary.max_bytes - self.ledger.bytes_used


def _note_refusal(refused: set[int], refuse: Any, index: int, error: BadRecord) -> None:
    refused.add(index)
    refuse(index, error)


def _take_back(model: Any, entry: Entry) -> None:
    if entry.document is None:
        return
    try:
        model._unlearn(entry.document, entry.label, entry.weight)
    except BadRecord as error:
        # It is gone already if it was unlearned by its text, or the model has replaced itself.
        if error.reason != "not_learned":
            raise


def _members(label: Any) -> Any:
    return label if isinstance(label, list | tuple | set | frozenset) else [label]


def _renamed(exact: bool, multi: bool, old: Any, new: Any, label: Any) -> Any:
    members = {}
    for member in _members(label):
        if label_rule.key_of(member, exact) == label_rule.key_of(old, exact):
            member = new
        if member is not None:
            members[label_rule.key_of(member, exact)] = member
    return list(members.values()) if multi else next(iter(members.values()), None)
