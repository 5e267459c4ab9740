"""The loops behind dictionaries, matrices, similarity and centroids."""

import math
from collections.abc import Iterable
from typing import Any

from streamtext.analysis.cap import Ranking
from streamtext.base.buffers import Buffer, resized, zeros
from streamtext.text.documents import Document
from streamtext.text.features import Features
from streamtext.text.scanner import Scanner
from streamtext.text.vocabulary import columns
from streamtext.text.vocabulary.table import Table
from streamtext.text.vocabulary.vector import Vector


class Space:
    """A scanner that counts document frequencies, and drops the rarest features at its cap."""

    def __init__(self, features: Features, max_bytes: int) -> None:
        self.scanner = Scanner(features, max_bytes, frequencies=True)
        self.vocabulary = self.scanner.vocabulary
        assert self.scanner.weighting is not None
        self.weighting = self.scanner.weighting
        self.max_bytes = max_bytes - max_bytes // 8  # the rest is for pruning
        self.prunings = 0

    def add(self, documents: Iterable[Document]) -> None:
        for document in documents:
            self.scanner.read(document)
            self.weighting.count(self.scanner.look_up(True), 1.0)
            self.shrink(0)

    def shrink(self, growth: int) -> None:
        """Prune until each feature has room for `growth` bytes more."""
        while self.vocabulary.bytes_used() + growth * self.vocabulary.size > self.max_bytes:
            ranking = Ranking(self.vocabulary)
            for feature in range(self.vocabulary.size):
                ranking.of[feature] = self.weighting.frequency(feature)
            ranking.prune(0)
            self.prunings += 1

    def counts(self, document: Document) -> list[tuple[int, float]]:
        self.scanner.read(document)
        return self.scanner.look_up(False).items()

    def rows(self, documents: Iterable[Document]) -> tuple[Buffer, Buffer, list[int]]:
        """The weighted vectors as compressed rows: values, ids, and where each row starts."""
        values, ids, starts = zeros("d", 0), zeros("i", 0), [0]
        used = capacity = 0
        for document in documents:
            vector = self.scanner.scan(document, False)
            if used + vector.size > capacity:
                capacity = 4 * (used + vector.size)
                values, ids = resized(values, capacity, used), resized(ids, capacity, used)
            for i in range(vector.size):
                if vector.values[i]:
                    values[used] = vector.values[i]
                    ids[used] = vector.ids[i]
                    used += 1
            starts.append(used)
        return memoryview(values)[:used], memoryview(ids)[:used], starts

    def state(self) -> dict[str, Any]:
        size = self.vocabulary.size
        return {
            "prunings": self.prunings,
            "documents": int(self.weighting.documents),
            "vocabulary": list(columns.names(self.vocabulary)),
            "frequencies": list(columns.counts(self.weighting.frequencies, 0, size)),
        }

    def restore(self, state: dict[str, Any]) -> None:
        ids = columns.read_names(self.vocabulary, state["vocabulary"])
        if len(ids) != self.vocabulary.size:
            raise ValueError("a word is listed twice, or is missing")
        columns.add_counts(self.weighting.frequencies, 0, ids, len(ids), state["frequencies"])
        self.weighting.documents = columns.number(state["documents"])
        self.prunings = int(state["prunings"])
        if any([count > self.weighting.documents for count in state["frequencies"]]):  # noqa: C419
            raise ValueError("a word is in more documents than there are")
        self.shrink(0)


class Sums:
    """Sums of a space's vectors, one in each column, and their cosines with other vectors."""

    def __init__(self, space: Space, limit: int) -> None:
        self.space = space
        self.table = Table(1)
        self.count = 0
        self.squares = zeros("d", limit)  # each sum's squared length
        self.cosines = zeros("d", limit)
        self.space.shrink(8)
        space.vocabulary.attach(self.table)
        self.prunings = space.prunings

    def add_column(self) -> None:
        self.count += 1
        self.space.shrink(8 * (self.table.stride_for(self.count) - self.table.stride))
        self.table.widen(self.count, self.space.vocabulary.size)
        self.space.vocabulary.measure()

    def add(self, document: Document, column: int) -> None:
        """Add a document's vector, scaled to length 1."""
        vector = self.space.scanner.scan(document, False)
        length = _length(vector)
        for i in range(vector.size if length else 0):
            at = vector.ids[i] * self.table.stride + column
            value = vector.values[i] / length
            self.squares[column] += value * (2 * self.table.cells[at] + value)
            self.table.cells[at] += value

    def compare(self, document: Document) -> list[float]:
        """The document's cosine with each sum."""
        if self.prunings != self.space.prunings:
            self._measure()
        vector = self.space.scanner.scan(document, False)
        length = _length(vector)
        for c in range(self.count):
            self.cosines[c] = 0
        for i in range(vector.size):
            row = vector.ids[i] * self.table.stride
            for c in range(self.count):
                self.cosines[c] += vector.values[i] * self.table.cells[row + c]
        for c in range(self.count):
            if self.cosines[c]:
                self.cosines[c] /= length * math.sqrt(self.squares[c])
        return [self.cosines[c] for c in range(self.count)]

    def _measure(self) -> None:
        for c in range(self.count):
            self.squares[c] = 0
        for feature in range(self.space.vocabulary.size):
            for c in range(self.count):
                value = self.table.cells[feature * self.table.stride + c]
                self.squares[c] += value * value
        self.prunings = self.space.prunings


class Query:
    """One vector of a space as it is now, to be compared with many."""

    def __init__(self, space: Space, document: Document) -> None:
        self.scanner = space.scanner
        self.size = space.vocabulary.size
        self.weights = zeros("d", self.size)
        self._aim(document)

    def _aim(self, document: Document) -> None:
        vector = self.scanner.scan(document, False)
        length = _length(vector)
        for i in range(vector.size if length else 0):
            self.weights[vector.ids[i]] = vector.values[i] / length

    def cosine(self, document: Document) -> float:
        vector = self.scanner.scan(document, False)
        product = 0.0
        for i in range(vector.size):
            if vector.ids[i] < self.size:
                product += vector.values[i] * self.weights[vector.ids[i]]
        return min(product / _length(vector), 1.0) if product else 0.0


def _length(vector: Vector) -> float:
    total = 0.0
    for i in range(vector.size):
        total += vector.values[i] * vector.values[i]
    return math.sqrt(total)
