"""A corpus's statistics, overall and by label, counted as its texts stream by."""

import math
from collections.abc import Collection, Iterable, Iterator
from itertools import repeat
from typing import Any, NamedTuple

from streamtext.analysis import access
from streamtext.analysis.cap import MAX_BYTES
from streamtext.analysis.corpus_counts import MAX_WINDOW, CorpusCounts
from streamtext.analysis.rankings import Rankings
from streamtext.analysis.words import FUNCTION_WORDS, written
from streamtext.errors import BadRecord, ConfigError
from streamtext.models.core.label_rule import Label
from streamtext.models.core.labels import Labels
from streamtext.models.settings import Settings, require_choice, require_number
from streamtext.text.documents import MAX_TEXT, kind_of, too_long
from streamtext.text.features import Features

_TERM_CANDIDATES = 20  # for each term that is asked for


class Ranked(NamedTuple):
    """A word or a phrase, how often it occurs, and the score that it was ranked by."""

    text: str
    frequency: int
    score: float


class Neighbours(NamedTuple):
    """The words found near one word."""

    first: str
    second: str
    frequency: int
    score: float


class Statistics:
    """The statistics of a whole corpus, or of one label's texts. They follow the stream."""

    def __init__(self, corpus: "Corpus", scope: int) -> None:
        self._corpus = corpus
        self._scope = scope

    @property
    def texts(self) -> int:
        return self._corpus.tally.totals(self._scope)[0]

    @property
    def sentences(self) -> int:
        return self._corpus.tally.totals(self._scope)[1]

    @property
    def tokens(self) -> int:
        """How many words there are, repeats included."""
        return self._corpus.tally.totals(self._scope)[2]

    @property
    def types(self) -> int:
        """How many different words there are."""
        return self._corpus.rankings().types(self._scope)

    @property
    def tokens_per_type(self) -> float:
        return self.tokens / (self.types or 1)

    def count(self, phrase: str) -> int:
        """How often a word or an n-gram occurs. `phrase` is read as the texts were."""
        return self._corpus.tally.count(self._corpus.name_of(phrase), self._scope)

    def proportion(self, phrase: str) -> float:
        """`count`, as a share of all tokens."""
        return self.count(phrase) / (self.tokens or 1)

    def word_lengths(self) -> dict[int, int]:
        """How many tokens have each number of characters."""
        return self._corpus.rankings().spectrum(self._scope, True)

    def spectrum(self) -> dict[int, int]:
        """How many words occur once, twice, and so on."""
        return self._corpus.rankings().spectrum(self._scope, False)

    def top(self, most: int = 20, *, n: int = 1, content: bool = False) -> list[Ranked]:
        """The commonest words or n-grams, scored by their share of all tokens.

        With `content`: only content words, and n-grams that start with one and end with another.
        """
        found = self._best(n, "count", most, 1, content)
        return [entry._replace(score=entry.frequency / self.tokens) for entry in found]

    def collocations(
        self, most: int = 20, *, by: str = "pmi", min_count: int = 3, content: bool = False
    ) -> list[Ranked]:
        """Adjacent words that go together, by mutual information (`pmi`) or t-score (`t`)."""
        require_choice("by", by, ("pmi", "t"))
        return self._best(2, by, most, min_count, content)

    def cooccurrences(
        self, most: int = 20, *, by: str = "count", min_count: int = 1
    ) -> list[Neighbours]:
        """Pairs of content words within the corpus's window, in either order."""
        require_choice("by", by, ("count", "pmi", "t"))
        if not self._corpus.tally.window:
            raise ConfigError("co-occurrence was not counted; give the corpus a window")
        found = self._corpus.rankings().best(self._scope, 0, by, most, min_count, False)
        return [Neighbours(min(pair), max(pair), count, score) for pair, count, score in found]

    def terms(self, most: int = 20, *, min_count: int = 2) -> list[Ranked]:
        """Multi-word terms, by a C-value: log2 of the length, times the uses outside the
        commonest longer term that holds this one. Function words only occur inside terms.
        """
        rankings, candidates = self._corpus.rankings(), _TERM_CANDIDATES * most
        nested: dict[tuple[str, ...], int] = {}
        terms = []
        for n in range(self._corpus.tally.ngrams, 1, -1):
            found = rankings.best(self._scope, n, "count", candidates, min_count, True)
            for words, count, _ in found:
                if own := count - nested.get(tuple(words), 0):
                    terms.append(Ranked(written(" ".join(words)), count, math.log2(n) * own))
                for part in _parts(words):
                    nested[part] = max(nested.get(part, 0), count)
        return sorted((term for term in terms if term.score > 0), key=lambda t: -t.score)[:most]

    def distinctive(self, most: int = 10, *, n: int = 1, content: bool = True) -> list[Ranked]:
        """What this label's texts use more than the others do, by log-likelihood ratio."""
        return self._best(n, "keyness", most, 1, content)

    def _best(self, n: int, by: str, most: int, min_count: int, content: bool) -> list[Ranked]:
        self._corpus.require_order(n)
        found = self._corpus.rankings().best(self._scope, n, by, most, min_count, content)
        return [Ranked(written(" ".join(words)), count, score) for words, count, score in found]


def _parts(words: list[str]) -> Iterator[tuple[str, ...]]:
    for size in range(2, len(words)):
        for start in range(len(words) - size + 1):
            yield tuple(words[start : start + size])


class Corpus(Statistics):
    """Counts the texts that are added. `corpus[label]` has the same statistics for one label.

    features: how words are read. Settings that add features or weigh them have no part here.
    ngrams: the longest phrase to count. No phrase crosses a sentence or a punctuation token.
    window: how many words apart two may be to co-occur, or "sentence"; 0 counts none.
    max_bytes: the memory cap. At it the rarest phrases and words go; see `undercount`.
    """

    def __init__(
        self,
        features: Features | str = "social",
        *,
        ngrams: int = 3,
        window: int | str = 0,
        function_words: Collection[str] = FUNCTION_WORDS,
        max_bytes: int = MAX_BYTES,
        max_labels: int = 1000,
    ) -> None:
        Settings(max_bytes=max_bytes)
        require_number("max_labels", max_labels, 1, max_bytes // 1000, whole=True)
        require_number("ngrams", ngrams, 1, 16, whole=True)
        if window != "sentence":
            require_number("window", window, 0, MAX_WINDOW, whole=True)
        reach = -1 if isinstance(window, str) else window
        self.tally = CorpusCounts(
            Features.of(features), ngrams, reach, function_words, max_labels + 1, max_bytes
        )
        self._labels = Labels(max_labels, False)
        self._rankings: Rankings | None = None
        super().__init__(self, 0)

    def add(self, text: str, label: Any = None) -> None:
        """Count one text, with no label, one, or a list. A bad one raises `BadRecord`."""
        if type(text) is not str:
            if not isinstance(text, str):
                raise BadRecord(f"the text must be a string, not {kind_of(text)}", "text")
            text = str.__str__(text)
        if len(text) > MAX_TEXT:
            raise too_long(len(text))
        self._rankings = None
        if label is None:
            scopes: tuple[int, ...] = ()
        elif isinstance(label, list):
            scopes = tuple({self._scope_of(one) for one in label})
        else:
            scopes = (self._scope_of(label),)
        self.tally.add(text, scopes)

    def add_many(self, texts: Iterable[str], labels: Iterable[Any] | None = None) -> None:
        if isinstance(texts, str):
            raise TypeError("texts must be a list, not one str")
        given = repeat(None) if labels is None else labels
        for text, label in zip(texts, given, strict=labels is not None):
            self.add(text, label)

    def _scope_of(self, label: Any) -> int:
        scope = 1 + access.number(self._labels, label)
        if scope == self.tally.scopes:
            self.tally.add_scope()
        return scope

    @property
    def labels(self) -> dict[Label, Statistics]:
        """Each label's statistics, in order of first appearance."""
        names = access.keys(self._labels)
        return {label: Statistics(self, scope) for scope, label in enumerate(names, 1)}

    def __getitem__(self, label: Any) -> Statistics:
        if (found := self._labels.find(label)) < 0:
            raise KeyError(label)
        return Statistics(self, 1 + found)

    @property
    def undercount(self) -> dict[str, int]:
        """The most that a count of `words`, or of `phrases`, is too low by. 0 means exact."""
        return {"words": int(self.tally.word_error), "phrases": int(self.tally.phrase_error)}

    def name_of(self, phrase: str) -> str:
        """A phrase's tokens, with spaces between."""
        tokens = self.tally.scanner.words(phrase)
        self.require_order(len(tokens) or 1)
        return " ".join(tokens)

    def require_order(self, n: int) -> None:
        if not 1 <= n <= self.tally.ngrams:
            raise ConfigError(
                f"phrases of {n} tokens are not counted; ngrams is {self.tally.ngrams}"
            )

    def rankings(self) -> Rankings:
        if self._rankings is None:
            self._rankings = Rankings(self.tally)
        return self._rankings
