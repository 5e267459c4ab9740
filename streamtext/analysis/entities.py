"""Named entities. spaCy is far slower than counting, so it gets a sample."""

import heapq
import html
import random
from collections import Counter, defaultdict
from itertools import accumulate
from typing import Any, NamedTuple

from streamtext.analysis import linguistics
from streamtext.models.core.label_rule import key_of

MOST_TEXTS = 1000
_MOST_CHARACTERS = 1000  # of each text
_MEAN_CHARACTERS = 250  # of the sample: where texts are longer, fewer are read
_NUMBERS = frozenset({"CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"})
_KINDS = {
    "FAC": "facility",
    "GPE": "place",
    "LOC": "place",
    "NORP": "group",
    "ORG": "organisation",
    "PER": "person",
}


class Entity(NamedTuple):
    """A named entity, and how often it occurs."""

    text: str
    kind: str
    frequency: int


class Entities:
    """Keeps a uniform sample of `most_texts`, the same for the same stream, each cut short."""

    def __init__(self, most_texts: int = MOST_TEXTS, pipeline: str = linguistics.PIPELINE) -> None:
        self.most_texts = most_texts
        self.pipeline = pipeline
        self.texts = 0
        self._draw = random.Random(0).random
        self._sample: list[tuple[float, int, str, Any]] = []

    def add(self, text: str, label: Any = None) -> None:
        """Offer a text, with no label, one, or a list."""
        self.texts += 1
        lot = self._draw()
        if len(self._sample) < self.most_texts:
            heapq.heappush(self._sample, (lot, self.texts, text[:_MOST_CHARACTERS], label))
        elif self._sample and lot > self._sample[0][0]:
            entry = (lot, self.texts, text[:_MOST_CHARACTERS], label)
            heapq.heapreplace(self._sample, entry)

    def _affordable(self) -> list[tuple[str, Any]]:
        drawn = sorted(self._sample, reverse=True)
        starts = accumulate((len(text) for _, _, text, _ in drawn), initial=0)
        return [
            (text, label)
            for (_, _, text, label), start in zip(drawn, starts, strict=False)
            if start < _MEAN_CHARACTERS * self.most_texts
        ]

    @property
    def extent(self) -> str:
        """What was read, in words."""
        sample = self._affordable()
        texts = f"all {self.texts:,} texts"
        if len(sample) < self.texts:
            texts = f"a random {len(sample):,} of the {self.texts:,} texts"
        if any(len(text) == _MOST_CHARACTERS for text, _ in sample):
            return f"the first {_MOST_CHARACTERS:,} characters of {texts}"
        return texts

    def find(self, most: int = 20) -> dict[Any, list[Entity]]:
        """The commonest names in the sample: under None, then under each label in lower case.

        Dates and amounts are left out. Without spaCy or the pipeline, raises `ConfigError`.
        """
        nlp = linguistics.pipeline(self.pipeline, frozenset({"entities"}))
        sample = self._affordable()
        texts = (linguistics.readable(html.unescape(text)) for text, _ in sample)
        kinds: dict[str, Counter[str]] = defaultdict(Counter)
        found: dict[Any, Counter[str]] = defaultdict(Counter, {None: Counter()})
        for (_, label), document in zip(sample, nlp.pipe(texts, batch_size=32), strict=True):
            labels = [] if label is None else label if isinstance(label, list) else [label]
            for entity in document.ents:
                if entity.label_ not in _NUMBERS and entity.text[0].isalnum():
                    kind = _KINDS.get(entity.label_, entity.label_.lower().replace("_", " "))
                    kinds[entity.text][kind] += 1
                    for key in {None, *map(key_of, labels)}:
                        found[key][entity.text] += 1
        return {
            label: [
                Entity(name, kinds[name].most_common(1)[0][0], count)
                for name, count in names.most_common(most)
            ]
            for label, names in found.items()
        }
