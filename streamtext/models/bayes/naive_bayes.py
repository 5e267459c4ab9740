"""Naive Bayes: counts, a way to score them, and the calibration of its answers."""

import math
from typing import Any

from streamtext.base import hashing
from streamtext.base.buffers import Buffer, yield_gil
from streamtext.models.bayes.bernoulli import Bernoulli
from streamtext.models.bayes.calibration import Calibration
from streamtext.models.bayes.counts import Counts
from streamtext.models.bayes.sample import Sample
from streamtext.models.bayes.scorers import Complement, Goml, Scorer
from streamtext.models.core.labels import Labels
from streamtext.models.core.learner import Learner, Scores
from streamtext.text.scanner import Scanner
from streamtext.text.vocabulary.vector import Vector

SCORERS = {"multinomial": Scorer, "bernoulli": Bernoulli, "complement": Complement, "goml": Goml}
_SETTLED = 1000  # examples, after which a label with only one is probably a mistake
_MANY_LABELS = 100  # past so many, a fit costs too much to be made for each new one


class NaiveBayesLearner(Learner):
    """Counts each example, and scores by one of the `SCORERS`."""

    def __init__(
        self,
        scanner: Scanner,
        labels: Labels,
        spare_bytes: int,
        *,
        variant: str,
        alpha: float,
        smoothing: str,
        calibrate: bool,
    ) -> None:
        super().__init__(scanner, labels)
        self.counts = Counts(scanner.vocabulary, labels)
        self.counted, self.has_counts = self.counts.table, True
        self.scorer = SCORERS[variant](self.counts, alpha, smoothing == "share")
        self.scorer.graded = (
            variant == "multinomial" and smoothing == "share" and self.scanner.ngrams > 1
        )
        self.binary = variant == "bernoulli"
        self.calibrated = calibrate
        self.has_prior = calibrate or variant != "complement"
        self.sample = Sample(spare_bytes)
        self.calibration = Calibration(labels)
        self.held_out = Vector()

    def score(self, vector: Vector) -> int:
        self.refresh()
        self._as_presence(vector)
        known = self.scorer.evidence(vector, self.scores)
        if self.calibrated:
            self.gain = gain = self.calibration.temperature * self._scale()
            self.labels.take_logs(1.0)
            for c in range(self.labels.count):
                self.scores.of[c] = (
                    gain * self.scores.of[c] + self.calibration.biases[c] + self.labels.log_mass[c]
                )
        elif self.has_prior:
            self.labels.take_logs(0.0)
            for c in range(self.labels.count):
                self.scores.of[c] += self.labels.log_mass[c]
        return known

    def refresh(self) -> None:
        if self.calibrated and self.calibration.stale(0.0):
            self._refit()

    def refit_size(self, examples: float) -> float:
        if not (self.calibrated and self.calibration.stale(examples * self.labels.scale)):
            return 0.0
        return (self.sample.store.used + 20.0 * self.sample.store.count) * (self.labels.count + 8)

    def _scale(self) -> float:
        """Features are not independent: their evidence grows like the root of their number."""
        return 2 / math.sqrt(self.scorer.spread + 1)

    def _refit(self) -> None:
        """Score each example of the sample as if the model had never learned it."""
        self.calibration.begin(self.sample.size)
        vector = self.held_out
        work = 0
        for rank in range(self.sample.size):
            index = self.sample.order[rank]
            self.sample.store.load(index, vector)
            self.counts.table.prefetch(vector, 0)
            label = self.sample.store.labels[index]
            weight = self.sample.store.weights[index]
            mass = min(weight, self.labels.mass[label])
            if self.labels.examples[label] <= 1 and self.labels.total_examples > _SETTLED:
                continue  # held out, a label's only example cannot be right, and would spread doubt
            self.take(vector, label, weight)
            self.labels.tally(label, 0, -mass)
            try:
                self.scorer.evidence(vector, self.scores)
                self.calibration.add(self.scores, self._scale(), label, weight)
            finally:
                self.labels.tally(label, 0, mass)
                self.give_back(vector, label)
            work += (vector.size + 20) * (self.labels.count + 8)
            if work > 100_000:
                work = 0
                yield_gil()
        self.calibration.fit()

    def update(self, vector: Vector, label: int, weight: float, scored: bool) -> None:
        self._as_presence(vector)
        self.scorer.leaving(vector, label)
        self.counts.add(vector, label, weight)
        self.scorer.entered(vector, label)
        if self.calibrated:
            self.sample.offer(vector, label, weight, self._key(label))
            self.calibration.changes += weight

    def forget(self, vector: Vector, label: int, weight: float, strict: bool) -> bool:
        self._as_presence(vector)
        whole = self.take(vector, label, weight)
        # A label's last example must take the last of its counts with it.
        whole &= self.labels.examples[label] > 1 or self.counts.tokens[label] == 0
        if strict and (vector.unknown or not whole):
            self.give_back(vector, label)
            return False
        self.counts.keep_taken(vector)
        if self.calibrated:
            self.sample.withdraw(vector, label, weight, self._key(label))
            self.calibration.changes += weight
        return True

    def _as_presence(self, vector: Vector) -> None:
        if self.binary:
            vector.unweigh()

    def take(self, vector: Vector, label: int, weight: float) -> bool:
        self.scorer.leaving(vector, label)
        whole = self.counts.take(vector, label, weight)
        self.scorer.entered(vector, label)
        return whole

    def give_back(self, vector: Vector, label: int) -> None:
        self.scorer.leaving(vector, label)
        self.counts.give_back(vector, label)
        self.scorer.entered(vector, label)

    def _key(self, label: int) -> int:
        """Names the example just scanned, the same way in every process."""
        return hashing.stir(self.scanner.token_hash() ^ self.labels.hashes[label]) >> 12

    def effects(self, feature: int, out: Scores) -> None:
        self.scorer.effects(feature, out)

    def rank(self, feature: int) -> float:
        return self.counts.rank(feature) + self.frequency(feature)

    def label_counts(self, feature: int) -> list[tuple[int, float]]:
        rows = self.counts.rows
        return sorted([(rows.labels[at], rows.counts[at]) for at in range(rows.unpack(feature))])

    def widen(self) -> None:
        self.counts.widen()
        count = self.labels.count
        if count > _MANY_LABELS and self.calibration.fitted_version == self.labels.version - 1:
            self.calibration.biases[count - 1] = 0.0
            self.calibration.fitted_version = self.labels.version

    def feature_count(self) -> int:
        return self.counts.live

    def note_renaming(self) -> None:
        self.sample.renamed = True

    def move_label(self, source: int, target: int) -> None:
        self.counts.move_label(source, target)
        self.sample.store.move_label(source, target)

    def drop(self, label: int) -> None:
        self.counts.rows.rebuild(self.labels.count, label)
        self.counts.recount()
        self.sample.drop_label(label)

    def halve(self) -> None:
        self.counts.halve()
        self.sample.halve()
        self.calibration.fitted_version = -1

    def remap(self, targets: Buffer) -> None:
        if self.counts.rows.pooled:  # the dropped features' lists are still in the pool
            self.counts.rows.rebuild(self.labels.count, -1)
        self.counts.recount()
        self.sample.remap(targets)
        self.calibration.fitted_version = -1

    def state(self, examples: bool) -> dict[str, Any]:
        if not examples and self.labels.count:
            self.refresh()  # the last chance: without its sample, a model keeps the fit it has
        return {
            "counts": self.counts.by_label(),
            "calibration": self.calibration.state(),
            "sample": self.sample.state(examples),
        }

    def add_state(self, state: dict[str, Any], ids: Buffer, labels: list[int]) -> None:
        first = self.labels.total_examples == 0
        for label, items in zip(labels, state["counts"], strict=True):
            self.counts.add_column(label, ids, items)
        self.counts.recount()
        self.sample.add_state(state["sample"], ids, labels)
        self.calibration.restore(state["calibration"] if first else None, labels)
