"""The features as a River transformer."""

from typing import Any

from river import base

from streamtext.models.algorithms import NaiveBayes
from streamtext.text.features import Features
from streamtext.text.scanner import Scanner

_MOST_NAMES = 200_000
_SCRATCH_BYTES = 16_000_000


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
        self._settings = Features.of(features)
        # A count model of one label is a table of frequencies that can be pruned and saved.
        self._seen: NaiveBayes | None = None
        if self._settings.idf is not None or self._settings.min_df > 1:
            self._seen = NaiveBayes.textbook(self._settings, max_bytes=max_bytes)
        self._clear()

    def _clear(self) -> None:
        """Without frequencies the vocabulary is only a cache, so it can start anew."""
        self._scanner = Scanner(self._settings, _SCRATCH_BYTES)
        self._names: list[str] = []

    def learn_one(self, x: Any) -> None:
        if self._seen is not None:
            self._seen.learn_one(x if self.on is None else x[self.on], "text")

    def transform_one(self, x: Any) -> dict[Any, float]:
        document = x if self.on is None else x[self.on]
        if self._seen is not None:
            scanner = self._seen._kernel.scanner
            items = scanner.scan(document, False).items()
            return {scanner.vocabulary.name(feature): value for feature, value in items}
        if self._scanner.vocabulary.bytes_used() > _SCRATCH_BYTES or len(self._names) > _MOST_NAMES:
            self._clear()
        items = self._scanner.scan(document, True).items()
        names, vocabulary = self._names, self._scanner.vocabulary
        names += map(vocabulary.name, range(len(names), vocabulary.size))
        values: dict[Any, float] = {}
        for feature, value in items:
            name = names[feature]
            values[name] = values[name] + value if name in values else value
        return values

    def _more_tags(self) -> set[str]:
        return {base.tags.TEXT_INPUT} if self.on is None else set()

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("_scanner", "_names")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._clear()
