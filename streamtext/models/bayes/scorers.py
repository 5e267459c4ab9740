"""The naive Bayes variants, as ways to score the same counts.

Each gives label c the evidence

    bases[c] + the sum over known features of value * (log factor(feature, c) + offsets[c]).

The factors are multiplied and a logarithm is taken only before the product could overflow.
"""

import math

from streamtext.base.buffers import Buffer, zeros
from streamtext.models.bayes import count_rows
from streamtext.models.bayes.counts import Counts
from streamtext.models.core.learner import Scores
from streamtext.text.vocabulary.table import BLOCK
from streamtext.text.vocabulary.vector import Vector

_TOKEN_TRUST = 1.4
_NGRAM_TRUST = 0.7
_RARE = 1e-3  # a label with less than this share of the largest one's tokens
_SHRINK = math.pow(2, -640)  # undoes the most that a run of factors can add
_LOG_SHRUNK = -math.log(_SHRINK)


class Scorer:
    """Multinomial: P(w | c) = (n + a) / (tokens[c] + a * V), which is (1 + n / a) * a constant.

    With `share`, a is in proportion to the label's share of all tokens. The constant is then the
    same for every label, so a word that a small label has never seen does not speak for it.
    """

    def __init__(self, counts: Counts, alpha: float, share: bool) -> None:
        self.counts = counts
        self.labels = counts.labels
        self.alpha = alpha
        self.share = share
        self.plain = type(self) in (Scorer, Goml)  # the factor is 1 + n * slope
        self.graded = False  # whether n-grams are smoothed more than single tokens
        self.prepared = -1
        self.common_labels = 0
        self.full = zeros("q", 32)  # places of rows with a count for every label, from column 0
        self.pairs = zeros("q", 10 * self.labels.limit + 64)  # of (label, count) in short lists
        self.factors_at_once = 1  # that can be multiplied within the range of a double
        self.spread = 0.0  # the summed squares of the last vector's known values
        self.offsets = zeros("d", self.labels.limit)
        self.bases = zeros("d", self.labels.limit)
        self.slopes = zeros("d", 1 + self.labels.limit + BLOCK)  # these two by column of the counts
        self.products = zeros("d", 1 + self.labels.limit + BLOCK)

    def refresh(self) -> None:
        if self.prepared != self.counts.version:
            self._count_common_labels()
            largest = 0.0
            for c in range(self.labels.count):
                self.prepare(c)
                largest = max(largest, self.counts.tokens[c] * self.slopes[1 + c])
            # No factor is over 1 + `largest`: (1e11) ** 16 and (1e5) ** 32 both fit with room.
            self.factors_at_once = (
                1 if largest > 1e11 or not self.plain else 16 if largest > 1e5 else 32
            )
            self.prepared = self.counts.version

    def _count_common_labels(self) -> None:
        """Smoothing is shared out among these, or a burst of junk labels would drown all counts."""
        largest, common = 0.0, 0
        for c in range(self.labels.count):
            largest = max(largest, self.counts.tokens[c])
        for c in range(self.labels.count):
            common += self.counts.tokens[c] >= _RARE * largest
        self.common_labels = max(common, min(self.labels.count, 2))

    def prepare(self, c: int) -> None:
        """Set the slope, offset and base of label c."""
        alpha = self.smoothing(self.counts.tokens[c], self.counts.all_tokens)
        self.slopes[1 + c] = 1 / alpha
        if not self.share:
            self.offsets[c] = -math.log(self.counts.tokens[c] / alpha + max(self.counts.live, 1))

    def smoothing(self, part: float, whole: float) -> float:
        """What to add to the counts of a label that has `part` of the `whole`."""
        if self.share and part > 0 and whole > 0:
            # Or a label with one example would win every text that shares a rare word with it.
            part = max(part, _RARE * whole / self.common_labels)
            return max(self.alpha * self.labels.scale * self.common_labels * part / whole, 1e-100)
        return self.alpha * self.labels.scale

    def trust(self, feature: int) -> float:
        """What a feature's counts are multiplied by. An n-gram repeats what its words say."""
        if not self.graded:
            return 1.0
        return _NGRAM_TRUST if self.counts.vocabulary.first(feature) >= 0 else _TOKEN_TRUST

    def factor(self, feature: int, c: int) -> float:
        return 1 + self.trust(feature) * self.counts.of(feature, c) * self.slopes[1 + c]  # type: ignore[no-any-return]

    def evidence(self, vector: Vector, out: Scores) -> int:
        """Put each label's evidence in `out`. Returns how many features are known."""
        self.refresh()
        for c in range(self.labels.count):
            out.of[c] = self.bases[c]
            self.products[1 + c] = 1.0
        known = 0
        if vector.unit and self.plain:
            known = self._count_known(vector)
            amount = self.spread = float(known)
            singles = vector.size
            if self.graded:
                singles = self.counts.vocabulary.count_singles(vector)
                self._multiply(vector, singles, vector.size, _NGRAM_TRUST, out)
            self._multiply(vector, 0, singles, _TOKEN_TRUST if self.graded else 1.0, out)
        else:
            amount = self.spread = 0.0
            for i in range(vector.size):
                value = vector.values[i]
                if value > 0 and self.counts.total(vector.ids[i]) > 0:
                    known += 1
                    amount += value
                    self.spread += value * value
                    self._include(vector.ids[i], value, out)
        for c in range(self.labels.count):
            out.of[c] += math.log(self.products[1 + c]) + amount * self.offsets[c]
        return known

    def _count_known(self, vector: Vector) -> int:
        known = 0
        old = min(vector.first_new, self.counts.vocabulary.size)
        if self.counts.live == self.counts.vocabulary.size == old:
            return vector.size
        if self.counts.live == old:  # as usual, no row is empty but the text's new ones
            for i in range(vector.size):
                known += vector.ids[i] < old
            return known
        for i in range(vector.size):
            known += self.counts.table.cells[vector.ids[i] * self.counts.table.stride] > 0
        return known

    def _multiply(self, vector: Vector, start: int, end: int, trust: float, out: Scores) -> None:
        """`_include` for plain factors. An unknown feature's are 1."""
        table, fetched = self.counts.table, start
        while start < end:
            stop = min(start + self.factors_at_once, end)
            if self.counts.rows.pooled:
                fetched = self.counts.rows.prefetch_lists(vector, fetched, min(stop + 32, end))
                self._multiply_pooled(vector, start, stop, trust)
            else:
                for i in range(start, stop):
                    self.full[i - start] = vector.ids[i] * table.stride
                self._multiply_full(table.cells, stop - start, trust)
            for c in range(self.labels.count):
                if self.products[1 + c] > 1e100:  # cheaper than a logarithm
                    self.products[1 + c] *= _SHRINK
                    out.of[c] += _LOG_SHRUNK
            start = stop

    def _multiply_full(self, cells: Buffer, count: int, trust: float) -> None:
        """The rows in `full`, four columns at a time. Column 0 is taken along if there is room."""
        for c in range(0 if self.labels.count & 3 else 1, self.labels.count + 1, 4):
            s0, s1 = trust * self.slopes[c], trust * self.slopes[c + 1]
            s2, s3 = trust * self.slopes[c + 2], trust * self.slopes[c + 3]
            p0, p1 = self.products[c], self.products[c + 1]
            p2, p3 = self.products[c + 2], self.products[c + 3]
            for i in range(count):
                at = self.full[i] + c
                p0 *= 1 + cells[at] * s0
                p1 *= 1 + cells[at + 1] * s1
                p2 *= 1 + cells[at + 2] * s2
                p3 *= 1 + cells[at + 3] * s3
            self.products[c], self.products[c + 1] = p0, p1
            self.products[c + 2], self.products[c + 3] = p2, p3

    def _multiply_pooled(self, vector: Vector, start: int, stop: int, trust: float) -> None:
        """One form of row after another, since which comes next cannot be predicted."""
        rows, table, full, pairs = self.counts.rows, self.counts.table, 0, 0
        bits, mask = count_rows.LABEL_BITS, count_rows.LABEL_MASK
        for i in range(start, stop):
            cell = int(table.cells[2 * vector.ids[i] + 1])
            single = cell <= mask
            c = (1 + cell) * single  # column 0 is no label's, and its slope is 0
            self.products[c] *= 1 + table.cells[2 * vector.ids[i]] * (trust * self.slopes[c])
            at, size = cell >> bits, (cell & mask) * (1 - single)
            is_short = size <= rows.longest_short
            self.full[full] = at - 1
            full += 1 - is_short
            for pair in range(4):  # more than are wanted: the next list writes over the rest
                self.pairs[pairs + pair] = at + 2 * pair
            for pair in range(4, size * is_short):
                self.pairs[pairs + pair] = at + 2 * pair
            pairs += size * is_short
        for i in range(pairs):
            c = int(rows.pool[self.pairs[i]])
            slope = trust * self.slopes[1 + c]
            self.products[1 + c] *= 1 + rows.pool[self.pairs[i] + 1] * slope
        self._multiply_full(rows.pool, full, trust)

    def _include(self, feature: int, value: float, out: Scores) -> None:
        for c in range(self.labels.count):
            if value != 1:
                out.of[c] += value * math.log(self.factor(feature, c))
                continue
            self.products[1 + c] *= self.factor(feature, c)
            if not 1e-100 < self.products[1 + c] < 1e100:
                self._flush(c, out)

    def _flush(self, c: int, out: Scores) -> None:
        out.of[c] += math.log(self.products[1 + c])
        self.products[1 + c] = 1.0

    def effects(self, feature: int, out: Scores) -> None:
        self.refresh()
        for c in range(self.labels.count):
            out.of[c] = 0.0
            if self.counts.total(feature) > 0:
                out.of[c] = math.log(self.factor(feature, c)) + self.offsets[c]

    def leaving(self, vector: Vector, label: int) -> None:
        """The counts of `vector` under `label` are about to change."""

    def entered(self, vector: Vector, label: int) -> None:
        """The counts of `vector` under `label` have changed."""


class Goml(Scorer):
    """goml's rule: (n + 1) over a denominator that is the same for every label, and so cancels."""

    def prepare(self, c: int) -> None:
        self.slopes[1 + c] = 1 / (self.alpha * self.labels.scale)


class Complement(Scorer):
    """A feature speaks against a label as often as the others have it (Rennie et al. 2003)."""

    def prepare(self, c: int) -> None:
        others = self.counts.all_tokens - self.counts.tokens[c]
        alpha = self.smoothing(others, self.counts.all_tokens * (self.common_labels - 1))
        self.slopes[1 + c] = 1 / alpha
        if not self.share:
            self.offsets[c] = math.log(others / alpha + max(self.counts.live, 1))

    def factor(self, feature: int, c: int) -> float:
        others = self.counts.total(feature) - self.counts.of(feature, c)
        return 1 / (1 + others * self.slopes[1 + c])  # type: ignore[no-any-return]
