"""The public models."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Self, Unpack

from streamtext.base.plugins import Plugin
from streamtext.base.scalars import plain
from streamtext.errors import ConfigError
from streamtext.models.bayes.naive_bayes import SCORERS, NaiveBayesLearner
from streamtext.models.blend.regression import counts_and_regression
from streamtext.models.core.fingerprints import Fingerprints
from streamtext.models.core.labels import Labels
from streamtext.models.core.learner import Learner
from streamtext.models.core.pipeline import Pipeline
from streamtext.models.encoded import EncodedModel, encoder_of
from streamtext.models.linear.adagrad import AdaGrad
from streamtext.models.linear.hinge import Hinge
from streamtext.models.linear.multilabel import MultiLabelPipeline, OneVsRest
from streamtext.models.model import Model
from streamtext.models.settings import Options, Settings, require_choice, require_number
from streamtext.text.features import Features
from streamtext.text.scanner import Scanner

_RANGES = {"alpha": (1e-10, 1e6), "learning_rate": (1e-6, 100), "l2": (0, 100)}
_CAP_PER_SPARE_BYTE = 8  # an eighth of the memory cap is for stored examples


class _Algorithm(Model):
    """A model that is built around one kind of learner, with that learner's `own` settings."""

    _signed = False  # whether feature values may be negative
    _fingerprints_share = 1 / 4  # of the memory for stored examples
    _pipeline_type: Callable[..., Pipeline] = Pipeline

    def __init__(
        self,
        learner: Callable[..., Learner],
        features: Features | str,
        own: dict[str, Any],
        options: Options,
    ) -> None:
        own = {name: plain(value) for name, value in own.items()}
        for name, value in own.items():
            if name in _RANGES:
                require_number(name, value, *_RANGES[name])
        settings = Settings(**options)
        spare = settings.max_bytes // _CAP_PER_SPARE_BYTE
        cap = settings.max_bytes - spare
        scanner = Scanner(Features.of(features), cap, allow_negative=self._signed)
        labels = Labels(settings.max_labels, settings.exact_labels)
        for_fingerprints = int(spare * self._fingerprints_share)
        fingerprints = Fingerprints(labels, for_fingerprints, not self.additive)
        built = learner(scanner, labels, spare - for_fingerprints, **own)
        super().__init__(self._pipeline_type(built, settings, fingerprints), own)


class NaiveBayes(_Algorithm):
    """Naive Bayes on per-class feature counts.

    variant: `multinomial`, `bernoulli`, `complement`, or `goml` for that library's rule.
    alpha: the smoothing added to each count.
    smoothing: `share` spreads it by each label's share of all tokens; `uniform` is the textbook's.
    calibrate: fit the probabilities to a held-out sample of the examples.
    """

    algorithm = "naive-bayes"
    additive = True
    _fingerprints_share = 7 / 16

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


class _Linear(_Algorithm):
    """learning_rate: AdaGrad's step size. l2: how strongly weights are pulled towards zero."""

    _signed = True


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
        super().__init__(AdaGrad, features, {"learning_rate": learning_rate, "l2": l2}, options)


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
        super().__init__(Hinge, features, {"learning_rate": learning_rate, "l2": l2}, options)


class Blend(_Algorithm):
    """Naive Bayes and logistic regression, in a mix that is learned too. The most accurate.

    encoder: also learn on this pretrained model's vectors, which needs far fewer labels. It is a
        name on the Hugging Face hub, a folder, or a function from texts to vectors.
    describe: a sentence for each label, to start from until there are examples.
    encode_share: encode only this share of requests, those that the words are least sure of.
    encoder_threads: how many threads encode. A snapshot does not keep it.
    """

    algorithm = "blend"

    def __new__(cls, *_: Any, encoder: Any = None, **__: Any) -> "Blend":
        """With an encoder it is a subclass, so that words alone pay nothing for it."""
        return super().__new__(EncoderBlend if cls is Blend and encoder is not None else cls)

    def __init__(
        self,
        features: Features | str = "social",
        *,
        alpha: float = 1.5,
        learning_rate: float = 2.0,
        l2: float = 0.07,
        encoder: Plugin | os.PathLike[str] | None = None,
        describe: Mapping[Any, str] | None = None,
        encode_share: float = 1.0,
        encoder_threads: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        own = {"alpha": alpha, "learning_rate": learning_rate, "l2": l2}
        chosen: dict[str, Any] = {}
        if isinstance(self, EncodedModel):
            made = encoder_of(encoder, encoder_threads)
            options, chosen = self._add_encoder(made, describe, encode_share, options)
        elif encoder is not None:
            raise ConfigError("to have an encoder, a subclass must derive from EncoderBlend")
        elif describe or encode_share != 1 or encoder_threads is not None:
            raise ConfigError("describe, encode_share and encoder_threads need an encoder")
        super().__init__(counts_and_regression, features, own, options)
        self.settings = {**self.settings, **chosen}

    def differences(self, state: Mapping[str, Any]) -> list[str]:
        saved = state["settings"].get("encoder")
        return super().differences(state) + [f"encoder ({saved} there, none here)"] * bool(saved)


class EncoderBlend(EncodedModel, Blend):
    """What `Blend(encoder=...)` makes."""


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
        super().__init__(OneVsRest, features, {"learning_rate": learning_rate, "l2": l2}, options)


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
