"""The features as a River transformer."""

from typing import Any

from river import base

from streamtext.models.algorithms import NaiveBayes
from streamtext.river.bags import FeatureNamer
from streamtext.river.documents import document_of
from streamtext.text.features import Features


class TextFeatures(base.Transformer):
    """Turns a text into a dict of feature values by name, for any River model.

    features: a preset's name, or `Features`.
    on: the key of the text, if `x` is a dict.
    max_bytes: the cap on the document frequencies, which only `idf` and `min_df` need.
    """

    def __init__(
        self,
        features: Features | str = "social",
        on: str | None = None,
        max_bytes: int = 128_000_000,
    ) -> None:
        self.features = features
        self.on = on
        self.max_bytes = max_bytes
        settings = Features.of(features)
        self._namer = FeatureNamer(settings)
        # A count model of one label is a table of frequencies that can be pruned and saved.
        self._seen: NaiveBayes | None = None
        if settings.idf is not None or settings.min_df > 1:
            self._seen = NaiveBayes.textbook(settings, max_bytes=max_bytes)

    def learn_one(self, x: Any) -> None:
        if self._seen is not None:
            self._seen.learn_one(document_of(x, self.on), "text")

    def transform_one(self, x: Any) -> dict[Any, float]:
        document = document_of(x, self.on)
        if self._seen is None:
            return self._namer.bag(document)
        scanner = self._seen._pipeline.scanner
        items = scanner.scan(document, False).items()
        return {scanner.vocabulary.name(feature): value for feature, value in items}

    def _more_tags(self) -> set[str]:
        return {base.tags.TEXT_INPUT} if self.on is None else set()
