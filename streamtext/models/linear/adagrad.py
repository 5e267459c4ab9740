"""Softmax regression by AdaGrad in its dual-averaging form; subclasses change the loss.

A row holds plain sums over the examples: G, of the feature's squared gradients, and for each label
S, of its gradients. The weight is -S / (l2 + sqrt(G) / rate). Because they are sums, an example's
share can be taken out and worked out afresh. That is the defence against long runs of one label,
whose errors are all made in one direction: during a run, stored examples are revised in this way,
and the weights approach the ones that any order would give. Replaying them as further steps does
not work: they are memorised, push back too little, and held-out accuracy ends 5 to 10 points down.

Unlearning takes a share out in the same way. The example's fingerprint notes what it added to G,
which is the size of its errors. Their direction is known if it is stored, and otherwise estimated.
Some stored examples are then revised, since they had adjusted to it.
"""

import math
from typing import Any

from streamtext.base import buffers
from streamtext.base.buffers import Buffer, yield_gil, zeros
from streamtext.models.core import fingerprints
from streamtext.models.core.example_store import add_column
from streamtext.models.core.fingerprints import Fingerprints
from streamtext.models.core.labels import Labels
from streamtext.models.core.learner import Learner, Scores
from streamtext.models.linear.label_columns import LabelColumns
from streamtext.models.linear.mixer import Mixer
from streamtext.models.linear.replay import Replay
from streamtext.text.scanner import Scanner
from streamtext.text.vocabulary import columns
from streamtext.text.vocabulary.table import Table
from streamtext.text.vocabulary.vector import Vector

_FLOOR = 0.003  # under G: a feature's first example moves it only so far
_PRESENT = 1e-200  # G of a feature whose examples had no error; 0 is for one that is unlearned
_ROUNDING = 1e-12  # what may be left of G once all its examples are taken out
_BIAS_RATE = 0.3
_PRIOR_SHARE = 0.4  # of a label's log prior, which is added to its margin
_RATE_GROWTH = 0.35  # the step size grows with this power of the number of labels
# The other examples have adjusted to one that is taken out, so it looks harder than a new one.
# Giving it back this measured share of its own pull keeps the mixer from learning to doubt.
_OWN_SHARE = 0.05

# Measured by correcting a tenth of the labels of five corpora, against runs without the flips.
_CURVATURE = 3.0  # of the loss in a feature's weight, for each unit of G
_REVISIONS_PER_CORRECTION = 16


def _step(squares: float, inverse_rate: float, l2: float) -> float:
    """What turns a feature's summed gradients into weights."""
    return -1 / (math.sqrt(math.fabs(squares) + _FLOOR) * inverse_rate + l2)


class AdaGrad(Learner):
    """A linear learner with the softmax loss."""

    def __init__(
        self, scanner: Scanner, labels: Labels, spare_bytes: int, *, learning_rate: float, l2: float
    ) -> None:
        super().__init__(scanner, labels)
        self.rate = learning_rate
        self.l2 = l2
        self.prior_share = _PRIOR_SHARE
        self.table = self.counted = Table(1)
        self.live = 0  # features whose G is not 0
        self.fingerprints = Fingerprints(labels, 0, True)
        self.whole_examples = False  # whether fingerprints are of whole multi-label examples
        self.scanner.vocabulary.attach(self.table)
        self.columns = LabelColumns(scanner.vocabulary, self.table, labels)
        self.by_column = Scores(self.labels.limit)
        self.margins = Scores(self.labels.limit)
        self.errors = Scores(self.labels.limit)
        self.entered = Scores(self.labels.limit)
        self.biases = Scores(self.labels.limit)
        self.bias_squares = Scores(self.labels.limit)
        self.replay = Replay(labels, spare_bytes)
        self.steps = zeros("d", 0)
        self.replayed = self.latest = Vector()
        self.mixer = Mixer([1.0], self.labels.limit)  # from margins to honest logits
        self.inverse_rate = 1 / self.rate

    def score(self, vector: Vector) -> int:
        known = self.forward(vector)
        self.mixer.put(0, self.margins, self.labels.count)
        self.mixer.mix(self.scores, self.labels.count)
        self.gain *= self.mixer.weights[0]
        return known

    def forward(self, vector: Vector) -> int:
        """Fill `margins`. Returns how many of the features are known."""
        table, out, count = self.table, self.by_column, self.labels.count
        if vector.size > len(self.steps):
            self.steps = zeros("d", 2 * vector.size)
        known = 0
        for i in range(vector.size):
            self.steps[i] = table.cells[vector.ids[i] * table.stride]
            known += self.steps[i] != 0
        inverse_rate, l2 = self.inverse_rate, self.l2
        for i in range(vector.size):  # by itself, this loop takes several roots at once
            self.steps[i] = vector.values[i] * _step(self.steps[i], inverse_rate, l2)
        for c in range(
            0, self.columns.count, 4
        ):  # the table's BLOCK, by which a row may be overshot
            m0 = m1 = m2 = m3 = 0.0
            for i in range(vector.size):
                row, value = vector.ids[i] * table.stride + 1 + c, self.steps[i]
                m0 += value * table.cells[row]
                m1 += value * table.cells[row + 1]
                m2 += value * table.cells[row + 2]
                m3 += value * table.cells[row + 3]
            out.of[c], out.of[c + 1], out.of[c + 2], out.of[c + 3] = m0, m1, m2, m3
        out = self.margins
        for c in range(count):
            place = self.columns.places[c]
            out.of[c] = self.by_column.of[place - 1] if place else 0.0
        self.gain, self.latest = self._norm(vector), vector
        for c in range(count):
            bias = self.biases.of[c] / math.sqrt(math.fabs(self.bias_squares.of[c]) + 1)
            out.of[c] = self.gain * out.of[c] - _BIAS_RATE * bias
        if self.prior_share:  # so that a label with few examples starts out unlikely
            typical = math.log(self.labels.total_mass / max(count, 1) + self.labels.scale)
            self.labels.take_logs(1.0)
            for c in range(count):
                out.of[c] += self.prior_share * (self.labels.log_mass[c] - typical)
        return known

    def self_influence(self) -> float:
        """How far an error of 1 on the last `forward`'s vector would move its own margins."""
        total = 0.0
        for i in range(self.latest.size):
            total += self.steps[i] * self.latest.values[i]
        norm = self._norm(self.latest)
        return -total * norm * norm

    def _norm(self, vector: Vector) -> float:
        """Long texts are scaled down, by their length in tokens: known or not, it is the same."""
        return 1 / math.sqrt(vector.length + 1.0)

    def update(self, vector: Vector, label: int, weight: float, scored: bool) -> None:
        self.give_column(label)
        if not scored:
            self.score(vector)
        revisions = self.replay.observe(label)
        # A text with no new feature may be a repeat, which would flatter the margins.
        if self.replay.settled(label) and vector.first_new < self.scanner.vocabulary.size:
            self.calibrate(label, weight)
        self.loss_gradient(label)
        self._mark_present(vector)
        size = self.add(vector, weight)
        if self.fingerprints.place >= 0:
            self.fingerprints.notes[self.fingerprints.place] = size
        self.entered.copy(self.errors, self.labels.count)
        for _ in range(revisions if self.replay.store.count else 0):
            self.revise(self.replay.draw(), False)
        self.replay.keep(vector, label, weight, self.entered, self.fingerprints.hashed)

    def give_column(self, label: int) -> None:
        """If it is due one. The stored examples' errors for it are in no weight yet."""
        if label >= 0 and self.columns.is_due(label):
            self.columns.add(label)
            self.widen()
            notes = self.replay.store.notes
            for index in range(self.replay.store.count):
                notes.cells[index * notes.stride + label] = 0

    def release_rare_labels(self) -> None:
        self.columns.release_rare()
        self.widen()

    def _errors_by_column(self) -> Scores:
        for n in range(self.columns.count):
            self.by_column.of[n] = self.errors.of[self.columns.owners[n]]
        return self.by_column

    def _mark_present(self, vector: Vector) -> None:
        for i in range(vector.size):
            row = vector.ids[i] * self.table.stride
            absent = self.table.cells[row] == 0  # without a branch, which could not be predicted
            self.table.cells[row] += _PRESENT * absent
            self.live += absent

    def revise(self, index: int, correcting: bool) -> None:
        """Take a stored example out, and add it again with the errors it has without itself."""
        label, weight = self.replay.store.labels[index], self.replay.store.weights[index]
        self.replay.recall(index, self.replayed, self.errors)
        change = self.add(self.replayed, -weight)
        self.replayed_errors(label, weight, correcting)
        change += self.add(self.replayed, weight)
        self.replay.note(index, self.errors)
        label = fingerprints.ANY_LABEL if self.whole_examples else label
        place = self.fingerprints.find(label, self.replay.store.keys[index])
        if place >= 0:
            self.fingerprints.notes[place] += change

    def replayed_errors(self, label: int, weight: float, correcting: bool) -> None:
        """Set `errors` for `replayed`, during a run of one label or else after a correction."""
        self.rescore_replayed(label, weight)
        self.loss_gradient(label)

    def use_fingerprints(self, recorded: Fingerprints) -> None:
        self.fingerprints = recorded

    def forget(self, vector: Vector, label: int, weight: float, strict: bool) -> bool:
        index = self.replay.store.find(
            self.fingerprints.hashed, -1 if self.whole_examples else label
        )
        if index >= 0:
            self.replay.recall(index, self.replayed, self.errors)
            self.replay.store.weights[index] = 0
        else:
            self.forward(vector)
            self.estimate_errors(label)
        size = 0.0
        for c in range(self.labels.count):
            size += self.errors.of[c] * self.errors.of[c]
        if self.fingerprints.place >= 0 and size > 0:
            weight = math.sqrt(max(self.fingerprints.notes[self.fingerprints.place], 0.0) / size)
        self._take_out(vector, weight, weight * weight * size)
        for _ in range(_REVISIONS_PER_CORRECTION if self.replay.store.count else 0):
            self.revise(self.replay.draw(), True)
        return True

    def _take_out(self, vector: Vector, weight: float, size: float) -> None:
        """Remove what is left of an example's `errors` in the weights.

        The other examples of a feature have made up for part of them, the more so the more there
        are. Taking all of it out would leave their overcorrection behind.
        """
        table, norm, errors = self.table, self._norm(vector), self._errors_by_column()
        for i in range(vector.size):
            row, value = vector.ids[i] * table.stride, vector.values[i] * norm
            if table.cells[row]:
                others = max(table.cells[row] - size * value * value, _PRESENT)
                table.cells[row] = others
                step = _step(others, self.inverse_rate, self.l2)
                value *= weight / (1 - _CURVATURE * others * step)
                for c in range(self.columns.count):
                    table.cells[row + 1 + c] -= value * errors.of[c]
        for i in range(vector.size):
            row = vector.ids[i] * table.stride
            if table.cells[row] and self.is_gone(vector.ids[i], size):
                self.live -= 1
                for at in range(row, row + table.width):
                    table.cells[at] = 0

    def estimate_errors(self, label: int) -> None:
        """Set `errors` to what the last `forward`'s example, which was learned, may have had."""
        self.errors.softmax(self.margins, self.labels.count)
        self.errors.of[label] -= 1

    def is_gone(self, feature: int, removed: float) -> bool:
        """Whether no example is left of a feature, after one of this size was taken out."""
        return self.table.cells[feature * self.table.stride] < _ROUNDING * (1 + removed)  # type: ignore[no-any-return]

    def feature_count(self) -> int:
        return self.live

    def _recount(self) -> None:
        self.live = 0
        for feature in range(self.scanner.vocabulary.size):
            self.live += self.table.cells[feature * self.table.stride] != 0

    def move_label(self, source: int, target: int) -> None:
        if self.columns.places[source]:
            if not self.columns.places[target]:
                self.columns.add(target)
            places = self.columns.places[source], self.columns.places[target]
            add_column(self.table, *places, self.scanner.vocabulary.size)
        self.biases.of[target] += self.biases.of[source]
        self.bias_squares.of[target] += self.bias_squares.of[source]
        self.replay.move_label(source, target)

    def drop(self, label: int) -> None:
        self.columns.drop_label(label)
        for c in range(label, self.labels.count):
            self.biases.of[c], self.bias_squares.of[c] = (
                self.biases.of[c + 1],
                self.bias_squares.of[c + 1],
            )
        self.biases.of[self.labels.count] = self.bias_squares.of[self.labels.count] = 0
        self.replay.drop_label(label)
        self.widen()

    def rescore_replayed(self, label: int, weight: float) -> None:
        """Fill `margins` for `replayed`. Left out of the sums, it can teach the mixer."""
        self.forward(self.replayed)
        if not self.replay.uneven:
            return  # new examples do that better, where they come mixed
        self_influence = self.self_influence()
        for c in range(self.labels.count):
            self.mixer.inputs[c] = (
                self.margins.of[c] - _OWN_SHARE * self_influence * self.errors.of[c]
            )
        self.mixer.mix(self.scores, self.labels.count)
        self.calibrate(label, weight)

    def calibrate(self, label: int, weight: float) -> None:
        self.mixer.learn(self.scores, self.labels.count, label, weight / self.labels.scale)

    def loss_gradient(self, label: int) -> None:
        """Set `errors` to the loss's slope in each of the `margins`."""
        self.errors.softmax(self.margins, self.labels.count)
        self.errors.of[label] -= 1

    def add(self, vector: Vector, weight: float) -> float:
        """Add an example's `errors` to the sums; a negative `weight` takes them out.

        Returns their size, in proportion to which G has changed.
        """
        table, errors, count = self.table, self.errors, self.labels.count
        size = 0.0
        for c in range(count):
            square = weight * math.fabs(weight) * errors.of[c] * errors.of[c]
            size += square
            self.bias_squares.of[c] += square
            self.biases.of[c] += weight * errors.of[c]
        if size == 0:
            return 0.0
        norm, errors, count = self._norm(vector), self._errors_by_column(), self.columns.count
        for i in range(vector.size):
            row = vector.ids[i] * table.stride
            if not table.cells[row]:  # a stored example's feature that a correction has removed
                continue
            value = vector.values[i] * norm
            table.cells[row] = (table.cells[row] + size * value * value) or _PRESENT
            value *= weight
            for c in range(count):
                table.cells[row + 1 + c] += value * errors.of[c]
        return size

    def effects(self, feature: int, out: Scores) -> None:
        row = feature * self.table.stride
        step = _step(self.table.cells[row], self.inverse_rate, self.l2)
        for c in range(self.labels.count):
            place = self.columns.places[c]
            out.of[c] = step * self.table.cells[row + place] if place else 0.0

    def rank(self, feature: int) -> float:
        return self._size(feature) + 0.01 * self.frequency(feature)

    def _size(self, feature: int) -> float:
        row = feature * self.table.stride
        total = 0.0
        for c in range(self.columns.count):
            total += math.fabs(self.table.cells[row + 1 + c])
        return total

    def widen(self) -> None:
        # The more labels, the further apart their margins must get.
        self.inverse_rate = math.pow(2.0 / max(self.columns.count, 2), _RATE_GROWTH) / self.rate
        self.replay.store.notes.widen(self.labels.count, self.replay.store.count)

    def halve(self) -> None:
        """Halve every example's weight, and so quarter its squared gradients."""
        for feature in range(self.scanner.vocabulary.size):
            row = feature * self.table.stride
            fade = 0.5 if self._size(feature) > 1e-4 else 0.0
            if self.table.cells[row]:
                self.table.cells[row] = max(self.table.cells[row] * fade * fade, _PRESENT)
            for at in range(row + 1, row + self.table.width):
                self.table.cells[at] *= fade
            if feature & buffers.YIELD_MASK == buffers.YIELD_MASK:
                yield_gil()
        for at in range(self.labels.count):
            self.biases.of[at] /= 2
            self.bias_squares.of[at] /= 4
        for at in range(self.replay.store.count):
            self.replay.store.weights[at] /= 2
        for at in range(self.fingerprints.used):
            self.fingerprints.notes[at] /= 4
        self.replay.thin()

    def remap(self, targets: Buffer) -> None:
        self.replay.store.remap(targets)
        self._recount()

    def state(self, examples: bool) -> dict[str, Any]:
        return {
            "columns": self.columns.state(),
            "weights": columns.packed_rows(self.table, self.scanner.vocabulary.size),
            "biases": [self.biases.of[c] for c in range(self.labels.count)],
            "bias_squares": [self.bias_squares.of[c] for c in range(self.labels.count)],
            "mixer": self.mixer.state(),
            "replay": self.replay.state(examples),
        }

    def add_state(self, state: dict[str, Any], ids: Buffer, labels: list[int]) -> None:
        self.columns.restore(state.get("columns", range(len(labels))), labels)  # all, in version 1
        self.widen()
        columns.read_rows(self.table, ids, len(ids), state["weights"])
        for feature in ids:  # in version 1, G is 0 for a feature without errors
            if feature >= 0 and not self.table.cells[feature * self.table.stride]:
                self.table.cells[feature * self.table.stride] = _PRESENT
        self._recount()
        for c, bias, square in zip(labels, state["biases"], state["bias_squares"], strict=True):
            self.biases.of[c] = columns.weight(bias)
            self.bias_squares.of[c] = columns.weight(square)
        self.mixer.restore(state["mixer"])
        self.replay.restore(state["replay"], ids, labels)
