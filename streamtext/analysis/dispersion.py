"""Where in a stream some words occur, in a fixed number of stretches however long it gets."""

from itertools import pairwise

from streamtext.analysis.corpus import Corpus

_STRETCHES = 100  # there are from so many to twice as many


class Dispersion:
    """Notes a corpus's counts now and then. Call `advance` after each text.

    `names` has each phrase as it is to be shown, and its tokens with spaces between.
    """

    def __init__(self, corpus: Corpus, names: dict[str, str]) -> None:
        self._tally = corpus.tally
        self._names = names
        self._tally.pinned = list(self._names.values())
        self._texts = 0
        self.stretch = 1
        """How many texts each stretch has; the last may have fewer."""
        self._marks = [self._counts()]

    def advance(self) -> None:
        self._texts += 1
        if self._texts % self.stretch == 0:
            self._marks.append(self._counts())
            if len(self._marks) > 2 * _STRETCHES:
                self._marks = self._marks[::2]
                self.stretch *= 2

    def _counts(self) -> list[int]:
        return [self._tally.count(name, 0) for name in self._names.values()]

    def counts(self) -> dict[str, list[int]]:
        """How often each phrase occurs in each stretch."""
        marks = [*self._marks, self._counts()] if self._texts % self.stretch else self._marks
        return {
            phrase: [max(after[i] - before[i], 0) for before, after in pairwise(marks)]
            for i, phrase in enumerate(self._names)
        }
