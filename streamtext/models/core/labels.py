"""A model's labels, numbered in order of first appearance, and how much of each it has learned."""

import hashlib
import math
from typing import Any

from streamtext.base.buffers import zeros
from streamtext.errors import BadRecord
from streamtext.models.core import label_rule

_MAX_SPELLINGS = 10_000


class Labels:
    """Numbers labels, and keeps each one's examples and weight."""

    def __init__(self, limit: int, exact: bool) -> None:
        self.limit = limit
        self.exact = exact
        self.names: list[label_rule.Label] = []
        self.keys: list[str] = []
        self.by_key: dict[str, int] = {}
        self.count = self.version = 0
        self.examples = zeros("d", limit)
        self.mass = zeros("d", limit)  # the examples' weights, times `scale` when each came
        self.hashes = zeros("Q", limit)
        self.log_mass = zeros("d", limit)
        self.logged_mass = zeros("d", limit)
        self.total_examples = self.total_mass = 0.0
        # A model forgets by counting new examples for more: stored numbers over `scale` are true.
        self.scale = 1.0
        self._index()

    def find(self, label: Any) -> int:
        """The label's number, or -1 if it is new."""
        # Apart by type, since Python holds 1, 1.0 and True to be one key.
        known: dict[Any, int] | None = None
        if type(label) is str:
            known = self.by_string
        elif type(label) is int:
            known = self.by_integer
        elif type(label) is bool:
            known, label = self.by_string, "true" if label else "false"
        if known is not None and (index := known.get(label)) is not None:
            return index
        index = self.by_key.get(label_rule.key_of(label, self.exact), -1)
        if known is not None and index >= 0 and len(known) < _MAX_SPELLINGS:
            known[label] = index
        return index

    def check_room(self, more: int) -> None:
        if self.count + more > self.limit:
            raise BadRecord(
                f"the model already has {self.count:,} labels and takes {self.limit:,}; "
                "check that the label field is the right one, or raise max_labels",
                "too_many_labels",
            )

    def add(self, label: Any) -> int:
        """Number a new label."""
        self._name(self.count, label)
        return self.count - 1

    def rename(self, index: int, label: Any) -> None:
        """Give a label a name that no other has."""
        del self.by_key[self.keys[index]]
        self._name(index, label)

    def _name(self, index: int, label: Any) -> None:
        key = label_rule.key_of(label, self.exact)
        name = label_rule.checked(label)
        self.by_key[key] = index
        self.hashes[index] = int.from_bytes(hashlib.sha256(key.encode()).digest()[:8])
        self.keys[index : index + 1] = [key]
        self.names[index : index + 1] = [
            name.strip() if isinstance(name, str) and not self.exact else name
        ]
        self.count = len(self.names)
        self._index()

    def copy(self, limit: int) -> "Labels":
        """The same numbering and numbers of examples, with room for `limit` labels."""
        other = Labels(limit, self.exact)
        for c in range(self.count):
            other.tally(other.add(self.names[c]), self.examples[c], 0.0)
        return other

    def drop(self, index: int) -> None:
        """Remove a label; those after it move up."""
        self.tally(index, -self.examples[index], -self.mass[index])
        del self.names[index], self.keys[index]
        self.count -= 1
        for at in range(index, self.count):
            self.examples[at] = self.examples[at + 1]
            self.mass[at] = self.mass[at + 1]
            self.hashes[at] = self.hashes[at + 1]
        self.examples[self.count] = self.mass[self.count] = 0
        self.by_key = dict(zip(self.keys, range(self.count), strict=True))
        self._index()

    def _index(self) -> None:
        self.version += 1
        self.by_string: dict[str, int] = {}
        self.by_integer: dict[int, int] = {}
        self.shown = self.names  # as the keys of a dict, where True beside 1 has to be "true"
        if ("true" in self.by_key or "false" in self.by_key) and len(set(self.names)) < self.count:
            self.shown = [
                label_rule.text_of(name) if isinstance(name, bool) else name for name in self.names
            ]

    def tally(self, index: int, examples: float, mass: float) -> None:
        self.examples[index] += examples
        self.total_examples += examples
        self.mass[index] += mass
        self.total_mass += mass

    def take_logs(self, extra: float) -> None:
        """Fill `log_mass`, for each label's mass plus `extra` examples. Few change at once."""
        extra *= self.scale
        for c in range(self.count):
            mass = max(self.mass[c] + extra, 1e-300)
            if mass != self.logged_mass[c]:
                self.logged_mass[c] = mass
                self.log_mass[c] = math.log(mass)
