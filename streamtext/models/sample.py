"""The distinct examples with the smallest hashes: a random sample that no order can change."""

from typing import Any

from streamtext.models import learner
from streamtext.models.examples import ExampleStore
from streamtext.text.buffers import Buffer
from streamtext.text.vector import Vector

SIZE = 1000
_SLACK = 500  # trimming in batches is cheaper; `trim` comes before every use, so it never shows
_ANY = (1 << 52) - 1  # keys have 52 bits, which any JSON reader keeps whole


class Sample:
    """An example's weight is that of all its copies, as the counts hold them."""

    def __init__(self, max_bytes: int) -> None:
        self.store = ExampleStore()
        self.places: dict[int, int] = {}
        self.threshold = _ANY  # every example learned with a key up to this is here
        self.most = max(32, min(2000, max_bytes // (12 * (SIZE + _SLACK))))
        self.halvings = 0

    def offer(self, vector: Vector, label: int, weight: float, key: int) -> None:
        if key > self.threshold:
            return
        index = self.places.get(key, -1)
        if index >= 0:
            self.store.weights[index] += weight
            return
        self.places[key] = self.store.add(vector, self.most, label, weight, key)
        if self.store.count >= SIZE + _SLACK:
            self.trim()

    def withdraw(self, key: int, weight: float) -> None:
        self.trim()
        if key in self.places:
            index = self.places[key]
            self.store.weights[index] -= weight
            if self.store.weights[index] <= 0:
                self.store.compact()
                self.reindex()

    def trim(self) -> None:
        if self.store.count > SIZE:
            ranked = sorted(map(float, self.places))  # floats sort faster, and hold any key
            self.threshold = int(ranked[SIZE - 1])
            for index in range(self.store.count):
                if self.store.keys[index] > self.threshold:
                    self.store.weights[index] = 0
            self.store.compact()
            self.reindex()

    def reindex(self) -> None:
        self.places = {self.store.keys[index]: index for index in range(self.store.count)}

    def halve(self) -> None:
        """Let half the examples go, so that newer ones take their places."""
        self.trim()
        self.halvings = (self.halvings + 1) % 32
        for index in range(self.store.count):
            self.store.weights[index] = learner.quantised(self.store.weights[index] / 2) * (
                (self.store.keys[index] >> self.halvings) & 1
            )
        self.store.compact()
        self.reindex()
        self.threshold = _ANY

    def state(self, examples: bool) -> dict[str, Any]:
        self.trim()
        return {
            "threshold": self.threshold if examples else _ANY,
            "halvings": self.halvings,
            "examples": self.store.state(examples),
        }

    def absorb(self, state: dict[str, Any], ids: Buffer, labels: list[int]) -> None:
        self.trim()
        self.threshold = min(self.threshold, state["threshold"])
        self.halvings = state["halvings"] % 32
        self.store.absorb(state["examples"], ids, labels)
        for index in range(self.store.count):
            first = self.places.setdefault(self.store.keys[index], index)
            if self.store.keys[index] > self.threshold:
                self.store.weights[index] = 0
            elif first != index:
                self.store.weights[first] += self.store.weights[index]
                self.store.weights[index] = 0
        self.store.compact()
        self.reindex()
        self.trim()
