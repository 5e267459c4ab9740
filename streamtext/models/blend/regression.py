"""The members of `Blend`: naive Bayes, and a regression that learns what it misses."""

from streamtext.models.bayes.naive_bayes import NaiveBayesLearner
from streamtext.models.blend.ensemble import Ensemble
from streamtext.models.core.labels import Labels
from streamtext.models.core.learner import Learner, Scores
from streamtext.models.linear.adagrad import AdaGrad
from streamtext.models.linear.mixer import Mixer
from streamtext.text.scanner import Scanner
from streamtext.text.vocabulary.vector import Vector

_REGRESSION, _NAIVE_BAYES = range(2)  # their slots in the mixer
# During a run the regression learns alone, at a gentler rate, and the mix moves to fixed weights.
_SOLO_SCALE = 0.35
_REGRESSION_WEIGHT, _NAIVE_BAYES_WEIGHT = 0.3, 0.36
_TYPICAL_GAIN = 0.2  # that of a tweet; it stands until a text has been scored


def counts_and_regression(
    scanner: Scanner, labels: Labels, spare_bytes: int, *, alpha: float, **linear: float
) -> Learner:
    mixer, mixed = Mixer([0.5, 0.5], labels.limit), Scores(labels.limit)
    bayes = NaiveBayesLearner(
        scanner,
        labels,
        spare_bytes // 3,
        variant="multinomial",
        alpha=alpha,
        smoothing="share",
        calibrate=True,
    )
    regression = MixedRegression(bayes, spare_bytes * 2 // 3, mixer, mixed, **linear)
    return Ensemble({"regression": regression, "naive_bayes": bayes}, bayes, mixer, mixed)


class MixedRegression(AdaGrad):
    """Softmax regression on the errors of the `mixed` scores. It teaches and saves their mixer."""

    def __init__(
        self,
        bayes: NaiveBayesLearner,
        spare_bytes: int,
        mixer: Mixer,
        mixed: Scores,
        **linear: float,
    ) -> None:
        super().__init__(bayes.scanner, bayes.labels, spare_bytes, **linear)
        self.bayes, self.mixer, self.mixed, self.scores = bayes, mixer, mixed, self.margins
        self.prior_share = 0.0  # naive Bayes brings the prior
        self.gain = _TYPICAL_GAIN

    def score(self, vector: Vector) -> int:
        return self.forward(vector)

    def is_gone(self, feature: int, removed: float) -> bool:
        return not self.bayes.counts.total(feature)

    def replayed_errors(self, label: int, weight: float, correcting: bool) -> None:
        """After a correction they are the mix's errors, with naive Bayes lacking the example."""
        if not correcting:
            AdaGrad.replayed_errors(self, label, weight, False)
            return
        self.bayes.refresh()
        self.bayes.take(self.replayed, label, weight)
        self.bayes.score(self.replayed)
        self.bayes.give_back(self.replayed, label)
        self.forward(self.replayed)
        self.mixer.put(_REGRESSION, self.margins, self.labels.count)
        self.mixer.put(_NAIVE_BAYES, self.bayes.scores, self.labels.count)
        self.mixer.mix(self.mixed, self.labels.count)
        self.errors.softmax(self.mixed, self.labels.count)
        self.errors.of[label] -= 1

    def calibrate(self, label: int, weight: float) -> None:
        self.mixer.learn(self.mixed, self.labels.count, label, weight / self.labels.scale)

    def rescore_replayed(self, label: int, weight: float) -> None:
        """Revised examples teach the regression alone, so the mix moves to one that suits that.

        Learning the mix from them instead was measured to be 1 to 2 points worse on sorted files.
        """
        self.forward(self.replayed)
        share, mixer = 1.0 / (self.replay.store.count + 256), self.mixer
        mixer.weights[_REGRESSION] += share * (_REGRESSION_WEIGHT - mixer.weights[_REGRESSION])
        mixer.weights[_NAIVE_BAYES] += share * (_NAIVE_BAYES_WEIGHT - mixer.weights[_NAIVE_BAYES])

    def loss_gradient(self, label: int) -> None:
        if not self.replay.calm:
            for c in range(self.labels.count):
                self.mixed.of[c] = _SOLO_SCALE * self.margins.of[c]
        self.errors.softmax(self.mixed, self.labels.count)
        self.errors.of[label] -= 1
