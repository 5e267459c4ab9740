"""Multi-label classification: one logistic regression for each label, over one table."""

import math
from typing import Any

from streamtext.errors import BadRecord
from streamtext.models.core import arguments, fingerprints, label_rule
from streamtext.models.core.fingerprints import Fingerprints
from streamtext.models.core.labels import Labels
from streamtext.models.core.learner import Learner, Scores
from streamtext.models.core.pipeline import Pipeline
from streamtext.models.linear.adagrad import AdaGrad
from streamtext.models.results import Outcomes, Prediction
from streamtext.models.settings import Settings
from streamtext.text.scanner import Scanner
from streamtext.text.vocabulary.vector import Vector


def _sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-max(-30.0, min(logit, 30.0))))


class OneVsRest(AdaGrad):
    """A stored example needs no list of labels: they are those whose error is negative."""

    def __init__(self, scanner: Scanner, labels: Labels, spare_bytes: int, **own: float) -> None:
        super().__init__(scanner, labels, spare_bytes, **own)
        self.prior_share, self.whole_examples = 0.0, True
        self.targets = Scores(self.labels.limit)
        self.chosen: tuple[int, ...] = ()  # the labels of the example being learned

    def update(self, vector: Vector, label: int, weight: float, scored: bool) -> None:
        self._set_targets()
        label = -1  # the rarest of its labels stands for an example when looking for runs
        for c in self.chosen:
            if label < 0 or self.labels.examples[c] < self.labels.examples[label]:
                label = c
        for c in self.chosen:
            self.give_column(c)
        AdaGrad.update(self, vector, label, weight, scored)

    def _set_targets(self) -> None:
        for c in range(self.labels.count):
            self.targets.of[c] = 0
        for c in self.chosen:
            self.targets.of[c] = 1

    def estimate_errors(self, label: int) -> None:
        self._set_targets()
        self.loss_gradient(label)

    def rescore_replayed(self, label: int, weight: float) -> None:
        for c in range(self.labels.count):
            self.targets.of[c] = self.errors.of[c] < 0
        self.forward(self.replayed)

    def calibrate(self, label: int, weight: float) -> None:
        """Each margin is its label's log odds as it is."""

    def loss_gradient(self, label: int) -> None:
        for c in range(self.labels.count):
            self.errors.of[c] = _sigmoid(self.margins.of[c]) - self.targets.of[c]


class MultiLabelPipeline(Pipeline):
    """Takes a list of labels, and answers with those that are more likely than not."""

    def __init__(self, learner: Learner, settings: Settings, recorded: Fingerprints) -> None:
        super().__init__(learner, settings, recorded)
        assert isinstance(learner, OneVsRest)
        self.one_vs_rest = learner
        self.multi = True

    def find(self, y: Any, labels: Labels) -> int:
        self._choose(y, labels)
        labels.check_room(len(self.fresh))
        return -1 if self.fresh else 0

    def find_known(self, y: Any, labels: Labels) -> int:
        self._choose(y, labels)
        return -1 if self.fresh else 0

    def _choose(self, y: Any, labels: Labels) -> None:
        """Put the numbers of the known labels in `chosen`, and the others in `fresh`."""
        self.scanner.require_idle()
        members = y if isinstance(y, list | tuple | set | frozenset) else [y]
        if len(members) > labels.limit:
            raise BadRecord(f"the example has {len(members):,} labels", "too_many_labels")
        if isinstance(members, set | frozenset):
            members = sorted(members, key=str)  # a set's own order differs between processes
        numbers = set()
        self.fresh: dict[str, Any] = {}
        for member in members:
            if (number := labels.find(member)) >= 0:
                numbers.add(number)
            else:
                self.fresh.setdefault(label_rule.key_of(member, labels.exact), member)
        if len(numbers) + len(self.fresh) < len(members):
            arguments.require_label_names(members)
        self.one_vs_rest.chosen = tuple(sorted(numbers))

    def admit(self, y: Any, labels: Labels) -> int:
        for member in self.fresh.values():
            self.one_vs_rest.chosen += (Pipeline.admit(self, member, labels),)
        return 0

    def tally(self, label: int, amount: float) -> None:
        for c in self.one_vs_rest.chosen:
            self.labels.examples[c] += 1
            self.labels.mass[c] += amount
        self.labels.total_examples += 1
        self.labels.total_mass += amount

    def add_fingerprint(self, label: int, hashed: int) -> None:
        """An entry for each label, so that one can be dropped, and last one for the example."""
        for c in self.one_vs_rest.chosen:
            self.fingerprints.add(c, hashed)
        self.fingerprints.add(fingerprints.ANY_LABEL, hashed)

    def find_fingerprint(self, label: int, hashed: int) -> int:
        for c in self.one_vs_rest.chosen:
            Pipeline.find_fingerprint(self, c, hashed)
        place = Pipeline.find_fingerprint(self, fingerprints.ANY_LABEL, hashed)
        copies = self.fingerprints.count(fingerprints.ANY_LABEL, hashed)
        for c in range(self.labels.count if copies else 0):
            if c not in self.one_vs_rest.chosen and self.fingerprints.count(c, hashed) >= copies:
                raise BadRecord("this text was learned with more labels than these", "not_learned")
        return place

    def remove_example(self, label: int, weight: float) -> None:
        if self.fingerprints.place >= 0:
            self.fingerprints.remove(self.fingerprints.place)
        for c in self.one_vs_rest.chosen:
            place = self.fingerprints.find(c, self.fingerprints.hashed)
            if place >= 0:
                self.fingerprints.remove(place)
            self.labels.examples[c] -= 1
            self.labels.mass[c] = max(self.labels.mass[c] - weight, 0.0)
        self.labels.total_examples -= 1
        self.labels.total_mass -= weight

    def numbers_of(self, label: int) -> tuple[int, ...]:
        return self.one_vs_rest.chosen

    def weight_held(self, label: int) -> float:
        return self.labels.total_mass

    def unrecorded(self) -> int:
        return int(self.fingerprints.unrecorded(fingerprints.ANY_LABEL))

    def record(self, outcomes: Outcomes, label: int, tested: int) -> None:
        self.normalise(tested)
        truth, choice = self.one_vs_rest.chosen, self._likely(tested)
        outcomes.multi = True
        outcomes.truths.append(truth)
        outcomes.choices.append(choice)
        outcomes.confidences.append(self._probability_of(choice, tested))
        new = bool(truth) and max(truth) >= tested
        outcomes.likelihoods.append(0.0 if new else self._probability_of(truth, tested))
        if outcomes.probabilities is not None:
            outcomes.probabilities.append([self.probabilities.of[c] for c in range(tested)])

    def prior(self, c: int) -> float:
        without = max(self.labels.total_mass - self.labels.mass[c], 0.0)
        return math.log((self.labels.mass[c] + 0.5) / (without + 0.5))

    def normalise(self, count: int) -> None:
        for c in range(count):
            self.probabilities.of[c] = _sigmoid(self.logits.of[c])

    def predict(self, x: object) -> Any:
        return self.answer(x, 0.0).label

    def has_choice(self) -> bool:
        """One label is enough, once there has been an example without it."""
        return self.labels.count > 1 or 0 < self.labels.examples[0] < self.labels.total_examples

    def decide(self, prediction: Prediction) -> None:
        choice = self._likely(self.labels.count)
        prediction.label = [self.labels.names[c] for c in choice]
        prediction.probability = self._probability_of(choice, self.labels.count)

    def _likely(self, count: int) -> tuple[int, ...]:
        return tuple([c for c in range(count) if self.logits.of[c] > 0])

    def _probability_of(self, chosen: tuple[int, ...], count: int) -> float:
        """That exactly these labels apply."""
        probability = 1.0
        for c in range(count):
            probability *= 1 - self.probabilities.of[c]
        for c in chosen:
            probability *= self.probabilities.of[c] / (1 - self.probabilities.of[c])
        return probability
