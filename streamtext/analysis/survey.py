"""One pass over a corpus, and all that `streamtext analyze` reports of it, as plain data."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

from streamtext.analysis import language, linguistics
from streamtext.analysis.cap import MAX_BYTES
from streamtext.analysis.clusters import Clusters
from streamtext.analysis.corpus import Corpus, Statistics
from streamtext.analysis.dispersion import Dispersion
from streamtext.analysis.entities import MOST_TEXTS, Entities
from streamtext.analysis.words import is_unspaced, written
from streamtext.base.plugins import Plugin
from streamtext.errors import BadRecord, ConfigError
from streamtext.models.core.label_rule import key_of
from streamtext.models.encoded import encoder_of
from streamtext.text.features import Features

Report = dict[str, Any]

_HEAD_CHARACTERS = 200_000
_WATCHED = 100  # the head's commonest words; the whole corpus's commonest of them are shown
_DISPERSED = 12
_CLOUD = 100
_LINKS = 60
_LABEL_TOP = 10
_TOO_MANY = "there are over 1,000 labels; check that the label field is the right one"


@dataclass(frozen=True, kw_only=True)
class Survey:
    """What to count. `words` are those whose dispersion is wanted; by default, common ones.

    clusters: into how many groups to sort the texts, by `encoder` if there is one, else by TF-IDF.
    """

    features: Features | str = "social"
    ngrams: int | None = None
    window: int | str = 4
    words: Sequence[str] = ()
    top: int = 20
    entity_texts: int = MOST_TEXTS
    pipeline: str = linguistics.PIPELINE
    max_bytes: int = MAX_BYTES
    clusters: int | None = None
    encoder: Plugin | None = None
    encoder_threads: int | None = None

    def run(self, examples: Iterable[tuple[str, Any]]) -> Report:
        """The report on a stream of texts, each with a label, a list of labels or None."""
        clusters = self._clusters()
        stream = iter(examples)
        head = list(_head(stream))
        unit, common = self._preview([text[:_HEAD_CHARACTERS] for text, _ in head])
        ngrams = self.ngrams or 2 + unit
        corpus = Corpus(self.features, ngrams=ngrams, window=self.window, max_bytes=self.max_bytes)
        chosen = {phrase: corpus.name_of(phrase) for phrase in self.words}
        dispersion = Dispersion(corpus, chosen or {written(name): name for name in common})
        entities = Entities(self.entity_texts, self.pipeline)
        unlabelled: Counter[str] = Counter()
        causes = {"too_many_labels": _TOO_MANY}
        for text, label in chain(head, stream):
            try:
                corpus.add(text, label)
            except BadRecord as error:
                if error.reason not in ("label", "too_many_labels"):
                    raise
                unlabelled[error.reason] += 1
                causes.setdefault(error.reason, str(error))
                corpus.add(text, label := None)
            dispersion.advance()
            entities.add(text, label)
            if clusters is not None:
                clusters.add(text)
        notes = [
            f"Counted under no label: {count:,} of the texts, since {causes[reason]}."
            for reason, count in unlabelled.items()
        ]
        report = self._report(corpus, unit, dispersion, entities, notes)
        if clusters is not None:
            report["clusters"] = clusters.find(unit)
            report["notes"].append(f"Clusters are of {clusters.extent}.")
        return report

    def _clusters(self) -> Clusters | None:
        if self.clusters is None:
            return None
        encoder = encoder_of(self.encoder, self.encoder_threads) if self.encoder else None
        return Clusters(self.clusters, self.features, encoder)

    def _preview(self, texts: list[str]) -> tuple[int, list[str]]:
        """How many tokens best stand for a word, and the commonest such words."""
        corpus = Corpus(self.features, ngrams=2, max_bytes=self.max_bytes)
        corpus.add_many(texts)
        common = corpus.top(_WATCHED)
        unspaced = sum(word.frequency for word in common if is_unspaced(word.text))
        mostly = 2 * unspaced > sum(word.frequency for word in common)
        unit = 2 if mostly and self.ngrams != 1 else 1
        found = corpus.rankings().best(0, unit, "count", _WATCHED, 1, True)
        return unit, [" ".join(tokens) for tokens, _, _ in found]

    def _report(
        self,
        corpus: Corpus,
        unit: int,
        dispersion: Dispersion,
        entities: Entities,
        notes: list[str],
    ) -> Report:
        report = _section(corpus, corpus, unit, self.top)
        labels = sorted(corpus.labels.items(), key=lambda item: -item[1].texts)
        most = min(self.top, _LABEL_TOP)
        report["labels"] = [
            {"label": label}
            | _section(corpus, part, unit, most)
            | {"distinctive": _rows(part.distinctive(most, n=unit))}
            for label, part in labels
        ]
        counts = list(dispersion.counts().items())
        if not self.words:
            counts = sorted(counts, key=lambda item: -sum(item[1]))[:_DISPERSED]
        report |= {
            "cloud": _rows(corpus.top(_CLOUD, n=unit, content=True)),
            "links": _rows(
                corpus.cooccurrences(_LINKS, by="t", min_count=2) if self.window else []
            ),
            "rank_frequency": _rank_frequency(corpus),
            "dispersion": {"stretch": dispersion.stretch, "counts": dict(counts)},
            "window": self.window,
            "unspaced": unit > 1,
            "undercount": corpus.undercount,
            "notes": notes + _approximations(corpus),
        }
        if unit > 1:
            report["notes"].append(
                "The text is written without spaces, so each character counts as a word, "
                "and pairs of characters stand for content words."
            )
        elif not Features.of(self.features).stop_words:
            report["notes"] += language.notes(corpus)
        self._add_entities(report, entities)
        return report

    def _add_entities(self, report: Report, entities: Entities) -> None:
        report["entities"] = None
        if not self.entity_texts:
            return
        try:
            if report["unspaced"] and self.pipeline == linguistics.PIPELINE:
                raise ConfigError(f"{self.pipeline} reads only English")
            found = entities.find(self.top)
        except ConfigError as error:
            report["notes"].append(f"Named entities are left out: {error}.")
            return
        report["entities"] = _rows(found[None])
        report["notes"].append(f"Named entities are from {entities.extent}.")
        for part in report["labels"]:
            part["entities"] = _rows(found.get(key_of(part["label"]), [])[:_LABEL_TOP])


def _head(stream: Iterator[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    characters = 0
    for example in stream:
        yield example
        characters += len(example[0]) + 1
        if characters >= _HEAD_CHARACTERS:
            return


def _section(corpus: Corpus, part: Statistics, unit: int, most: int) -> Report:
    orders = range(2, corpus.tally.ngrams + 1)
    pairs = partial(part.collocations, most, content=True)
    min_count = max(3, round(part.tokens**0.5 / 50))  # rarer pairs would win on PMI by chance
    return {
        "texts": part.texts,
        "sentences": part.sentences,
        "tokens": part.tokens,
        "types": part.types,
        "tokens_per_type": part.tokens_per_type,
        "word_lengths": part.word_lengths(),
        "top_words": _rows(part.top(most), "proportion"),
        "top_content_words": _rows(part.top(most, n=unit, content=True), "proportion"),
        "top_ngrams": {n: _rows(part.top(most, n=n), "proportion") for n in orders},
        "collocations": {
            "min_count": min_count,
            "pmi": _rows(pairs(by="pmi", min_count=min_count) if orders else []),
            "t": _rows(pairs(by="t") if orders else []),
        },
        "cooccurrences": _rows(part.cooccurrences(most) if corpus.tally.window else [], None),
        "terms": _rows(part.terms(most)),
    }


def _rows(found: Sequence[Any], score: str | None = "score") -> list[Report]:
    names = {"frequency": "count", "score": score}
    return [
        {name: value for key, value in row._asdict().items() if (name := names.get(key, key))}
        for row in found
    ]


def _rank_frequency(corpus: Corpus) -> list[tuple[int, int]]:
    """The first and last rank of each count."""
    points, rank = [], 0
    for count, words in reversed(corpus.spectrum().items()):
        points += [(place, count) for place in sorted({rank + 1, rank + words})]
        rank += words
    return points


def _approximations(corpus: Corpus) -> list[str]:
    words, phrases = corpus.undercount["words"], corpus.undercount["phrases"]
    if not (words or phrases):
        return []
    about_words = "Counts of words are exact"
    if words:
        about_words = (
            f"A word's count may be up to {words:,} too low, and the numbers of distinct words "
            "and their lengths leave out rare words"
        )
    return [
        f"Approximate: the memory cap was reached. A phrase's count may be up to {phrases:,} "
        f"too low. {about_words}."
    ]
