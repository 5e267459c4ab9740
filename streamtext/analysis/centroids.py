"""The nearest-centroid (Rocchio) classifier."""

from collections.abc import Iterable
from typing import Any

from streamtext.analysis import access
from streamtext.analysis.dictionary import Dictionary, TfIdf, many
from streamtext.analysis.vectors import Sums
from streamtext.models.core.label_rule import Label
from streamtext.models.core.labels import Labels
from streamtext.models.settings import Settings
from streamtext.text.documents import Document


class NearestCentroid:
    """Answers with the label whose mean vector has the highest cosine with the text's.

    It adds its examples to `dictionary`, by default a `TfIdf`, and shares its memory cap.
    An example keeps the weights that it had when it was learned.
    """

    def __init__(self, dictionary: Dictionary | None = None, *, max_labels: int = 1000) -> None:
        self.dictionary = TfIdf() if dictionary is None else dictionary
        self._labels = Labels(Settings(max_labels=max_labels).max_labels, False)
        self._examples: list[int] = []
        with self.dictionary.lock:
            self._sums = Sums(self.dictionary.space, max_labels)

    def learn_one(self, x: Document, y: Any) -> None:
        self.learn_many([x], [y])

    def learn_many(self, texts: Iterable[Document], labels: Iterable[Any]) -> None:
        """Add all the texts to the dictionary first, so that they are weighted alike."""
        examples = list(zip(many(texts), labels, strict=True))
        with self.dictionary.lock:
            columns = [access.number(self._labels, label) for _, label in examples]
            while self._sums.count < self._labels.count:
                self._sums.add_column()
                self._examples.append(0)
            self.dictionary.add_many(text for text, _ in examples)
            for (text, _), column in zip(examples, columns, strict=True):
                self._sums.add(text, column)
                self._examples[column] += 1

    def similarities(self, x: Document) -> dict[Label, float]:
        """The text's cosine with each label's centroid."""
        with self.dictionary.lock:
            labels = access.keys(self._labels)
            return dict(zip(labels, self._sums.compare(x), strict=False))

    def predict_one(self, x: Document) -> Label | None:
        """The nearest label: the commonest if no word is known, and None before any training."""
        with self.dictionary.lock:
            scores = list(zip(self._sums.compare(x), self._examples, strict=True))
            return self._labels.names[scores.index(max(scores))] if any(self._examples) else None

    def predict_many(self, texts: Iterable[Document]) -> list[Label | None]:
        return [self.predict_one(text) for text in many(texts)]
