"""The distinct examples with the smallest hashes: a random sample that no order can change."""

from typing import Any

from streamtext.base.buffers import Buffer, zeros
from streamtext.models.core import example_weight
from streamtext.models.core.example_store import ExampleStore
from streamtext.text.vocabulary.vector import Vector

SIZE = 1000
_SLACK = 500  # examples that have left the sample stay in the store, weightless, until so many
_ANY = (1 << 52) - 1  # keys have 52 bits, which any JSON reader keeps whole


class Sample:
    """An example's weight is that of all its copies, as the counts hold them."""

    def __init__(self, max_bytes: int) -> None:
        self.store = ExampleStore()
        self.size = 0
        self.order = zeros("i", SIZE + 1)  # the examples' places in the store, by rising key
        self.threshold = _ANY  # every example learned with a key up to this is here
        self.most = max(32, min(2000, max_bytes // (12 * (SIZE + _SLACK))))
        self.halvings = 0
        self.renamed = False  # some keys may be made from a label's former name

    def offer(self, vector: Vector, label: int, weight: float, key: int) -> None:
        if key > self.threshold:
            return
        rank = self._rank(key)
        if self._has(rank, key):
            self.store.weights[self.order[rank]] += weight
            return
        self._insert(rank, self.store.add(vector, self.most, label, weight, key))
        if self.store.count >= SIZE + _SLACK:
            self.compact()

    def withdraw(self, vector: Vector, label: int, weight: float, key: int) -> None:
        rank = self._rank(key)
        index = self.order[rank] if self._has(rank, key) else -1
        if index < 0 and self.renamed:
            index = self.store.find_by_features(vector, self.most, label)
        if index >= 0:
            self.store.weights[index] -= weight
            if self.store.weights[index] <= 0:
                self.compact()

    def _rank(self, key: int) -> int:
        """How many of the examples have smaller keys."""
        low, size = 0, self.size
        while size:
            half = size >> 1
            low += (size - half) * (self.store.keys[self.order[low + half]] < key)
            size = half
        return low

    def _has(self, rank: int, key: int) -> bool:
        return rank < self.size and self.store.keys[self.order[rank]] == key

    def _insert(self, rank: int, index: int) -> None:
        for at in range(self.size, rank, -1):
            self.order[at] = self.order[at - 1]
        self.order[rank] = index
        if self.size < SIZE:
            self.size += 1
        else:
            self.store.weights[self.order[SIZE]] = 0
            self.threshold = self.store.keys[self.order[SIZE - 1]]

    def compact(self) -> None:
        """Let go of the examples that weigh nothing."""
        targets = self.store.compact()
        kept = 0
        for rank in range(self.size):
            self.order[kept] = targets[self.order[rank]]
            kept += self.order[kept] >= 0
        self.size = kept

    def remap(self, targets: Buffer) -> None:
        self.store.remap(targets)
        self.compact()

    def drop_label(self, label: int) -> None:
        self.store.drop_label(label)
        self.compact()

    def halve(self) -> None:
        """Let half the examples go, so that newer ones take their places."""
        self.halvings = (self.halvings + 1) % 32
        for index in range(self.store.count):
            self.store.weights[index] = example_weight.quantised(self.store.weights[index] / 2) * (
                (self.store.keys[index] >> self.halvings) & 1
            )
        self.compact()
        self.threshold = _ANY

    def state(self, examples: bool) -> dict[str, Any]:
        self.compact()
        return {
            "threshold": self.threshold if examples else _ANY,
            "halvings": self.halvings,
            **({"renamed": True} if self.renamed and examples else {}),
            "examples": self.store.state(examples),
        }

    def add_state(self, state: dict[str, Any], ids: Buffer, labels: list[int]) -> None:
        self.threshold = min(self.threshold, state["threshold"])
        self.halvings = state["halvings"] % 32
        self.renamed = self.renamed or bool(state.get("renamed"))
        self.store.add_state(state["examples"], ids, labels)
        self.size = 0
        for index in range(self.store.count):
            key = self.store.keys[index]
            rank = self._rank(key)
            if self._has(rank, key):
                self.store.weights[self.order[rank]] += self.store.weights[index]
            elif key <= self.threshold and self.store.weights[index] > 0:
                self._insert(rank, index)
                continue
            self.store.weights[index] = 0
        self.compact()
