"""Notices long runs of one label, and keeps earlier examples to revise during them."""

import math
from typing import Any

from streamtext.base import hashing
from streamtext.base.buffers import Buffer, zeros
from streamtext.models.core.example_store import ExampleStore
from streamtext.models.core.labels import Labels
from streamtext.models.core.learner import Scores
from streamtext.text.vocabulary import columns
from streamtext.text.vocabulary.vector import Vector

_WINDOW = 128.0  # examples over which a label's recent share is taken
_CALM = 64  # examples after a run until the stream counts as mixed again
_FEWEST = 6.0  # revisions for each example of a run; with 2, a sorted file costs over a point
_MOST = 32.0
_FEW = 3.0  # so many examples of a label say nothing yet of how common it is
_SIGMAS = 4.0  # a run is this far beyond chance,
_ODDS = 4.0  # and multiplies its label's odds by this
_UNEVEN = 0.15  # a run that lifts a label's share by so much shows that the stream is not mixed
_PASSES = 4.0  # over the earlier examples when a label is new
_EVEN_BYTES = 2_000_000  # what the stored examples may take until the stream has shown a run


class Replay:
    """The stored examples are a uniform sample. A label of -1 stands for none at all."""

    def __init__(self, labels: Labels, max_bytes: int) -> None:
        self.labels = labels
        self.max_bytes = max_bytes
        self.store = ExampleStore()
        self.recent = zeros("d", self.labels.limit + 1)  # by label + 1, as is `seen`
        self.seen = zeros("d", self.labels.limit + 1)
        self.recent_total = self.seen_total = 0.0
        self.step = 1.0  # grows, instead of every label's recent count fading
        self.admitted = 1.0  # the share of new examples that are kept
        self.calm = _CALM  # examples since the last that was part of a run
        self.draws = 0
        self.uneven = False

    def observe(self, label: int) -> int:
        """Note the next example's label. Returns how many examples to revise after it."""
        self.step *= 1 + 1 / _WINDOW
        self.recent[label + 1] += self.step
        self.recent_total += self.step
        self.seen[label + 1] += 1
        self.seen_total += 1
        if self.step > 1e20:
            for at in range(self.labels.count + 1):
                self.recent[at] /= self.step
            self.recent_total /= self.step
            self.step = 1.0
        share = min(self.recent[label + 1] / self.recent_total, 1.0)
        usual = min(self.seen[label + 1] / self.seen_total, 1.0)
        noise = _FEW / _WINDOW + _SIGMAS * math.sqrt(usual * (1 - usual) / (2 * _WINDOW))
        # A run is beyond chance, and beyond the swings of a live stream.
        running = share > usual + noise and share * (1 - usual) > _ODDS * usual * (1 - share)
        if self.seen_total > _WINDOW and (usual == 1 or (running and share > usual + _UNEVEN)):
            self.uneven = True
        # Earlier examples have never been weighed against a new label, so would all lose to it.
        if self.seen[label + 1] <= (_FEW if usual * _WINDOW < 1 else 1) and self.seen_total > 1:
            self.calm = 0
            return int(min(_PASSES * self.seen_total, _MOST))
        self.calm = 0 if running else min(self.calm + 1, _CALM)
        return int(min(_FEWEST + share / usual - 0.5, _MOST)) if running else 0

    def settled(self, label: int) -> bool:
        """Whether the stream is mixed, so that this example is like the ones to come."""
        return self.calm == _CALM and self.seen[label + 1] > _FEW

    def keep(self, vector: Vector, label: int, weight: float, errors: Scores, key: int) -> None:
        if self.admitted < 1 and self._random() >= self.admitted:
            return
        if vector.size > self.max_bytes // 256 or not self.labels.count:
            return
        self.note(self.store.add(vector, vector.size, max(label, 0), weight, key), errors)
        room = self.max_bytes if self.uneven else min(self.max_bytes, _EVEN_BYTES)
        if self.store.bytes_used() > room:
            self.thin()
            self.admitted /= 2

    def note(self, index: int, errors: Scores) -> None:
        """Remember the errors that the weights now hold for a stored example."""
        for c in range(self.labels.count):
            self.store.notes.cells[index * self.store.notes.stride + c] = errors.of[c]

    def recall(self, index: int, vector: Vector, errors: Scores) -> None:
        self.store.load(index, vector)
        for c in range(self.labels.count):
            errors.of[c] = self.store.notes.cells[index * self.store.notes.stride + c]

    def move_label(self, source: int, target: int) -> None:
        self.store.move_label(source, target)
        self.recent[target + 1] += self.recent[source + 1]
        self.seen[target + 1] += self.seen[source + 1]
        self.recent[source + 1] = self.seen[source + 1] = 0

    def drop_label(self, label: int) -> None:
        """Follow `labels`, which has just dropped this one."""
        self.recent_total = max(self.recent_total - self.recent[label + 1], 0.0)
        self.seen_total -= self.seen[label + 1]
        for at in range(label + 1, self.labels.count + 1):
            self.recent[at], self.seen[at] = self.recent[at + 1], self.seen[at + 1]
        self.recent[self.labels.count + 1] = self.seen[self.labels.count + 1] = 0
        self.store.drop_label(label)
        self.store.compact()
        self.store.notes.drop_column(label, self.store.count)

    def thin(self) -> None:
        """Let a random half go."""
        for index in range(self.store.count):
            if self._random() < 0.5:
                self.store.weights[index] = 0
        self.store.compact()

    def draw(self) -> int:
        """The index of a stored example."""
        return int(self._random() * self.store.count)

    def _random(self) -> float:
        self.draws += 1
        return (hashing.stir(self.draws) >> 11) / 9007199254740992.0

    def state(self, examples: bool) -> dict[str, Any]:
        self.store.compact()  # so that no unlearned example is saved
        return {
            "recent": [self.recent[at] for at in range(self.labels.count + 1)],
            "seen": [self.seen[at] for at in range(self.labels.count + 1)],
            "recent_total": self.recent_total,
            "step": self.step,
            "admitted": self.admitted if examples else 1.0,
            "calm": self.calm,
            "draws": self.draws,
            "uneven": self.uneven,
            "examples": self.store.state(examples),
        }

    def restore(self, state: dict[str, Any], ids: Buffer, labels: list[int]) -> None:
        for at, recent, seen in zip([-1, *labels], state["recent"], state["seen"], strict=True):
            self.recent[at + 1] = columns.number(recent)
            self.seen[at + 1] = columns.number(seen)
            self.seen_total += self.seen[at + 1]
        self.recent_total = columns.number(state["recent_total"])
        self.step = max(columns.number(state["step"]), 1.0)
        self.admitted = columns.number(state["admitted"])
        self.calm = int(min(columns.number(state["calm"]), _CALM))
        self.draws = int(min(columns.number(state["draws"]), 1e18))
        self.uneven = bool(state["uneven"])
        self.store.add_state(state["examples"], ids, labels)
