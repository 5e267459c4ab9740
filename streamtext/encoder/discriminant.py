"""A linear discriminant that learns from a stream. What it learns is a sum over the examples."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from streamtext.encoder import arrays
from streamtext.encoder.arrays import Array

# The first three are in examples: what a guess counts for, until real ones outweigh it.
_ROUND_PER_DIMENSION = 5.0  # that the vectors spread alike in all directions
_AT_CENTRE = 1.0  # that a label's mean is the mean of all
_AT_DESCRIPTION = 3.0  # that a label's mean is where its description is
_HALF_TRUSTED = 300.0  # examples at which the scores count half
_DESCRIBED_TRUST = 30.0  # and what descriptions add to them
_REFIT_GROWTH = 0.1
_NOTHING = 1e-7  # under the least weight: what rounding leaves of examples that were taken back


class Scores(NamedTuple):
    """Each label's log likelihood ratio, and the squared Mahalanobis distance to the nearest."""

    ratios: Array
    distance: float


class _Rule(NamedTuple):
    """A vector's scores are `slopes` times its offset from `centre`, plus `intercepts`."""

    centre: Array
    slopes: Array
    intercepts: Array
    trust: float


class Discriminant:
    """Each label has a mean, and all share one covariance. Labels are rows, by number.

    The means are always current. The covariance is inverted again once the examples have changed
    by a tenth, and that inverse is saved, so that a restored model goes on in the same way.
    """

    def __init__(self, dimensions: int, descriptions: Array) -> None:
        """The first labels have the `descriptions`, and are never removed."""
        self.dimensions = dimensions
        self.masses = np.zeros(len(descriptions))
        self._sums = np.zeros((len(descriptions), dimensions))
        self._products = np.zeros((dimensions, dimensions))
        self._solved: Array = self._sums.copy()  # each sum times the covariance's inverse
        self._dropped = 0.0  # the mass of dropped labels, whose spread stays in `_products`
        self._changed = 0.0  # mass since the last fit
        self._described = descriptions.mean(axis=0) if len(descriptions) else np.zeros(dimensions)
        self._hints = descriptions - self._described
        self._fit()

    @staticmethod
    def bytes_for(dimensions: int, labels: int) -> int:
        return 8 * dimensions * (2 * dimensions + 3 * labels)

    def add_label(self) -> None:
        self.masses = np.append(self.masses, 0.0)
        self._sums, self._solved = (np.pad(a, ((0, 1), (0, 0))) for a in (self._sums, self._solved))
        self._outdate()

    def drop_label(self, label: int) -> None:
        if (mass := self.masses[label]) > 0:
            self._products -= np.outer(self._sums[label], self._sums[label]) / mass
            self._dropped += mass
        self.masses[label], self._sums[label] = 0.0, 0.0
        if label >= len(self._hints):
            self.masses, self._sums = np.delete(self.masses, label), np.delete(self._sums, label, 0)
        if not self.masses.any():
            self._products[:], self._dropped = 0.0, 0.0
        self._fit()

    def move(self, label: int, into: int) -> None:
        """Give all of a label's examples to another."""
        self.masses[into] += self.masses[label]
        self._sums[into] += self._sums[label]
        self.masses[label], self._sums[label] = 0.0, 0.0
        self._fit()

    def add(self, vector: Array, label: int, weight: float) -> None:
        """A negative weight takes the example back."""
        vector = vector.astype(np.float64)
        self.masses[label] += weight
        self._sums[label] += weight * vector
        self._products += np.outer(vector, vector) * weight
        if self.masses[label] < _NOTHING:
            self.masses[label], self._sums[label] = 0.0, 0.0
        self._changed += abs(weight)
        if self._changed >= _REFIT_GROWTH * self.masses.sum():
            self._fit()
        else:
            self._solved[label] = self._precision @ self._sums[label]
            self._outdate()

    def scores(self, vector: Array) -> Scores:
        centre, slopes, intercepts, trust = self._rule
        offset = vector - centre
        ratios = slopes @ offset + intercepts
        return Scores(trust * ratios, offset @ self._precision @ offset - 2 * ratios.max())

    @cached_property
    def _rule(self) -> _Rule:
        masses, hinted = self.masses[:, None], len(self._hints)
        total = (self.masses.sum() + bool(hinted)) or 1.0  # the descriptions count as one example
        centre = (self._sums.sum(axis=0) + self._described) / total
        offsets = self._sums - masses * centre
        slopes = self._solved - masses * (self._precision @ centre)
        offsets[:hinted] += _AT_DESCRIPTION * self._hints
        slopes[:hinted] += _AT_DESCRIPTION * self._solved_hints
        shares = masses + _AT_CENTRE
        shares[:hinted] += _AT_DESCRIPTION
        slopes /= shares
        separations = np.einsum("cd,cd->c", slopes, offsets) / shares[:, 0] / 2
        mass = self.masses.sum() + (_DESCRIBED_TRUST if hinted else 1.0)
        trust = mass / (mass + _HALF_TRUSTED)
        # The further apart the labels lie, the more a normal distribution overstates its case.
        trust /= np.sqrt(1 + trust * max(separations @ shares[:, 0] / (shares.sum() or 1.0), 0.0))
        return _Rule(centre, slopes, -separations, trust)

    def _outdate(self) -> None:
        self.__dict__.pop("_rule", None)

    def _fit(self) -> None:
        size, mass, seen = self.dimensions, self.masses.sum(), self.masses > 0
        sums = self._sums[seen]
        within = self._products - sums.T @ (sums / self.masses[seen, None])
        spread = np.trace(self._products) - np.square(sums.sum(axis=0)).sum() / (mass or 1.0)
        mass += self._dropped
        spread += np.square(self._hints).sum()
        variance = max(spread / (mass + len(self._hints) or 1.0), 1e-6) / size
        guessed = _ROUND_PER_DIMENSION * size
        covariance = (within + guessed * variance * np.eye(size)) / (mass + guessed)
        inverse = np.linalg.inv(covariance)
        self._changed = 0.0
        self._use((inverse + inverse.T) / 2)

    def _use(self, precision: Array) -> None:
        self._precision = precision
        # Row by row, as `add` does, so that the rounding is the same.
        self._solved = np.array([precision @ row for row in self._sums]).reshape(self._sums.shape)
        self._solved_hints = self._hints @ precision
        self._outdate()

    def state(self) -> dict[str, Any]:
        return {
            "masses": self.masses.tolist(),
            "sums": arrays.packed(self._sums),
            "products": arrays.packed_symmetric(self._products),
            "precision": arrays.packed_symmetric(self._precision),
            "dropped": float(self._dropped),
            "changed": float(self._changed),
        }

    def add_state(self, state: dict[str, Any], rows: Array, labels: list[int]) -> None:
        """Add those `rows` of a state, which are these `labels` here."""
        size, was_empty = self.dimensions, not self.masses.any()
        self.masses[labels] += arrays.amounts(state["masses"], len(state["masses"]))[rows]
        self._sums[labels] += arrays.unpacked(state["sums"]).reshape(-1, size)[rows]
        self._products += arrays.unpacked_symmetric(state["products"], size)
        dropped, self._changed = arrays.amounts([state["dropped"], state["changed"]], 2)
        self._dropped += dropped
        if was_empty and self.masses.any():
            self._use(arrays.unpacked_symmetric(state["precision"], size))
        else:
            self._fit()
