"""The models as River classifiers."""

from itertools import compress
from typing import Any, ClassVar, Self

from river import base

from streamtext.errors import ConfigError, needs_extra
from streamtext.models.core.arguments import as_examples
from streamtext.models.model import Model
from streamtext.models.recipe import Recipe
from streamtext.river.documents import document_of, documents_of
from streamtext.text.features import Features


class _Adapter(base.Estimator):
    """A streamtext model behind River's estimator interface."""

    _algorithm: ClassVar[str]

    def __init__(
        self, features: Features | str = "social", on: str | None = None, **kwargs: Any
    ) -> None:
        self.features = features
        self.on = on
        self.kwargs = kwargs  # River clones an estimator from the attributes named in __init__
        self.model = Recipe(self._algorithm, features, settings=kwargs).build()

    @classmethod
    def wrap(cls, model: Model, on: str | None = None) -> Self:
        """An estimator that goes on with `model`, for example one from `streamtext.load`."""
        if model.algorithm != cls._algorithm:
            raise ConfigError(f"{cls.__name__} cannot wrap a {model.algorithm} model")
        adapt = {"adapt": model.detector} if model.detector else {}
        estimator = cls(model.features, on, **model.arguments, **adapt)
        estimator.model = model
        return estimator

    def _more_tags(self) -> set[str]:
        return set() if self.model._pipeline.scanner.allow_negative else {base.tags.POSITIVE_INPUT}


class _Classifier(_Adapter, base.Classifier):
    """An adapter for a model that gives one label."""

    @property
    def _multiclass(self) -> bool:
        return True

    def learn_one(self, x: Any, y: Any, w: float = 1.0) -> None:
        if w:  # River's ensembles and samplers give some examples no weight
            self.model.learn_one(document_of(x, self.on), y, w)

    def predict_one(self, x: Any, **kwargs: Any) -> Any:
        return self.model.predict_one(document_of(x, self.on))

    def predict_proba_one(self, x: Any, **kwargs: Any) -> dict[Any, float]:
        return self.model.predict_proba_one(document_of(x, self.on))

    def learn_many(self, X: Any, y: Any, w: Any = 1.0) -> None:
        """`X` is a series of texts or a data frame. `w` is one weight, or one for each row."""
        documents = documents_of(X, self.on)
        weights = [w] * len(documents) if isinstance(w, int | float) else w
        columns = as_examples(documents, y, weights)
        self.model.learn_many(*[list(compress(column, columns[2])) for column in columns])

    def predict_many(self, X: Any) -> Any:
        return _pandas().Series(self.model.predict_many(documents_of(X, self.on)), _index_of(X))

    def predict_proba_many(self, X: Any) -> Any:
        answers = self.model.predict_proba_many(documents_of(X, self.on))
        return _pandas().DataFrame(answers, _index_of(X))


def _pandas() -> Any:
    with needs_extra("river"):
        import pandas
    return pandas


def _index_of(table: Any) -> Any:
    return table.index if hasattr(table, "iloc") else None


class NaiveBayes(_Classifier):
    """`streamtext.NaiveBayes`, with its settings as keywords.

    `x` is a text or a dict of feature values; with `on`, a dict that holds the text at that key.
    """

    _algorithm = "naive-bayes"


class LogisticRegression(_Classifier):
    """`streamtext.LogisticRegression`; the parameters are as for `NaiveBayes` here."""

    _algorithm = "logistic"


class LinearSVM(_Classifier):
    """`streamtext.LinearSVM`; the parameters are as for `NaiveBayes` here."""

    _algorithm = "svm"


class Blend(_Classifier):
    """`streamtext.Blend`; the parameters are as for `NaiveBayes` here."""

    _algorithm = "blend"


class MultiLabel(_Adapter, base.MultiLabelClassifier):
    """`streamtext.MultiLabel`. As in River, `y` and answers map each label to a boolean."""

    _algorithm = "multi-label"

    def learn_one(self, x: Any, y: dict[Any, bool], w: float = 1.0) -> None:
        if w:
            self.model.learn_one(document_of(x, self.on), [label for label in y if y[label]], w)

    def predict_one(self, x: Any, **kwargs: Any) -> dict[Any, bool]:
        answer = self.model.answer(document_of(x, self.on))
        return {label: label in answer.label for label in answer.probabilities}

    def predict_proba_one(self, x: Any, **kwargs: Any) -> dict[Any, dict[bool, float]]:
        probabilities = self.model.predict_proba_one(document_of(x, self.on))
        return {
            label: {False: 1 - probability, True: probability}
            for label, probability in probabilities.items()
        }
