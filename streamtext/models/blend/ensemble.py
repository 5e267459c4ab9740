"""Several learners on the same examples, and a learned mix of their scores."""

from typing import Any

from streamtext.base.buffers import Buffer
from streamtext.models.core.fingerprints import Fingerprints
from streamtext.models.core.learner import Learner, Scores
from streamtext.models.linear.mixer import Mixer
from streamtext.text.vocabulary.vector import Vector


class Ensemble(Learner):
    """Named members, each with the slot of its place in `mixer`. They learn in that order.

    The member `counter` says which features are known, and which are worth keeping. A member that
    learns from the mix is given `mixed`, and teaches the mixer.
    """

    def __init__(
        self, members: dict[str, Learner], counter: Learner, mixer: Mixer, mixed: Scores
    ) -> None:
        super().__init__(counter.scanner, counter.labels)
        self.names, self.members = list(members), list(members.values())
        self.counter, self.counted = counter, counter.counted
        self.has_counts = True
        self.mixer, self.scores = mixer, mixed
        self.member_effects = Scores(self.labels.limit)

    def score(self, vector: Vector) -> int:
        known = 0
        for slot in range(len(self.members)):
            member = self.members[slot]
            found = member.score(vector)
            known = found if member is self.counter else known
            self.mixer.put(slot, member.scores, self.labels.count)
        self.mixer.mix(self.scores, self.labels.count)
        return known

    def update(self, vector: Vector, label: int, weight: float, scored: bool) -> None:
        if not scored:
            self.score(vector)
        for member in self.members:
            member.update(vector, label, weight, True)

    def use_fingerprints(self, recorded: Fingerprints) -> None:
        for member in self.members:
            member.use_fingerprints(recorded)

    def forget(self, vector: Vector, label: int, weight: float, strict: bool) -> bool:
        if not self.counter.forget(vector, label, weight, strict):
            return False
        for member in self.members:
            if member is not self.counter:
                member.forget(vector, label, weight, False)
        return True

    def feature_count(self) -> int:
        return self.counter.feature_count()

    def note_renaming(self) -> None:
        self.counter.note_renaming()

    def move_label(self, source: int, target: int) -> None:
        for member in self.members:
            member.move_label(source, target)

    def drop(self, label: int) -> None:
        for member in self.members:
            member.drop(label)

    def effects(self, feature: int, out: Scores) -> None:
        for c in range(self.labels.count):
            out.of[c] = 0.0
        for slot in range(len(self.members)):
            member = self.members[slot]
            member.effects(feature, self.member_effects)
            for c in range(self.labels.count):
                out.of[c] += self.mixer.weights[slot] * member.gain * self.member_effects.of[c]

    def rank(self, feature: int) -> float:
        return self.counter.rank(feature)

    def label_counts(self, feature: int) -> list[tuple[int, float]]:
        return self.counter.label_counts(feature)

    def release_rare_labels(self) -> None:
        for member in self.members:
            member.release_rare_labels()

    def refit_size(self, examples: float) -> float:
        total = 0.0
        for member in self.members:
            total += member.refit_size(examples)
        return total

    def widen(self) -> None:
        for member in self.members:
            member.widen()

    def halve(self) -> None:
        for member in self.members:
            member.halve()

    def remap(self, targets: Buffer) -> None:
        for member in self.members:
            member.remap(targets)

    def state(self, examples: bool) -> dict[str, Any]:
        states = {}
        for name, member in zip(self.names, self.members, strict=True):
            states[name] = member.state(examples)
        return {"members": states}

    def add_state(self, state: dict[str, Any], ids: Buffer, labels: list[int]) -> None:
        for name, member in zip(self.names, self.members, strict=True):
            if self.labels.total_examples and member is not self.counter:
                continue  # a merge: only counts add up
            # In version 1 the members' keys stand side by side in the model's own state.
            member.add_state(state["members"][name] if "members" in state else state, ids, labels)
