"""Document frequencies, and the TF-IDF weights that come from them."""

import math

from streamtext.text.features import CHOICES, Features
from streamtext.text.vocabulary.table import Table
from streamtext.text.vocabulary.vector import Vector

_BINARY, _LENGTH, _GOML_TF = map(CHOICES["tf"].index, ("binary", "length", "goml"))
_LOG2, _LOG2_PLUS_ONE, _SMOOTH, _GOML_IDF = map(
    CHOICES["idf"].index, ("log2", "log2+1", "smooth", "goml")
)


class Weighting:
    """Its vectors must hold each id once."""

    def __init__(self, features: Features) -> None:
        self.frequencies = Table(1)
        self.documents = 0.0
        self.tf = CHOICES["tf"].index(features.tf)
        self.idf = CHOICES["idf"].index(features.idf)
        self.norm = features.norm or 0.0
        self.min_df = features.min_df

    def count(self, vector: Vector, change: float) -> None:
        """Count one more document (1) or one less (-1)."""
        self.documents += change
        for i in range(vector.size):
            self.frequencies.cells[vector.ids[i]] += change

    def frequency(self, feature: int) -> float:
        """How many learned texts have had `feature`."""
        if not 0 <= feature < self.frequencies.capacity:
            raise IndexError(f"no feature has id {feature}")
        return self.frequencies.cells[feature]  # type: ignore[no-any-return]

    def weigh(self, vector: Vector, learning: bool) -> None:
        """Turn occurrences into weights. Rare features are learned, but left out of answers."""
        largest = total = 0.0
        for i in range(vector.size):
            largest = max(largest, abs(vector.values[i]))
            total += abs(vector.values[i])
        for i in range(vector.size):
            value = vector.values[i]
            frequency = self.frequencies.cells[vector.ids[i]]
            if value == 0 or frequency < (1 if learning else self.min_df):
                vector.ids[i] = -1
                vector.unknown += 1
                continue
            if self.tf == _BINARY:
                value = 1.0
            elif self.tf == _LENGTH:
                value /= total
            elif self.tf == _GOML_TF:
                value = 0.5 * (1 + value / largest)
            vector.values[i] = value * self.inverse(frequency)
        vector.drop_unknown()
        if self.norm:
            self._normalise(vector)
        if self.tf or self.idf or self.norm:
            vector.unit = False

    def inverse(self, frequency: float) -> float:
        """The inverse document frequency of a feature that so many texts have had."""
        if self.idf == _LOG2:
            return math.log2(self.documents / frequency)
        if self.idf == _LOG2_PLUS_ONE:
            return math.log2(self.documents / frequency) + 1
        if self.idf == _SMOOTH:
            return math.log((1 + self.documents) / (1 + frequency)) + 1
        if self.idf == _GOML_IDF:
            return math.log(self.documents / (frequency + 1))
        return 1.0

    def _normalise(self, vector: Vector) -> None:
        length = 0.0
        for i in range(vector.size):
            if self.norm == 2:
                length += vector.values[i] * vector.values[i]
            elif math.isinf(self.norm):
                length = max(length, abs(vector.values[i]))
            else:
                length += math.pow(abs(vector.values[i]), self.norm)
        if length > 0:
            if not math.isinf(self.norm):
                length = math.pow(length, 1 / self.norm)
            for i in range(vector.size):
                vector.values[i] /= length
