"""Words to ids with their document frequencies, and the vectors that come from them."""

import heapq
import json
import math
import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from streamtext.analysis.cap import MAX_BYTES
from streamtext.analysis.vectors import Query, Space
from streamtext.base.plugins import Plugin
from streamtext.errors import ConfigError, SnapshotError, needs_extra
from streamtext.models.core.arguments import as_list
from streamtext.models.recipe import Recipe
from streamtext.models.settings import Settings
from streamtext.storage.files import SnapshotFile
from streamtext.text.documents import Document
from streamtext.text.features import Features

_FORMAT = "streamtext-dictionary"
_VERSION = 1

SparseVector = Mapping[Any, float]


def cosine(a: SparseVector | Sequence[float], b: SparseVector | Sequence[float]) -> float:
    """The cosine of two vectors, as mappings or sequences; 0 if either has no length."""
    first, second = (v if isinstance(v, Mapping) else dict(enumerate(v)) for v in (a, b))
    if not (isinstance(a, Mapping) or isinstance(b, Mapping)) and len(a) != len(b):
        raise ValueError(f"one vector has {len(a)} values, and the other {len(b)}")
    product = math.fsum(value * second.get(key, 0) for key, value in first.items())
    return product and product / math.hypot(*first.values()) / math.hypot(*second.values())


def many(texts: Iterable[Document]) -> Iterable[Document]:
    """An iterator stays one, since a corpus may not fit in memory."""
    return texts if isinstance(texts, Iterator) else as_list(texts, "texts")


class Dictionary:
    """Numbers the features of the texts that are added, from 0 in order of first appearance.

    At `max_bytes` the rarest go, the others are numbered anew, and `prunings` rises.
    Only `add` and `add_many` change it; the other calls skip what it does not know.
    """

    def __init__(self, features: Features | str = "words", *, max_bytes: int = MAX_BYTES) -> None:
        self.features = Features.of(features)
        self.max_bytes = Settings(max_bytes=max_bytes).max_bytes
        self.space = Space(self.features, max_bytes)
        self.lock = threading.RLock()

    def add(self, text: Document) -> None:
        self.add_many([text])

    def add_many(self, texts: Iterable[Document]) -> None:
        with self.lock:
            self.space.add(many(texts))

    @property
    def documents(self) -> int:
        """How many texts were added."""
        return int(self.space.weighting.documents)

    @property
    def prunings(self) -> int:
        return self.space.prunings

    def __len__(self) -> int:
        return self.space.vocabulary.size

    def __iter__(self) -> Iterator[str]:
        """The words in order of id."""
        with self.lock:
            return iter([self.word(feature) for feature in range(len(self))])

    def __contains__(self, word: object) -> bool:
        with self.lock:
            return isinstance(word, str) and self.space.vocabulary.id_of(word) >= 0

    def __getitem__(self, word: str) -> int:
        """The id of a word, spelled as the dictionary has it."""
        with self.lock:
            if word not in self:
                raise KeyError(word)
            return self.space.vocabulary.id_of(word)

    def word(self, feature: int) -> str:
        with self.lock:
            return self.space.vocabulary.name(feature)

    def frequency(self, word: str) -> int:
        """How many of the texts had `word`."""
        with self.lock:
            return int(self.space.weighting.frequency(self[word])) if word in self else 0

    def bag_of_words(self, text: Document, *, binary: bool = False) -> dict[int, int]:
        """How often each id occurs in `text`; if `binary`, 1 for each that does."""
        with self.lock:
            counts = self.space.counts(text)
        return {feature: 1 if binary else round(count) for feature, count in sorted(counts)}

    def vector(self, text: Document) -> dict[str, float]:
        """Each word's weight under the feature settings, without zeros. Models take it as input."""
        with self.lock:
            weights = self.space.scanner.scan(text, False).items()
            return {self.word(feature): weight for feature, weight in weights if weight}

    def matrix(self, texts: Iterable[Document]) -> Any:
        """A SciPy CSR matrix with each text's `vector` in a row, and a column for each id."""
        with needs_extra("analysis"):
            import numpy
            from scipy.sparse import csr_matrix
        with self.lock:
            values, ids, starts = self.space.rows(many(texts))
            shape = (len(starts) - 1, len(self))
        return csr_matrix((numpy.array(values), numpy.array(ids), starts), shape=shape)

    def similarity(self, a: Document, b: Document) -> float:
        """The cosine of two texts' vectors."""
        return cosine(self.vector(a), self.vector(b))

    def nearest(
        self, query: Document, texts: Iterable[Document], most: int = 10
    ) -> list[tuple[int, float, Document]]:
        """The place, cosine and text of those nearest to `query`, of all that share a word."""
        with self.lock:
            compare = Query(self.space, query).cosine
            found = (
                (place, score, text)
                for place, text in enumerate(many(texts))
                if (score := compare(text)) > 0
            )
            return heapq.nlargest(most, found, key=lambda entry: entry[1])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the dictionary as JSON, atomically."""
        with self.lock:
            state = {"format": _FORMAT, "version": _VERSION, "max_bytes": self.max_bytes}
            state |= {"features": self.features.state()} | self.space.state()
        with SnapshotFile(path, keep=0) as file:
            file.write([json.dumps(state, separators=(",", ":")).encode()])
            file.commit()

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        tokenizer: Plugin | None = None,
        stemmer: Plugin | None = None,
    ) -> Self:
        """What `save` wrote, with its ids. A custom tokenizer or stemmer must be passed again."""
        try:
            state = json.loads(Path(path).read_bytes())
            if state["format"] != _FORMAT:
                raise SnapshotError(f"{path} is not a saved dictionary")
            if state["version"] != _VERSION:
                raise SnapshotError(f"{path} has format version {state['version']}; upgrade")
            recipe = Recipe().with_plugins(tokenizer=tokenizer, stemmer=stemmer)
            features = recipe.feature_settings(state["features"])
            loaded = cls.__new__(cls)
            Dictionary.__init__(loaded, features, max_bytes=state["max_bytes"])
            loaded.space.restore(state)
        except OSError as error:
            raise SnapshotError(f"cannot read {path}: {error.strerror}") from error
        except ConfigError as error:
            raise ConfigError(f"{path}: {error}") from None
        except (LookupError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
            raise SnapshotError(f"{path} is not a valid dictionary: {error!r}") from error
        return loaded


class TfIdf(Dictionary):
    """A dictionary whose vectors are weighted by the frequencies seen so far.

    `weighting` is `tf`, `idf`, `norm` and `min_df` of `Features`. Unless they or `features` say
    otherwise, it is scikit-learn's: raw counts, smoothed IDF and length 1.
    """

    def __init__(
        self, features: Features | str = "words", *, max_bytes: int = MAX_BYTES, **weighting: Any
    ) -> None:
        features = Features.of(features)
        usual: dict[str, Any] = {"idf": features.idf or "smooth", "norm": features.norm or 2}
        super().__init__(replace(features, **usual | weighting), max_bytes=max_bytes)

    def key_terms(self, text: Document, most: int = 10) -> list[tuple[str, float]]:
        """The text's heaviest features, with their weights."""
        return heapq.nlargest(most, self.vector(text).items(), key=lambda item: item[1])
