"""What a report shows of a run besides its totals: the learning curve and the worst mistakes."""

import heapq
from collections.abc import Callable
from typing import Any

from streamtext.models.results import Outcomes

Explain = Callable[[Any], list[dict[str, Any]]]
"""A document's explanation, from the model as it was when it answered."""

_POINTS = 200
_MISTAKES = 20
_SHOWN = 1000  # characters of a text


class Curve:
    """Right answers in stretches of examples, which double in length as the run goes on."""

    def __init__(self) -> None:
        self.stretch = 25
        self.done: list[int] = []
        self.examples = self.correct = 0  # of the stretch under way

    def add(self, outcomes: Outcomes) -> None:
        for i in range(len(outcomes.truths)):
            if outcomes.truths[i] == outcomes.choices[i]:
                self.correct += 1
            self.examples += 1
            if self.examples == self.stretch:
                self.done.append(self.correct)
                self.examples = self.correct = 0
                if len(self.done) == _POINTS:
                    self.done = [self.done[j] + self.done[j + 1] for j in range(0, _POINTS, 2)]
                    self.stretch *= 2

    def points(self) -> list[dict[str, Any]]:
        stretches = [(self.stretch, correct) for correct in self.done]
        # The last few examples join the stretch before them, or they would end it with a spike.
        size, correct = stretches.pop() if stretches else (0, 0)
        if size or self.examples:
            stretches.append((size + self.examples, correct + self.correct))
        points = []
        examples = total = 0
        for size, correct in stretches:
            examples += size
            total += correct
            points.append(
                {
                    "examples": examples,
                    "accuracy": total * 1.0 / examples,
                    "recent_accuracy": correct * 1.0 / size,
                }
            )
        return points


class Mistakes:
    """The most confident mistakes; among equals, the earliest."""

    def __init__(self) -> None:
        self.floor = 0.0
        """A mistake must be more confident than this to be kept."""
        self._heap: list[tuple[float, int, dict[str, Any]]] = []
        self._seen = 0

    def add(self, outcomes: Outcomes, documents: list[Any], explain: Explain | None) -> None:
        """`documents` holds one for each outcome."""
        for i in range(min(len(outcomes.truths), len(documents))):
            confidence = outcomes.confidences[i]
            if confidence > self.floor and outcomes.truths[i] != outcomes.choices[i]:
                probabilities = outcomes.probabilities
                if not outcomes.multi and probabilities is not None and len(probabilities[i]) < 2:
                    continue  # with one label, the model was certain for want of another
                document = documents[i]
                mistake = {
                    "text": str(document[0] if isinstance(document, tuple) else document)[:_SHOWN],
                    "label": _named(outcomes.truths[i], outcomes.labels),
                    "predicted": _named(outcomes.choices[i], outcomes.labels),
                    "probability": confidence,
                    "runner_up": _runner_up(outcomes, i),
                    "explanation": [] if explain is None else explain(document),
                }
                self._seen += 1
                heapq.heappush(self._heap, (confidence, -self._seen, mistake))
                if len(self._heap) > _MISTAKES:
                    heapq.heappop(self._heap)
                    self.floor = self._heap[0][0]

    def worst(self) -> list[dict[str, Any]]:
        return [mistake for _, _, mistake in sorted(self._heap, reverse=True)]


def _named(outcome: Any, labels: list[Any]) -> Any:
    return [labels[n] for n in outcome] if isinstance(outcome, tuple) else labels[outcome]


def _runner_up(outcomes: Outcomes, index: int) -> Any:
    """The label that an explanation sets the answer against. A multi-label one has none."""
    if outcomes.multi or outcomes.probabilities is None:
        return None
    shares = outcomes.probabilities[index]
    others = [n for n in range(len(shares)) if n != outcomes.choices[index]]
    return outcomes.labels[max(others, key=shares.__getitem__)]
