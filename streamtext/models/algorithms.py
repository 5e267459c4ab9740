"""The public models."""

from dataclasses import replace
from typing import Any, Self, Unpack

from streamtext.errors import ConfigError
from streamtext.models.bayes import SCORERS, Bayes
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
        super().__init__(Bayes, features, own, options)

    @classmethod
    def textbook(cls, features: Features | str = "words", **settings: Any) -> Self:
        """Add-one smoothing and no calibration, as in scikit-learn."""
        return cls(features, smoothing="uniform", calibrate=False, **settings)

    def add_counts(self, counts: dict[Any, tuple[int, dict[str, float]]]) -> None:
        """Add counts made elsewhere: for each label, its number of examples and its features'."""
        names = list(dict.fromkeys(name for _, found in counts.values() for name in found))
        examples = [examples for examples, _ in counts.values()]
        other = type(self)(self.features, **self.settings)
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


ALGORITHMS: dict[str, tuple[type[Model], dict[str, Any]]] = {
    "naive-bayes": (NaiveBayes, {}),
    "textbook": (NaiveBayes, {"smoothing": "uniform", "calibrate": False}),
    "bernoulli": (NaiveBayes, {"variant": "bernoulli"}),
    "complement": (NaiveBayes, {"variant": "complement"}),
}
