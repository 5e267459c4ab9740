"""A document's features as a dict, which is how River wants them."""

from streamtext.text.features import Features
from streamtext.text.scanner import Scanner

_MOST_BYTES = 1_000_000  # naming a feature again is cheaper than missing the CPU's cache


class FeatureNamer:
    """Names every feature, seen before or not. Its vocabulary is only a cache of the names."""

    def __init__(self, features: Features, most_bytes: int = _MOST_BYTES) -> None:
        self.most_bytes = most_bytes
        self.scanner = Scanner(features, most_bytes)
        self.names: list[str] = []

    def bag(self, document: object) -> dict[str, float]:
        if self.scanner.vocabulary.bytes_used() > self.most_bytes:
            self.scanner, self.names = Scanner(self.scanner.features, self.most_bytes), []
        vector = self.scanner.scan(document, True)
        vocabulary = self.scanner.vocabulary
        for feature in range(len(self.names), vocabulary.size):
            first = vocabulary.first(feature)
            if first < 0:
                self.names.append(vocabulary.name(feature))
            else:
                self.names.append(f"{self.names[first]} {self.names[vocabulary.second(feature)]}")
        values: dict[str, float] = {}
        for i in range(vector.size):
            name = self.names[vector.ids[i]]
            value = vector.values[i]
            size = len(values)
            earlier = values.setdefault(name, value)
            if len(values) == size:
                values[name] = earlier + value
        return values

    def __reduce__(self) -> tuple[object, ...]:
        return FeatureNamer, (self.scanner.features, self.most_bytes)
