"""All that a model learns beside its words, and how that changes the words' answer."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from streamtext.encoder import arrays
from streamtext.encoder.arrays import Array
from streamtext.encoder.discriminant import Discriminant
from streamtext.encoder.mix import ENCODER, PRIOR, WORDS, Mix, softmax
from streamtext.encoder.recent import Recent
from streamtext.models.core.label_rule import Label, checked, key_of
from streamtext.models.settings import Settings

_ON_TOPIC = 0.98  # the share of recent examples that count as near
_LEAST_DISTANCES = 80  # with fewer, no text is called far
_FADING = 4.0  # how fast confidence falls with the distance beyond that
# Examples at which the prior counts half. With few, the discriminant itself favours common labels.
_HALF_PRIOR = 100.0
_AGAINST_DESCRIPTIONS = 30.0  # examples at which the words and the prior count half
_LEAST_PROBABILITY = 1e-12


class Verdict(NamedTuple):
    """Probabilities by row. Each logit is `from_encoder`, `words_weight` times the words' own, and
    a prior."""

    probabilities: Array
    from_encoder: Array | None = None
    words_weight: float = 1.0
    far: bool = False


class _Evidence(NamedTuple):
    """A row of scores for each of the mix's weights, and the distance to the nearest label."""

    inputs: Array
    distance: float


class Head:
    """A row for each label: first the described ones, then the rest in the words' order.

    `words` is always the words' probabilities, under learned priors and in their order.
    """

    def __init__(
        self, dimensions: int, described: Mapping[Label, Array], settings: Settings
    ) -> None:
        self.names: list[Label] = list(described)
        self.rows: list[int] = []
        """The row of each of the words' labels."""
        self._described, self._settings = list(described), settings
        self._keys = [self._key(name) for name in described]
        self._masses = np.zeros(len(described))  # with the examples that were not encoded
        vectors = np.array(list(described.values()), np.float64).reshape(-1, dimensions)
        self._discriminant = Discriminant(dimensions, vectors)
        self._mix, self._distances = Mix(), Recent()
        self.follow([])

    @property
    def bytes_used(self) -> int:
        return Discriminant.bytes_for(self._discriminant.dimensions, len(self.names))

    def _key(self, label: Any) -> str:
        return key_of(label, self._settings.exact_labels)

    def row(self, label: Any) -> int | None:
        key = self._key(label)
        return self._keys.index(key) if key in self._keys else None

    def follow(self, labels: Sequence[Label]) -> None:
        """Catch up with the words' labels, of which any may have come or gone."""
        keys, fixed = [self._key(label) for label in labels], len(self._described)
        for row in sorted(set(self.rows) - self._rows_of(keys), reverse=True):
            self._discriminant.drop_label(row)
            self._masses[row] = 0.0
            if row >= fixed:
                del self._keys[row]
                self._masses = np.delete(self._masses, row)
        rows = {key: row for row, key in enumerate(self._keys)}
        for key in keys:
            if rows.setdefault(key, len(rows)) == len(self._keys):
                self._add_row(key)
        self.rows = [rows[key] for key in keys]
        by_row = dict(enumerate(self._described)) | dict(zip(self.rows, labels, strict=True))
        self.names = [by_row[row] for row in range(len(rows))]
        self._offsets = np.array(self._settings.logit_offsets(self.names))

    def _rows_of(self, keys: list[str]) -> set[int]:
        kept = set(keys)
        return {row for row, key in enumerate(self._keys) if key in kept}

    def _add_row(self, key: str) -> None:
        self._keys.append(key)
        self._masses = np.append(self._masses, 0.0)
        self._discriminant.add_label()

    def rename(self, old: Any, new: Any) -> None:
        """Move a label's examples to another, which may be new. Then call `follow`."""
        if self.row(new) is None:
            self._add_row(self._key(new))
        source, target = self.row(old), self.row(new)
        if source is not None and target is not None and source != target:
            self._masses[target] += self._masses[source]
            self._discriminant.move(source, target)

    def judge(self, words: Sequence[float], vector: Array | None) -> Verdict:
        """There must be a label."""
        return self._verdict(self._evidence(words, vector), vector is not None)

    def learn(self, words: Sequence[float], vector: Array | None, row: int, weight: float) -> None:
        """`words` is from before they learned this example."""
        self._mix.note(row, float(self._masses[row] / (self._masses.sum() or 1.0)))
        if vector is not None:
            evidence = self._evidence(words, vector)
            self._mix.learn(evidence.inputs, weight)
            self._distances.extend([evidence.distance])
            self._discriminant.add(vector, row, weight)
        self._masses[row] += weight

    def unlearn(self, vector: Array | None, row: int, weight: float) -> None:
        self._masses[row] = max(self._masses[row] - weight, 0.0)
        if vector is not None and self._discriminant.masses[row] >= weight * (1 - 1e-9):
            self._discriminant.add(vector, row, -weight)

    def _evidence(self, words: Sequence[float], vector: Array | None) -> _Evidence:
        inputs, masses = np.zeros((3, len(self.names))), self._masses
        if len(words):
            # Without their prior, the words are neutral on a label that they have not seen.
            rows = self.rows[: len(words)]
            shares = np.maximum(masses[rows] / (masses.sum() or 1.0), _LEAST_PROBABILITY)
            inputs[WORDS, rows] = np.log(np.maximum(words, _LEAST_PROBABILITY) / shares)
        if vector is None:
            inputs[PRIOR] = np.log(np.where(masses > 0, masses, 1.0))
            return _Evidence(inputs, 0.0)
        inputs[PRIOR] = np.log(masses + 1) * masses.sum() / (masses.sum() + _HALF_PRIOR)
        if self._described:  # the first few examples would drown the descriptions
            inputs *= masses.sum() / (masses.sum() + _AGAINST_DESCRIPTIONS)
        inputs[ENCODER], distance = self._discriminant.scores(vector)
        return _Evidence(inputs, distance)

    def _verdict(self, evidence: _Evidence, encoded: bool) -> Verdict:
        inputs, settings = evidence.inputs, self._settings
        weights = self._mix.weights if encoded else np.ones(len(inputs))
        logits = weights @ inputs + self._offsets
        if settings.priors != "learned" or settings.class_weights == "balanced":
            logits -= inputs[PRIOR]
        if not encoded:
            return Verdict(softmax(logits))
        scale = self._nearness(evidence.distance)
        words_weight = scale * float(weights[WORDS])
        from_encoder = scale * weights[ENCODER] * inputs[ENCODER]
        return Verdict(softmax(scale * logits), from_encoder, words_weight, scale < 1)

    def _nearness(self, distance: float) -> float:
        """1 for a text that is as near as the examples were, and less the further out it is."""
        if (count := len(self._distances.numbers)) < _LEAST_DISTANCES:
            return 1.0
        # The earlier half was measured from fewer examples. Rounding must not make a repeat far.
        limit = self._distances.quantile(_ON_TOPIC, count // 2) + 1e-6
        return float((limit / distance) ** _FADING) if distance > limit > 0 else 1.0

    def state(self) -> dict[str, Any]:
        return {
            "labels": list(self.names),
            "masses": self._masses.tolist(),
            "discriminant": self._discriminant.state(),
            "mix": self._mix.state(),
            "distances": arrays.packed(self._distances.numbers),
        }

    def add_state(self, state: dict[str, Any], labels: Sequence[Label]) -> None:
        """`labels` are the words' with the state's. The mix of the one with more examples stays."""
        # As a setting, a described label is saved as a string, even if it is a number.
        saved = {self._key(name): checked(name) for name in state["labels"]}
        self._described = [saved.get(self._key(name), name) for name in self._described]
        self.follow(labels)
        masses = arrays.amounts(state["masses"], len(state["labels"]))
        if masses.sum() > self._masses.sum():
            self._mix.restore(state["mix"])
            self._distances.numbers = arrays.unpacked(state["distances"])
        learned = np.flatnonzero(masses)  # the rest were only described
        rows = [self._keys.index(self._key(state["labels"][at])) for at in learned]
        self._masses[rows] += masses[learned]
        self._discriminant.add_state(state["discriminant"], learned, rows)
