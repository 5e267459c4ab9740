"""Each label's ROC curve against the rest, from histograms, so that memory stays bounded."""

import math

from streamtext.base.buffers import resized, zeros
from streamtext.models.results import Outcomes

_BINS = 2048
_MOST_LABELS = 1000
_STEP = 0.02  # between the points of a curve, along its two axes together


def _bin(probability: float) -> int:
    """Bins are 0.004 wide in log odds around an even chance, and wider towards certainty."""
    if not probability > 0:
        return 0
    if probability >= 1:
        return _BINS - 1
    odds = math.log(probability / (1 - probability))
    place = int((_BINS - 2) * 0.5 * (1 + odds / (4 + math.fabs(odds))))
    return 1 + place


class Roc:
    """Takes outcomes that are all numbered alike. A label not yet known has probability 0."""

    def __init__(self) -> None:
        self.examples = self.width = 0
        self.counts = zeros("q", 0)  # by label, then bin: all examples, and those with the label

    def add(self, outcomes: Outcomes) -> None:
        assert outcomes.probabilities is not None
        if self.width < min(len(outcomes.labels), _MOST_LABELS):
            width = min(2 * len(outcomes.labels), _MOST_LABELS)
            self.counts = resized(self.counts, 2 * _BINS * width, 2 * _BINS * self.width)
            self.width = width
        for i in range(len(outcomes.probabilities)):
            probabilities = outcomes.probabilities[i]
            for label in range(min(len(probabilities), self.width)):
                self.counts[2 * (label * _BINS + _bin(probabilities[label]))] += 1
            if outcomes.multi:
                for label in outcomes.truths[i]:
                    self._positive(label, probabilities)
            else:
                self._positive(outcomes.truths[i], probabilities)
        self.examples += len(outcomes.probabilities)

    def _positive(self, label: int, probabilities: list[float]) -> None:
        if 0 <= label < self.width:
            place = _bin(probabilities[label]) if label < len(probabilities) else 0
            self.counts[2 * (label * _BINS + place) + 1] += 1

    def curve(self, label: int) -> tuple[float | None, list[list[float]]]:
        """The area under the curve, and its (fall-out, recall) points; none without both kinds."""
        positives = 0.0
        if 0 <= label < self.width:
            for place in range(_BINS):
                positives += self.counts[2 * (label * _BINS + place) + 1]
        negatives = self.examples - positives
        if not positives or not negatives:
            return None, []
        points = [[0.0, 0.0]]
        area = tp = fp = drawn = 0.0
        for place in range(_BINS - 1, -1, -1):
            found = self.counts[2 * (label * _BINS + place) + 1]
            wrong = self.counts[2 * (label * _BINS + place)] - found if place else negatives - fp
            reach = (tp + found) / positives + (fp + wrong) / negatives
            if reach - drawn > _STEP and tp / positives + fp / negatives > drawn:
                points.append([fp / negatives, tp / positives])
                drawn = tp / positives + fp / negatives
            area += wrong * (tp + found / 2)
            tp += found
            fp += wrong
        if drawn < 2:
            points.append([1.0, 1.0])
        return area / (positives * negatives), points
