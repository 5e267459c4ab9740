"""Chooses the features that go when a model reaches its memory cap."""

import math

from streamtext.base import buffers
from streamtext.base.buffers import yield_gil, zeros
from streamtext.models.core.learner import Learner
from streamtext.text.vocabulary.vocabulary import Vocabulary


def prune(vocabulary: Vocabulary, learner: Learner, excess: int) -> None:
    """Drop the worthless features, and the lowest ranked until `excess` are gone.

    Among equals the oldest go first: they have had the longest to recur. Nothing here depends
    on the hash seed.
    """
    grades = zeros("B", vocabulary.size)  # ranks on a logarithmic scale, 0 for worthless
    tally = zeros("q", 256)
    for feature in range(vocabulary.size - 1, -1, -1):
        rank = learner.rank(feature)
        grade = grades[feature]
        if rank > 0:
            grade = max(grade, int(max(1.0, min(128.5 + 6 * math.log2(rank), 255.0))))
        grades[feature] = grade
        tally[grade] += 1
        first = vocabulary.first(feature)
        if first >= 0:  # a pair cannot stay without its parts
            second = vocabulary.second(feature)
            grades[first] = max(grades[first], grade)
            grades[second] = max(grades[second], grade)
        if feature & buffers.YIELD_MASK == buffers.YIELD_MASK:
            yield_gil()
    lowest = 0
    while lowest < 255 and tally[lowest] <= excess:
        excess -= tally[lowest]
        lowest += 1
    for feature in range(vocabulary.size):
        if grades[feature] < lowest:
            grades[feature] = 0
        elif grades[feature] == lowest and excess > 0:
            grades[feature] = 0
            excess -= 1
    learner.remap(vocabulary.keep(grades))
    vocabulary.build_index()
