"""What every algorithm provides to a model, and the arithmetic that they share."""

import math
from typing import Any

from streamtext.base.buffers import Buffer, zeros
from streamtext.models.core.fingerprints import Fingerprints
from streamtext.models.core.labels import Labels
from streamtext.text.scanner import Scanner
from streamtext.text.vocabulary.table import BLOCK, Table
from streamtext.text.vocabulary.vector import Vector


class Scores:
    """One number for each label."""

    def __init__(self, limit: int) -> None:
        self.of = zeros("d", limit + BLOCK)

    def copy(self, other: "Scores", count: int) -> None:
        for c in range(count):
            self.of[c] = other.of[c]

    def argmax(self, count: int) -> int:
        best, top = 0, self.of[0]
        for c in range(1, count):
            best += (c - best) * (self.of[c] > top)  # a branch here could not be predicted
            top = max(top, self.of[c])
        return best

    def softmax(self, logits: "Scores", count: int) -> None:
        """Become the probabilities of `logits`."""
        top, total = logits.of[0], 0.0
        for c in range(1, count):
            top = max(top, logits.of[c])
        for c in range(count):
            self.of[c] = math.exp(logits.of[c] - top - 1)  # exp(0) takes a branch of its own
            total += self.of[c]
        for c in range(count):
            self.of[c] /= total


class Learner:
    """An algorithm's numbers. The model does the locking, and keeps the labels and vocabulary."""

    def __init__(self, scanner: Scanner, labels: Labels) -> None:
        self.scanner = scanner
        self.labels = labels
        self.scores = Scores(labels.limit)
        self.counted: Table | None = None  # a row that starts with 0 here is as good as absent
        self.has_counts = False  # whether the learner has each label's counts
        self.gain = 1.0  # what the last `score` multiplied its features' effects by
        self.has_prior = True  # whether scores include how common each label is

    def score(self, vector: Vector) -> int:
        """Put each label's logit in `scores`. Returns how many of the features are known."""
        raise NotImplementedError

    def update(self, vector: Vector, label: int, weight: float, scored: bool) -> None:
        """Learn an example that `labels` has not counted yet. If `scored`, `scores` are its own."""
        raise NotImplementedError

    def forget(self, vector: Vector, label: int, weight: float, strict: bool) -> bool:
        """Undo `update`. If `strict`, return False rather than stop a count at zero."""
        raise NotImplementedError

    def use_fingerprints(self, recorded: Fingerprints) -> None:
        """Their `hashed` and `place` are the example's during `update` and `forget`."""

    def feature_count(self) -> int:
        """Features in use: an unlearned word keeps its row until the next pruning, but is none."""
        raise NotImplementedError

    def note_renaming(self) -> None:
        """Some examples are about to have a label of another name."""

    def move_label(self, source: int, target: int) -> None:
        """Give one label's examples to another. The first is dropped next."""
        raise NotImplementedError

    def effects(self, feature: int, out: Scores) -> None:
        """What one occurrence of `feature` adds to each label's logit, over `gain`."""
        raise NotImplementedError

    def rank(self, feature: int) -> float:
        """How much `feature` is worth keeping; 0 for nothing."""
        return 0.0

    def frequency(self, feature: int) -> float:
        """Document frequencies, where kept, count towards a rank: IDF can weigh a word at 0."""
        if self.scanner.weighting is None:
            return 0.0
        return self.scanner.weighting.frequencies.cells[feature]  # type: ignore[no-any-return]

    def label_counts(self, feature: int) -> list[tuple[int, float]]:
        """With `has_counts`: the labels that have had `feature`, in order, and how often."""
        raise NotImplementedError

    def release_rare_labels(self) -> None:
        """At the cap: give up what rare labels take beyond their share, before features go."""

    def refit_size(self, examples: float) -> float:
        """How many numbers the refit visits that falls due within so many more examples."""
        return 0.0

    def widen(self) -> None:
        """Catch up with new labels."""
        raise NotImplementedError

    def drop(self, label: int) -> None:
        """Remove a label that `labels` has just dropped."""
        raise NotImplementedError

    def halve(self) -> None:
        """Halve what has been learned."""
        raise NotImplementedError

    def remap(self, targets: Buffer) -> None:
        """Follow the vocabulary's new ids. It has moved the tables' rows already."""
        raise NotImplementedError

    def state(self, examples: bool) -> dict[str, Any]:
        """The numbers as plain data; without `examples`, no stored example is among them."""
        raise NotImplementedError

    def add_state(self, state: dict[str, Any], ids: Buffer, labels: list[int]) -> None:
        """Add a `state`, whose features and labels have the numbers `ids` and `labels` here."""
        raise NotImplementedError
