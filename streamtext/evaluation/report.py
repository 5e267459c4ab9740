"""Gathers one algorithm's outcomes, in bounded memory, into its report."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

from streamtext.evaluation.highlights import Curve, Explain, Mistakes
from streamtext.evaluation.roc import Roc
from streamtext.metrics.figures import Figures, figures
from streamtext.metrics.outcome_counts import OutcomeCounts
from streamtext.models.core.numbering import Numbering
from streamtext.models.results import Outcomes
from streamtext.stream.batch import Rejected

_MOST_CONFUSED = 1000


class Evaluation:
    """Outcomes may come from several models, as in folds. With `explain`, mistakes say why."""

    def __init__(
        self,
        *,
        exact_labels: bool = False,
        explain: bool = False,
        on_error: Callable[[Rejected], object] | None = None,
    ) -> None:
        self.explain = explain
        self._counts = OutcomeCounts(_MOST_CONFUSED**2)
        self.mistakes = Mistakes()
        self.curve: Curve | None = None
        self.skipped = 0
        self._on_error = on_error
        self._numbering = Numbering(exact_labels)
        self._roc = Roc()
        self._fold_ends = [(0, 0)]

    def add(self, outcomes: Outcomes, documents: list[Any], explain: Explain | None = None) -> None:
        """Take outcomes that have probabilities, and the `documents` that the model was given."""
        if outcomes.skipped:
            skipped = set(outcomes.skipped)
            documents = [document for i, document in enumerate(documents) if i not in skipped]
        outcomes = self._numbering.align(outcomes)
        self._counts.add(outcomes)
        self._roc.add(outcomes)
        self.mistakes.add(outcomes, documents, explain)
        if self.curve is not None:
            self.curve.add(outcomes)

    def end_fold(self) -> None:
        self._fold_ends.append((self._counts.examples, self._counts.correct))

    def skip(self, rejected: Rejected) -> None:
        self.skipped += 1
        if self._on_error is not None:
            self._on_error(rejected)

    def report(self) -> Figures:
        """Plain data; docs/evaluation.md lists the fields."""
        report = figures(self._counts, self._numbering.names, _MOST_CONFUSED)
        for row in report["labels"]:
            row["auc"], row["roc"] = self._roc.curve(self._numbering.number(row["label"]))
        areas = [row["auc"] for row in report["labels"] if row["auc"] is not None]
        return report | {
            "auc": sum(areas) / len(areas) if areas else None,
            "skipped": self.skipped,
            "fold_accuracies": [
                (correct - correct_before) / (examples - before)
                for (before, correct_before), (examples, correct) in pairwise(self._fold_ends)
                if examples > before
            ],
            "curve": [] if self.curve is None else self.curve.points(),
            "mistakes": self.mistakes.worst(),
        }
