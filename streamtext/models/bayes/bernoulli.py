"""Bernoulli naive Bayes, where the features that a text lacks are evidence too.

That evidence is a sum over the whole vocabulary, but features with equal counts add equal terms.
So it is taken over a histogram of each label's counts, which has about sqrt(tokens) bars.
"""

import math

from streamtext.base.buffers import zeros
from streamtext.models.bayes.counts import Counts
from streamtext.models.bayes.scorers import Scorer
from streamtext.text.vocabulary.vector import Vector

_DENSE = 128  # smaller counts have their bars in an array, larger ones in a dict


class Bernoulli(Scorer):
    """P(w | c) = (n + a) / (mass[c] + 2a). Its vectors must hold each id once, with value 1."""

    def __init__(self, counts: Counts, alpha: float, share: bool) -> None:
        super().__init__(counts, alpha, share)
        self.room = zeros("d", self.labels.limit)  # mass + a: 1 - P is in proportion to room - n
        self.few = zeros("d", 0)
        self.many: list[dict[int, float]] = []
        self.generation = -1  # of the counts when surveyed; learning alone never surveys them

    def prepare(self, c: int) -> None:
        if self.generation != self.counts.generation or len(self.many) != self.labels.count:
            self._survey()
        mass = self.labels.mass[c]
        alpha = self.smoothing(mass, self.labels.total_mass)
        self.room[c] = room = mass + alpha
        self.slopes[1 + c] = 1 / alpha
        self.offsets[c] = math.log(alpha / room)
        total = self.counts.live * math.log(room / (room + alpha))
        for n in range(1, _DENSE):
            if features := self.few[c * _DENSE + n]:
                total += features * math.log(max(room - n, alpha) / room)
        many = self.many[c]
        for n in sorted(many):  # in one order, so that a restored model rounds alike
            features = many[n]
            total += features * math.log(max(room - n, alpha) / room)
        self.bases[c] = total

    def factor(self, feature: int, c: int) -> float:
        n = self.counts.of(feature, c)
        return (  # type: ignore[no-any-return]
            (1 + n * self.slopes[1 + c])
            * self.room[c]
            / max(self.room[c] - n, 1 / self.slopes[1 + c])
        )

    def _survey(self) -> None:
        self.few = zeros("d", self.labels.count * _DENSE)
        self.many = [{} for _ in range(self.labels.count)]
        rows = self.counts.rows
        for feature in range(self.counts.vocabulary.size):
            for at in range(rows.unpack(feature)):
                self._record(rows.labels[at], rows.counts[at], 1)
        self.generation = self.counts.generation

    def leaving(self, vector: Vector, label: int) -> None:
        self._follow(vector, label, -1)

    def entered(self, vector: Vector, label: int) -> None:
        self._follow(vector, label, 1)

    def _follow(self, vector: Vector, label: int, change: float) -> None:
        if self.generation != self.counts.generation:
            return
        if len(self.many) < self.labels.count:
            self.generation = -1
            return
        for i in range(vector.size):
            self._record(label, self.counts.of(vector.ids[i], label), change)

    def _record(self, c: int, count: float, change: float) -> int:
        """A count that is not whole, from weights or forgetting, is shared between two bars."""
        whole = int(min(count, 1e18))
        part = min(count - whole, 1.0)
        if part:
            self._bump(c, whole + 1, change * part)
        return self._bump(c, whole, change * (1 - part))

    def _bump(self, c: int, count: int, change: float) -> int:
        if count < _DENSE:
            self.few[c * _DENSE + count] += change
        else:
            many = self.many[c]
            if features := many.pop(count, 0.0) + change:
                many[count] = features
        return 0
