"""The public models."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self, Unpack

from streamtext.errors import ConfigError
from streamtext.models.bayes.naive_bayes import SCORERS, NaiveBayesLearner
from streamtext.models.blend.ensemble import Ensemble
from streamtext.models.core.learner import Learner
from streamtext.models.linear.adagrad import AdaGrad
from streamtext.models.linear.hinge import Hinge
from streamtext.models.linear.multilabel import MultiLabelPipeline, OneVsRest
from streamtext.models.model import Model
from streamtext.models.settings import Options, require_choice, require_number
from streamtext.text.features import Features


class NaiveBayes(Model):
    """Naive Bayes on per-class feature counts.

    variant: `multinomial`, `bernoulli`, `complement`, or `goml` for that library's rule.
    alpha: the smoothing added to each count.
    smoothing: `share` spreads it by each label's share of all tokens; `uniform` is the textbook's.
    calibrate: fit the probabilities to a held-out sample of the examples.
    """

    algorithm = "naive-bayes"
    additive = True

    def __init__(
        self,
        features: Features | str = "social",
        *,
        variant: str = "multinomial",
        alpha: float = 1.0,
        smoothing: str = "share",
        calibrate: bool = True,
        **options: Unpack[Options],
    ) -> None:
        require_choice("variant", variant, tuple(SCORERS))
        require_number("alpha", alpha, 1e-10, 1e6)
        require_choice("smoothing", smoothing, ("share", "uniform"))
        require_choice("calibrate", calibrate, (False, True))
        features = Features.of(features)
        if variant == "bernoulli":
            if features.tf not in ("raw", "binary") or features.idf or features.norm:
                raise ConfigError(
                    "Bernoulli sees only whether a feature occurs; drop tf, idf, norm"
                )
            features = replace(features, once=True)
        own = {"variant": variant, "alpha": alpha, "smoothing": smoothing, "calibrate": calibrate}
        super().__init__(NaiveBayesLearner, features, own, options)

    @classmethod
    def textbook(cls, features: Features | str = "words", **settings: Any) -> Self:
        """Add-one smoothing and no calibration, as in scikit-learn."""
        return cls(features, smoothing="uniform", calibrate=False, **settings)

    def add_counts(self, counts: dict[Any, tuple[int, dict[str, float]]]) -> None:
        """Add counts made elsewhere: for each label, its number of examples and its features'."""
        names = list(dict.fromkeys(name for _, found in counts.values() for name in found))
        examples = [examples for examples, _ in counts.values()]
        other = self.clone()
        other.restore(
            other.state()
            | {
                "labels": list(counts),
                "label_examples": examples,
                "label_mass": examples,
                "examples": sum(examples),
                "mass": sum(examples),
                "vocabulary": names,
                "counts": [[found.get(name, 0) for name in names] for _, found in counts.values()],
            }
        )
        self.merge(other)


class _Linear(Model):
    """learning_rate: AdaGrad's step size. l2: how strongly weights are pulled towards zero."""

    _signed = True

    def _start(
        self,
        learner: Callable[..., Learner],
        features: Features | str,
        options: Options,
        **own: float,
    ) -> None:
        require_number("learning_rate", own["learning_rate"], 1e-6, 100)
        require_number("l2", own["l2"], 0, 100)
        super().__init__(learner, features, own, options)


class LogisticRegression(_Linear):
    """Online softmax regression."""

    algorithm = "logistic"

    def __init__(
        self,
        features: Features | str = "social",
        *,
        learning_rate: float = 0.5,
        l2: float = 0.05,
        **options: Unpack[Options],
    ) -> None:
        self._start(AdaGrad, features, options, learning_rate=learning_rate, l2=l2)


class LinearSVM(_Linear):
    """An online linear support vector machine, one label against the rest."""

    algorithm = "svm"

    def __init__(
        self,
        features: Features | str = "social",
        *,
        learning_rate: float = 0.4,
        l2: float = 0.2,
        **options: Unpack[Options],
    ) -> None:
        self._start(Hinge, features, options, learning_rate=learning_rate, l2=l2)


class Blend(_Linear):
    """Naive Bayes and logistic regression, in a mix that is learned too. The most accurate."""

    algorithm = "blend"
    _signed = False

    def __init__(
        self,
        features: Features | str = "social",
        *,
        alpha: float = 1.5,
        learning_rate: float = 2.0,
        l2: float = 0.07,
        **options: Unpack[Options],
    ) -> None:
        require_number("alpha", alpha, 1e-10, 1e6)
        self._start(Ensemble, features, options, alpha=alpha, learning_rate=learning_rate, l2=l2)


class MultiLabel(_Linear):
    """For examples whose label is a list: a logistic regression for each label.

    An answer is the list of labels that are more likely than not, and may be empty.
    """

    algorithm = "multi-label"
    _pipeline_type = MultiLabelPipeline

    def __init__(
        self,
        features: Features | str = "social",
        *,
        learning_rate: float = 1.5,
        l2: float = 0.02,
        **options: Unpack[Options],
    ) -> None:
        self._start(OneVsRest, features, options, learning_rate=learning_rate, l2=l2)


ALGORITHMS: dict[str, tuple[type[Model], dict[str, Any]]] = {
    "naive-bayes": (NaiveBayes, {}),
    "textbook": (NaiveBayes, {"smoothing": "uniform", "calibrate": False}),
    "bernoulli": (NaiveBayes, {"variant": "bernoulli"}),
    "complement": (NaiveBayes, {"variant": "complement"}),
    "logistic": (LogisticRegression, {}),
    "svm": (LinearSVM, {}),
    "blend": (Blend, {}),
    "multi-label": (MultiLabel, {}),
}
