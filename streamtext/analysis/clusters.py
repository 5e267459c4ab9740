"""Groups a sample of texts by mini-batch k-means, on an encoder's vectors or on TF-IDF."""

import random
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from streamtext.analysis.corpus import Corpus
from streamtext.analysis.dictionary import TfIdf
from streamtext.errors import needs_extra
from streamtext.models.settings import require_number
from streamtext.text.features import Features

MOST_GROUPS = 500
_MOST_ENCODED, _MOST_COUNTED = 10_000, 50_000  # texts in the sample
_MOST_CHARACTERS = 2000  # of each
_TOPICS = 100  # TF-IDF is reduced to so many; on sparse rows, one group takes nearly every text
_WORDS, _TYPICAL = 10, 3


class Clusters:
    """Keeps a uniform sample of a stream, the same for the same stream.

    encoder: a function from texts to vectors of length 1.
    """

    def __init__(
        self,
        count: int,
        features: Features | str,
        encoder: Callable[[Sequence[str]], Any] | None = None,
    ) -> None:
        require_number("clusters", count, 2, MOST_GROUPS, whole=True)
        with needs_extra("analysis"):
            from sklearn.cluster import MiniBatchKMeans
        self._means = MiniBatchKMeans(count, n_init=5, random_state=0)
        self._features, self._encoder = features, encoder
        self._most = _MOST_ENCODED if encoder else _MOST_COUNTED
        self._random = random.Random(0)
        self._offered = 0
        self._sample: list[str] = []

    def add(self, text: str) -> None:
        if not text.strip():
            return
        self._offered += 1
        if len(self._sample) < self._most:
            self._sample.append(text[:_MOST_CHARACTERS])
        elif (place := self._random.randrange(self._offered)) < self._most:
            self._sample[place] = text[:_MOST_CHARACTERS]

    @property
    def extent(self) -> str:
        """What was grouped, and by what, in words."""
        texts = f"all {self._offered:,} texts"
        if len(self._sample) < self._offered:
            texts = f"a random {len(self._sample):,} of the {self._offered:,} texts"
        return f"{texts}, by {'the encoder' if self._encoder else 'TF-IDF'}"

    def find(self, unit: int = 1) -> list[dict[str, Any]]:
        """The groups, the largest first. `unit` is how many tokens stand for a word.

        There are fewer than were asked for if the texts have too few differences.
        """
        texts = self._sample
        if not texts:
            return []
        vectors = self._encoder(texts) if self._encoder else self._topics(texts)
        self._means.n_clusters = min(self._means.n_clusters, len(texts))
        numbers = self._means.fit_predict(vectors)
        distances = self._means.transform(vectors).min(axis=1)
        distances[~vectors.any(axis=1)] = float("inf")  # a text with no known word is not typical
        corpus = Corpus(self._features, ngrams=unit, window=0)
        corpus.add_many(texts, numbers.tolist())
        members: dict[int, list[str]] = {}
        for place in distances.argsort(kind="stable"):
            members.setdefault(int(numbers[place]), []).append(texts[place])
        return [
            {
                "texts": len(group),
                "share": len(group) / len(texts),
                "distinctive": [
                    {"text": word.text, "count": word.frequency}
                    for word in corpus[number].distinctive(_WORDS, n=unit)
                ],
                "typical": list(dict.fromkeys(group))[:_TYPICAL],
            }
            for number, group in sorted(members.items(), key=lambda item: -len(item[1]))
        ]

    def _topics(self, texts: list[str]) -> Any:
        import numpy as np
        from sklearn.decomposition import TruncatedSVD
        from sklearn.preprocessing import normalize

        stop_words = Features.of(self._features).stop_words or "english"
        tfidf = TfIdf(self._features, ngrams=1, stop_words=stop_words)
        tfidf.add_many(texts)
        rows = tfidf.matrix(texts)
        shared = rows[:, np.flatnonzero(np.asarray((rows != 0).sum(axis=0)).ravel() > 1)]
        if shared.shape[1] <= _TOPICS:
            return normalize(np.pad(shared.toarray(), ((0, 0), (0, 1))))
        with warnings.catch_warnings(action="ignore"):  # of texts that are all alike
            return normalize(TruncatedSVD(_TOPICS, random_state=0).fit_transform(shared))
