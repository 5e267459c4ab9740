"""Finds the best of what a tally has counted, by frequency or by strength of association."""

import heapq
import math

from streamtext.analysis import corpus_counts
from streamtext.analysis.corpus_counts import MARK, CorpusCounts
from streamtext.base.buffers import zeros

MEASURES = ("count", "pmi", "t", "keyness")
_COUNT, _PMI, _T, _KEYNESS = range(4)


def pmi(together: float, first: float, second: float, total: float) -> float:
    """Pointwise mutual information, in bits."""
    return math.log2(total * together / (first * second))


def t_score(together: float, first: float, second: float, total: float) -> float:
    return (together - first * second / total) / math.sqrt(together)


def keyness(here: float, everywhere: float, size: float, total: float) -> float:
    """Dunning's log-likelihood ratio for a count in `size` of `total` words; 0 unless high."""
    if here * total <= everywhere * size:
        return 0.0
    share = size / total
    return 2 * (
        _surprise(here, everywhere * share)
        + _surprise(everywhere - here, everywhere * (1 - share))
        + _surprise(size - here, (total - everywhere) * share)
        + _surprise(total - size - everywhere + here, (total - everywhere) * (1 - share))
    )


def _surprise(seen: float, expected: float) -> float:
    return seen * math.log(seen / expected) if seen > 0 and expected > 0 else 0.0


class Rankings:
    """A tally's features, grouped by scope and kind. It holds until the tally changes."""

    def __init__(self, tally: CorpusCounts) -> None:
        self.tally = tally
        self.table = tally.table
        self.vocabulary = tally.vocabulary
        self.starts = zeros("q", tally.scopes * corpus_counts.KINDS + 2)
        self.features = zeros("i", self.vocabulary.size)
        self._group()

    def _group(self) -> None:
        """A counting sort by tag."""
        for feature in range(self.vocabulary.size):
            self.starts[self._tag(feature) + 2] += 1
        for tag in range(2, len(self.starts)):
            self.starts[tag] += self.starts[tag - 1]
        for feature in range(self.vocabulary.size):
            tag = self._tag(feature) + 1
            self.features[self.starts[tag]] = feature
            self.starts[tag] += 1

    def _tag(self, feature: int) -> int:
        return int(self.table.cells[2 * feature + 1])

    def _members(self, scope: int, order: int) -> list[range]:
        """Where in `features` the n-grams of an order are; for order 0, the neighbours."""
        kinds = (
            [corpus_counts.WORD, corpus_counts.FUNCTION]
            if order == 1
            else [order or corpus_counts.NEAR]
        )
        places = [scope * corpus_counts.KINDS + kind for kind in kinds]
        return [range(self.starts[tag], self.starts[tag + 1]) for tag in places]

    def types(self, scope: int) -> int:
        return sum(map(len, self._members(scope, 1)))

    def spectrum(self, scope: int, lengths: bool) -> dict[int, int]:
        """How many words have each count; with `lengths`, how many tokens have each length."""
        found: dict[int, int] = {}
        for members in self._members(scope, 1):
            for i in members:
                feature = self.features[i]
                count = int(self.table.cells[2 * feature])
                key = len(self.vocabulary.name(self._word(feature))) if lengths else count
                found[key] = found.get(key, 0) + (count if lengths else 1)
        return dict(sorted(found.items()))

    def best(
        self, scope: int, order: int, by: str, most: int, min_count: float, content: bool
    ) -> list[tuple[list[str], int, float]]:
        """Words, count and score. With `content`, each end is another content word."""
        measure = MEASURES.index(by)
        heap: list[tuple[float, float, int]] = []
        floor = -1e300
        for members in self._members(scope, order) if most > 0 else []:
            start, stop = members.start, members.stop
            for i in range(start, stop):
                feature = self.features[i]
                count = self.table.cells[2 * feature]
                if count < min_count or (content and not self._has_content(feature, order)):
                    continue
                score = self._score(feature, scope, order, measure)
                if score < floor or (measure == _KEYNESS and score <= 0):
                    continue
                heapq.heappush(heap, (score, count, -feature))  # of equals, the first seen wins
                if len(heap) > most:
                    floor = heapq.heappop(heap)[0]
        return [
            (self._words(-entry[2]), int(entry[1]), entry[0])
            for entry in sorted(heap, reverse=True)
        ]

    def _score(self, feature: int, scope: int, order: int, measure: int) -> float:
        count: float = self.table.cells[2 * feature]
        if measure == _COUNT:
            return count
        size = self.tally.words[scope]
        if measure == _KEYNESS:
            everywhere = max(self._count(self._unscoped(feature, order)), count)
            return keyness(count, everywhere, size, self.tally.words[0])
        last = self._word(self.vocabulary.second(feature))
        if scope:
            last = self.tally.find_pair(self.tally.marks[scope], last)
        # Pruning can leave a word with a lower count than a pair that it is in.
        first = max(self._count(self.vocabulary.first(feature)), count if order else 1.0)
        second = max(self._count(last), count if order else 1.0)
        if measure == _PMI:
            return pmi(count, first, second, size)
        return t_score(count, first, second, size)

    def _count(self, feature: int) -> float:
        return self.table.cells[2 * feature] if feature >= 0 else 0.0

    def _word(self, feature: int) -> int:
        """The word that a feature ends with."""
        return feature if self.vocabulary.first(feature) < 0 else self.vocabulary.second(feature)

    def _unscoped(self, feature: int, order: int) -> int:
        if order == 1:
            return self._word(feature)
        first = self._unscoped(self.vocabulary.first(feature), order - 1)
        return self.tally.find_pair(first, self.vocabulary.second(feature))

    def _has_content(self, feature: int, order: int) -> bool:
        if not order:
            return True
        last = self._word(feature)
        if self._tag(last) != corpus_counts.WORD:
            return False
        for _ in range(1, order):
            feature = self.vocabulary.first(feature)
        first = self._word(feature)
        return order == 1 or (first != last and self._tag(first) == corpus_counts.WORD)

    def _words(self, feature: int) -> list[str]:
        tokens = self.vocabulary.name(feature).split(" ")
        return [token for token in tokens if not token.startswith(MARK)]
