"""One example at a time through a scanner and a learner. The caller holds the model's lock."""

import math
from typing import Any
from weakref import ReferenceType

from streamtext.base import hashing, interrupts
from streamtext.base.lazy_list import LazyList
from streamtext.errors import BadRecord, DamagedModel
from streamtext.models.core import example_weight, pruning
from streamtext.models.core.fingerprints import Fingerprints
from streamtext.models.core.label_rule import Label
from streamtext.models.core.labels import Labels
from streamtext.models.core.learner import Learner, Scores
from streamtext.models.results import Outcomes, Prediction
from streamtext.models.settings import Settings
from streamtext.text.vocabulary.vector import Vector


class Pipeline:
    """A scanner, the labels and a learner, kept in step with each other and under the cap."""

    def __init__(self, learner: Learner, settings: Settings, fingerprints: Fingerprints) -> None:
        self.fingerprints = fingerprints
        self.changing = False  # it stays set if a change is cut short
        self.learner = learner
        self.learner.use_fingerprints(fingerprints)
        self.scanner = learner.scanner
        self.vocabulary = self.scanner.vocabulary
        self.labels = learner.labels
        self.settings = settings
        self.budget = self.vocabulary.max_bytes
        self.half_life = settings.half_life or 0.0
        self.age = 0.0  # examples since the last halving
        self.inexact: list[str] = []  # why the counts are no longer the plain sum of the examples
        self.readers: list[ReferenceType[LazyList]] = []
        self.logits = Scores(self.labels.limit)
        self.probabilities = Scores(self.labels.limit)
        self.logit_offsets = Scores(self.labels.limit)
        self.known = 0
        self.multi = False
        self.has_offsets = settings.priors != "learned" or settings.class_weights is not None
        self.drops_prior = settings.priors != "learned" or settings.class_weights == "balanced"

    def require_whole(self) -> None:
        if self.changing:
            raise DamagedModel(
                "a change to the model was cut short, so it can be neither used nor saved; "
                "load its last snapshot"
            )

    def begin_change(self) -> None:
        """The caller clears `changing` once the model is whole again."""
        self.require_whole()
        self.scanner.require_idle()
        if self.readers:
            self.materialise()
        self.changing = True

    def learn(self, x: object, y: Any, weight: float, outcomes: Outcomes | None) -> None:
        """Learn an example, testing on it first for `outcomes`. A bad one changes nothing."""
        label = self.find(y, self.labels)
        self.scanner.read(x)
        if label < 0:
            with interrupts.deferred():  # a new label passes through interpreted code
                self._learn_scanned(y, label, weight, outcomes)
        else:
            self._learn_scanned(y, label, weight, outcomes)

    def _learn_scanned(self, y: Any, label: int, weight: float, outcomes: Outcomes | None) -> None:
        self.scanner.reserve()  # the last step that can refuse the example
        self.begin_change()
        # An ordinary example is looked up once, for both the test and the learning.
        scored = outcomes is not None and label >= 0 and self.scanner.weighting is None
        tested = self.labels.count
        if outcomes is not None and not scored:
            self.score(self.scanner.encode(False))
        if label < 0:
            label = self.admit(y, self.labels)
        vector = self.scanner.encode(True)
        if scored:
            self.score(vector)
        if outcomes is not None:
            self.record(outcomes, label, tested)
        amount = example_weight.quantised(weight * self.labels.scale) if self.half_life else weight
        self.add_fingerprint(label, self._fingerprint(weight))
        self.learner.update(vector, label, amount, scored)
        self.tally(label, amount)
        if self.half_life:
            self.decay(1.0)
        if self.vocabulary.bytes_used() > self.budget:
            self.shrink()
        self.changing = False

    def _fingerprint(self, weight: float) -> int:
        """Of the example just scanned."""
        quanta = int(weight / example_weight.QUANTUM)
        return hashing.stir(self.scanner.fingerprint() ^ hashing.stir(quanta))

    def find(self, y: Any, labels: Labels) -> int:
        """Check a label. Returns its number, or -1 if `admit` has yet to give it one."""
        label = labels.find(y)
        if label < 0:
            labels.check_room(1)
        return label

    def admit(self, y: Any, labels: Labels) -> int:
        return self.add_label(y) if labels is self.labels else labels.add(y)

    def tally(self, label: int, amount: float) -> None:
        self.labels.tally(label, 1, amount)

    def add_fingerprint(self, label: int, hashed: int) -> None:
        self.fingerprints.add(label, hashed)

    def find_fingerprint(self, label: int, hashed: int) -> int:
        """The place of an example's entry; -1 if it may be one of those that have none."""
        place = self.fingerprints.find(label, hashed)
        if place < 0 and self.fingerprints.unrecorded(label) <= 0:
            raise BadRecord("this text was not learned with this label and weight", "not_learned")
        return place

    def remove_example(self, label: int, weight: float) -> None:
        """Take the example that the learner has just forgotten from the labels and fingerprints."""
        if self.fingerprints.place >= 0:
            self.fingerprints.remove(self.fingerprints.place)
        self.labels.tally(label, -1, -weight)

    def find_known(self, y: Any, labels: Labels) -> int:
        """As `find`, for an example that is to be unlearned and so needs no room."""
        return labels.find(y)

    def numbers_of(self, label: int) -> tuple[int, ...]:
        """Of all the labels of the example that was just found."""
        return (label,)

    def weight_held(self, label: int) -> float:
        return self.labels.mass[label]  # type: ignore[no-any-return]

    def unrecorded(self) -> int:
        """How many examples have no fingerprint."""
        return int(self.labels.total_examples) - self.fingerprints.size

    def check_unlearn(self, x: object, y: Any, weight: Any, labels: Labels) -> int:
        """Refuse what could never be unlearned, and read `x`. Returns its label's number, or -1."""
        example_weight.checked(weight)
        label = self.find_known(y, labels)
        if self.scanner.features.idf is not None:
            raise BadRecord("IDF weights change with time, so cannot be unlearned", "unsupported")
        self.scanner.read(x)
        return label

    def check_relabel(self, new: Any, labels: Labels) -> None:
        """Refuse a new label before the example leaves its old one."""
        self.find(new, labels)

    def unlearn(self, x: object, y: Any, weight: Any) -> bool:
        """Returns whether the example is known to have been learned, and not only could be."""
        label = self.check_unlearn(x, y, weight, self.labels)
        weight = example_weight.checked(weight)
        if label < 0 or (not self.inexact and self.weight_held(label) < weight):
            raise BadRecord("this label was not learned, or with less weight", "not_learned")
        hashed = self._fingerprint(weight)
        place = self.find_fingerprint(label, hashed)
        self.fingerprints.hashed, self.fingerprints.place = hashed, place
        weight = min(weight, self.weight_held(label))
        self.begin_change()
        vector = self.scanner.look_up(False)
        if self.scanner.weighting is not None:
            self.scanner.weighting.weigh(vector, True)
        if not self.learner.forget(vector, label, weight, not self.inexact):
            self.changing = False
            raise BadRecord(
                "this text was not learned with this label and weight: a count would fall below 0",
                "not_learned",
            )
        if self.scanner.weighting is not None:
            self.scanner.weighting.count(vector, -1.0)
        self.remove_example(label, weight)
        self.changing = False
        for c in range(self.labels.count - 1, -1, -1):
            if self.labels.examples[c] <= 0:
                self.drop_label(c)
        return place >= 0

    def test(self, x: object, y: Any, outcomes: Outcomes, labels: Labels) -> Labels:
        """Test without learning. Returns `labels`, or a copy if the model's would have to grow."""
        if labels is self.labels and (labels.count == labels.limit or self.find(y, labels) < 0):
            labels = labels.copy(2 * labels.limit)
        label = self.find(y, labels)
        self.scan_and_score(x)
        self.record(outcomes, self.admit(y, labels) if label < 0 else label, self.labels.count)
        return labels

    def record(self, outcomes: Outcomes, label: int, tested: int) -> None:
        """Add the outcome of the last `score`, which knew the first `tested` labels."""
        best = -1
        if tested:
            self.normalise(tested)
            best = self.logits.argmax(tested)
        outcomes.truths.append(label)
        outcomes.choices.append(best)
        outcomes.confidences.append(self.probabilities.of[best] if tested else 0.0)
        outcomes.likelihoods.append(self.probabilities.of[label] if label < tested else 0.0)
        if outcomes.probabilities is not None:
            outcomes.probabilities.append([self.probabilities.of[c] for c in range(tested)])

    def scan_and_score(self, x: object) -> None:
        self.require_whole()
        self.score(self.scanner.scan(x, False))

    def score(self, vector: Vector) -> None:
        """Fill `logits` and `known`. With no known feature, the answer is the prior."""
        self.known = self.learner.score(vector) if self.labels.count else 0
        if not self.known or (self.drops_prior and self.learner.has_prior):
            self.labels.take_logs(0.0)  # only for `prior`: it displaces the learner's own
        if self.known:
            self.logits.copy(self.learner.scores, self.labels.count)
        else:
            for c in range(self.labels.count):
                self.logits.of[c] = self.prior(c)
        if self.has_offsets:
            self._add_offsets()

    def _add_offsets(self) -> None:
        """Shifting a calibrated logit is what weighting the training examples approximates."""
        for c in range(self.labels.count):
            if self.drops_prior and not self.known:
                self.logits.of[c] = 0.0
            elif self.drops_prior and self.learner.has_prior:
                self.logits.of[c] -= self.prior(c)
            self.logits.of[c] += self.logit_offsets.of[c]

    def prior(self, c: int) -> float:
        return self.labels.log_mass[c]  # type: ignore[no-any-return]

    def normalise(self, count: int) -> None:
        self.probabilities.softmax(self.logits, count)

    def predict(self, x: object) -> Any:
        self.scan_and_score(x)
        if not self.labels.count:
            return None
        return self.labels.names[self.logits.argmax(self.labels.count)]

    def predict_proba(self, x: object) -> dict[Label, float]:
        self.scan_and_score(x)
        probabilities = {}
        if self.labels.count:
            self.normalise(self.labels.count)
        for c in range(self.labels.count):
            probabilities[self.labels.shown[c]] = self.probabilities.of[c]
        return probabilities

    def answer(self, x: object, min_confidence: float) -> Prediction:
        prediction = Prediction.__new__(Prediction)
        prediction.probabilities = self.predict_proba(x)
        prediction.known = self.known
        prediction.examples = int(self.labels.total_examples)
        prediction.explanation = prediction.label = None
        prediction.probability = 0.0
        if self.labels.count:
            self.decide(prediction)
        prediction.unsure = prediction.probability < min_confidence or not self.has_choice()
        return prediction

    def has_choice(self) -> bool:
        """With fewer than two labels, every text gets the same answer with full confidence."""
        return self.labels.count > 1

    def decide(self, prediction: Prediction) -> None:
        best = self.logits.argmax(self.labels.count)
        prediction.label = self.labels.names[best]
        prediction.probability = self.probabilities.of[best]

    def materialise(self) -> None:
        """Before a change: finish the states that are still being read."""
        for reader in self.readers:
            if (slices := reader()) is not None:
                slices.materialise()
        self.readers = []

    def add_label(self, y: Any) -> int:
        self.labels.check_room(1)
        self.labels.add(y)
        self.learner.widen()
        self.follow_labels()
        return self.labels.count - 1

    def follow_labels(self) -> None:
        """Call once the learner has caught up with a change to the labels."""
        self.vocabulary.measure()
        if self.has_offsets:
            for c, offset in enumerate(self.settings.logit_offsets(self.labels.names)):
                self.logit_offsets.of[c] = offset

    def drop_label(self, label: int) -> None:
        if not 0 <= label < self.labels.count:
            raise BadRecord("the model has no such label", "not_learned")
        with interrupts.deferred():
            self.begin_change()
            totals = self.labels.total_examples, self.labels.total_mass
            self.labels.drop(label)
            if self.multi:  # its examples stay, with their other labels
                self.labels.total_examples, self.labels.total_mass = totals
            self.learner.drop(label)
            self.fingerprints.drop_label(label)
            self.follow_labels()
            pruning.prune(self.vocabulary, self.learner, 0)
            self.changing = False

    def rename_label(self, label: int, new: Any) -> None:
        """If another label has the new name, the two become one."""
        target = self.labels.find(new)
        if label < 0:
            raise BadRecord("the model has no such label", "not_learned")
        with interrupts.deferred():
            self.begin_change()
            self.learner.note_renaming()
            if target in (-1, label):
                self.labels.rename(label, new)
                self.follow_labels()
                self.changing = False
                return
            self.learner.move_label(label, target)
            self.fingerprints.move_label(label, target)
            self.labels.tally(target, self.labels.examples[label], self.labels.mass[label])
            if self.multi:
                self.labels.total_examples -= self.labels.examples[label]
                self.labels.total_mass -= self.labels.mass[label]
            self.changing = False
            self.drop_label(label)

    def shrink(self) -> None:
        """If over the cap, prune to three quarters of it."""
        if self.vocabulary.bytes_used() > self.budget:
            self.learner.release_rare_labels()
        used = self.vocabulary.bytes_used()
        target = self.budget * 3 // 4
        while used > self.budget:
            self.mark("pruned")
            pruning.prune(
                self.vocabulary,
                self.learner,
                1 + int(self.vocabulary.size * (1 - target * 1.0 / used)),
            )
            used = self.vocabulary.bytes_used()

    def decay(self, examples: float) -> None:
        self.age += examples
        if self.age >= self.half_life:
            self.age = math.fmod(self.age, self.half_life)
            whole = self.labels.total_mass
            for c in range(self.labels.count):
                self.labels.tally(c, 0, -example_weight.quantised(self.labels.mass[c] / 2))
            if self.multi:
                self.labels.total_mass = whole / 2
            self.learner.halve()
            pruning.prune(self.vocabulary, self.learner, 0)
        self.labels.scale = math.pow(2.0, self.age / self.half_life)
        if self.labels.total_examples:
            self.mark("decayed")

    def mark(self, reason: str) -> None:
        if reason not in self.inexact:
            self.inexact.append(reason)
