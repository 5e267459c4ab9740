"""The models as a scikit-learn classifier that takes raw text."""

from collections.abc import Mapping
from itertools import chain, compress
from operator import itemgetter
from typing import Any, Self

from streamtext.base.scalars import plain
from streamtext.errors import needs_extra
from streamtext.models.core.arguments import as_examples, as_list
from streamtext.models.model import Model
from streamtext.models.recipe import Recipe
from streamtext.models.settings import Settings
from streamtext.records.shuffle import in_long_runs
from streamtext.text.features import Features

with needs_extra("sklearn"):
    import numpy
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets, type_of_target
    from sklearn.utils.validation import check_is_fitted, column_or_1d

_ROWS = 4096  # whose probabilities are held as dicts at once


class TextClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`X` is a list or a column of texts, so no vectorizer goes before it.

    algorithm: as for --algorithm. `multi-label` takes and gives a matrix of 0s and 1s.
    features: a preset's name, or `Features`. `ngrams`, `char_ngrams` and `min_df` change it.
    alpha, learning_rate, l2: None is the algorithm's default.
    class_weight: `balanced`, or a weight for some of the classes.
    settings: any other setting of the model or of its features, by name.

    After fitting, `model_` is the streamtext model, which can be saved and served.
    """

    def __init__(
        self,
        algorithm: str = "naive-bayes",
        *,
        features: Features | str = "social",
        ngrams: int | None = None,
        char_ngrams: tuple[int, int] | None = None,
        min_df: int | None = None,
        alpha: float | None = None,
        learning_rate: float | None = None,
        l2: float | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.algorithm = algorithm
        self.features = features
        self.ngrams = ngrams
        self.char_ngrams = char_ngrams
        self.min_df = min_df
        self.alpha = alpha
        self.learning_rate = learning_rate
        self.l2 = l2
        self.class_weight = class_weight
        self.settings = settings

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn into a new model. Examples sorted by class are shuffled, if their order matters."""
        texts, labels, weights, classes = self._examples(X, y, sample_weight)
        model = self._new_model(len(classes))
        if not model.additive and in_long_runs(labels):
            order = numpy.random.RandomState(0).permutation(len(texts)).tolist()
            texts, labels = [texts[at] for at in order], [labels[at] for at in order]
            weights = weights and [weights[at] for at in order]
        self._learn(model, texts, labels, weights, classes)
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Go on learning, in the order given. New classes may come at any time."""
        texts, labels, weights, found = self._examples(X, y, sample_weight)
        for more in (classes, getattr(self, "classes_", None)):
            found = found if more is None else numpy.union1d(found, more)
        model = self.model_ if hasattr(self, "model_") else self._new_model(len(found))
        self._learn(model, texts, labels, weights, found)
        return self

    def predict(self, X: Any) -> Any:
        check_is_fitted(self)
        answers = self.model_.predict_many(as_list(X, "X"))
        places = {label: at for at, label in enumerate(self.classes_.tolist())}
        if not self._multi:
            return self.classes_[numpy.fromiter(map(places.__getitem__, answers), numpy.intp)]
        matrix = numpy.zeros((len(answers), len(places)), int)
        for row, labels in zip(matrix, answers, strict=True):
            row[labels] = 1
        return matrix

    def predict_proba(self, X: Any) -> Any:
        """A column for each of `classes_`. A class with no example yet has probability 0."""
        check_is_fitted(self)
        texts = as_list(X, "X")
        known = list(self.model_.labels)
        places = {label: at for at, label in enumerate(self.classes_.tolist())}
        columns = [places[label] for label in known]
        matrix = numpy.zeros((len(texts), len(places)))
        for start in range(0, len(texts) if known else 0, _ROWS):
            answers = self.model_.predict_proba_many(texts[start : start + _ROWS])
            rows = map(itemgetter(*known), answers)
            cells = numpy.fromiter(chain.from_iterable(rows) if known[1:] else rows, float)
            matrix[start : start + _ROWS, columns] = cells.reshape(len(answers), -1)
        return matrix

    def predict_log_proba(self, X: Any) -> Any:
        with numpy.errstate(divide="ignore"):
            return numpy.log(self.predict_proba(X))

    @property
    def _multi(self) -> bool:
        return self.algorithm == "multi-label"

    def _new_model(self, classes: int) -> Model:
        chosen = self.get_params(deep=False)
        algorithm, features = chosen.pop("algorithm"), chosen.pop("features")
        chosen["class_weights"] = chosen.pop("class_weight")
        chosen |= chosen.pop("settings") or {}
        given = {name: plain(value) for name, value in chosen.items() if value is not None}
        changes = {name: given.pop(name) for name in Features.__dataclass_fields__ if name in given}
        # To scikit-learn, "A" and "a" are two classes.
        usual = {"exact_labels": True, "max_labels": max(classes, Settings.max_labels)}
        return Recipe(algorithm, features, changes, usual | given).build()

    def _examples(self, X: Any, y: Any, weights: Any) -> tuple[list[Any], list[Any], Any, Any]:
        """Texts, labels and weights, without the examples that weigh nothing; and the classes."""
        if y is None:
            raise ValueError("TextClassifier requires y to be passed, but the target y is None")
        labels, classes = _label_sets(y) if self._multi else _labels(y)
        if weights is not None:
            weights = numpy.asarray(weights, float)
            weights = numpy.full(len(labels), weights) if weights.ndim == 0 else weights
            if weights.ndim > 1:
                raise ValueError(f"sample_weight has the shape {weights.shape}; expected one row")
        texts, labels, weights = as_examples(as_list(X, "X"), labels, weights)
        if not texts:
            raise ValueError("X has no texts")
        if weights is not None:
            kept = [weight != 0 for weight in weights]
            if not any(kept):
                raise ValueError("every sample weight is zero")
            texts, labels, weights = (
                list(compress(each, kept)) for each in (texts, labels, weights)
            )
        return texts, labels, weights, classes

    def _learn(
        self, model: Model, texts: list[Any], labels: list[Any], weights: Any, classes: Any
    ) -> None:
        if hasattr(self, "model_") and model is self.model_:
            self.classes_ = classes  # a bad text raises after those before it are learned
        # Without a handler, a list of small numbers could be taken for a row of a matrix.
        model.learn_many(texts, labels, weights, on_error=_refuse if self._multi else None)
        self.model_: Model = model
        self.classes_ = classes

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.classifier_tags.multi_label = self._multi
        return tags


def _refuse(index: int, error: Exception) -> None:
    raise ValueError(f"item {index}: {error}") from error


def _labels(y: Any) -> tuple[list[Any], Any]:
    column = column_or_1d(y, warn=True)
    labels = column.tolist()
    # Sorting only the distinct labels takes a fraction of the time that `numpy.unique` does.
    distinct = set(labels)
    if column.dtype.kind != "U" and set(map(type, distinct)) != {str}:
        check_classification_targets(column)
    return labels, numpy.array(sorted(distinct), column.dtype)


def _label_sets(y: Any) -> tuple[list[Any], Any]:
    if type_of_target(y) != "multilabel-indicator":
        raise ValueError("multi-label takes a matrix of 0s and 1s, as MultiLabelBinarizer gives")
    matrix = y.toarray() if hasattr(y, "toarray") else numpy.asarray(y)
    return [numpy.flatnonzero(row).tolist() for row in matrix], numpy.arange(matrix.shape[1])
