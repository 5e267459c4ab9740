"""Naive Bayes and softmax regression on the same ids, and a learned mix of the two."""

from typing import Any

from streamtext.base.buffers import Buffer
from streamtext.models.bayes.naive_bayes import NaiveBayesLearner
from streamtext.models.core.labels import Labels
from streamtext.models.core.learner import Scores
from streamtext.models.linear.adagrad import AdaGrad
from streamtext.models.linear.mixer import Mixer
from streamtext.text.scanner import Scanner
from streamtext.text.vocabulary.vector import Vector

# During a run the regression learns alone, at a gentler rate, and the mix moves to fixed weights.
_SOLO = 0.35
_ALONE = 0.3
_BESIDE = 0.36


class Ensemble(AdaGrad):
    """The regression learns from the errors of the mix, and so learns what naive Bayes misses."""

    def __init__(
        self, scanner: Scanner, labels: Labels, spare_bytes: int, *, alpha: float, **linear: float
    ) -> None:
        super().__init__(scanner, labels, spare_bytes * 3 // 4, **linear)
        self.bayes = NaiveBayesLearner(
            scanner,
            labels,
            spare_bytes // 4,
            variant="multinomial",
            alpha=alpha,
            smoothing="share",
            calibrate=True,
        )
        self.bayes.calibration.growth = 0.25  # the mix keeps it honest in between
        self.prior_share = 0.0  # naive Bayes brings the prior
        self.counted = self.bayes.counted
        self.mixer = Mixer([0.5, 0.5], self.labels.limit)
        self.linear_gain = 0.1
        self.other = Scores(self.labels.limit)

    def score(self, vector: Vector) -> int:
        known = self.bayes.score(vector)
        self.mixer.put(1, self.bayes.scores, self.labels.count)
        AdaGrad.score(self, vector)
        self.linear_gain = self.gain
        self.gain = 1.0
        return known

    def update(self, vector: Vector, label: int, weight: float, scored: bool) -> None:
        AdaGrad.update(self, vector, label, weight, scored)
        self.bayes.update(vector, label, weight, False)

    def rescore_replayed(self, label: int, weight: float) -> None:
        """Revised examples teach the regression alone, so the mix moves to one that suits that.

        Learning the mix from them instead was measured to be 1 to 2 points worse on sorted files.
        """
        self.forward(self.replayed)
        share = 1.0 / (self.replay.store.count + 256)
        self.mixer.weights[0] += share * (_ALONE - self.mixer.weights[0])
        self.mixer.weights[1] += share * (_BESIDE - self.mixer.weights[1])

    def loss_gradient(self, label: int) -> None:
        if not self.replay.calm:
            for c in range(self.labels.count):
                self.scores.of[c] = _SOLO * self.margins.of[c]
        self.errors.softmax(self.scores, self.labels.count)
        self.errors.of[label] -= 1

    def effects(self, feature: int, out: Scores) -> None:
        self.bayes.effects(feature, out)
        AdaGrad.effects(self, feature, self.other)
        for c in range(self.labels.count):
            out.of[c] *= self.mixer.weights[1] * self.bayes.gain
            out.of[c] += self.linear_gain * self.other.of[c]

    def rank(self, feature: int) -> float:
        return self.bayes.rank(feature)

    def growth(self, labels: int) -> int:
        return self.bayes.growth(labels) + AdaGrad.growth(self, labels)

    def refit_cost(self, examples: float) -> float:
        return self.bayes.refit_cost(examples)

    def widen(self) -> None:
        self.bayes.widen()
        AdaGrad.widen(self)

    def halve(self) -> None:
        self.bayes.halve()
        AdaGrad.halve(self)

    def remap(self, targets: Buffer) -> None:
        self.bayes.remap(targets)
        AdaGrad.remap(self, targets)

    def state(self, examples: bool) -> dict[str, Any]:
        return self.bayes.state(examples) | AdaGrad.state(self, examples)

    def add_state(self, state: dict[str, Any], ids: Buffer, labels: list[int]) -> None:
        self.bayes.add_state(state, ids, labels)
        AdaGrad.add_state(self, state, ids, labels)
