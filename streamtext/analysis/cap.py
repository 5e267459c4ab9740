"""Holds a vocabulary under its memory cap, by the rule that prunes the models."""

from streamtext.base.buffers import Buffer, zeros
from streamtext.models.core import pruning
from streamtext.models.core.learner import Learner
from streamtext.text.vocabulary.vocabulary import Vocabulary

MAX_BYTES = 512_000_000


class Ranking(Learner):
    """Fill `of` with what each feature is worth, then `prune`. `targets` are the new ids, or -1."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.of = zeros("f", vocabulary.size)

    def prune(self, safe: int) -> None:
        """Drop the lowest ranked third, counted without the `safe` highest."""
        pruning.prune(self.vocabulary, self, 1 + (self.vocabulary.size - safe) // 3)

    def rank(self, feature: int) -> float:
        return self.of[feature]  # type: ignore[no-any-return]

    def remap(self, targets: Buffer) -> None:
        self.targets = targets
