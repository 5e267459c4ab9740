"""A record of which examples a model has learned, so that it can refuse to unlearn others."""

from typing import Any

from streamtext.base.buffers import resized, zeros
from streamtext.base.lazy_list import Packed, unpack
from streamtext.models.core.labels import Labels
from streamtext.text.vocabulary import columns

_HASH_BITS = 47  # of an entry; the rest is its label's number
_HASH_MASK = (1 << 47) - 1
_BYTES_EACH = 14  # an entry, and its share of the index
ANY_LABEL = (1 << 17) - 1
"""Stands for the label in the entry for a whole multi-label example."""


class Fingerprints:
    """A multiset of (label, hash) entries. Once it is full, further examples go unrecorded.

    Learning only appends. The index that finds an entry is built when one is first looked for.
    If `noted`, each entry has a number in `notes`, which is the learner's to use.
    """

    def __init__(self, labels: Labels, max_bytes: int, noted: bool) -> None:
        self.labels = labels
        self.limit = max_bytes // (_BYTES_EACH + 8 * noted)
        self.noted = noted
        self.notes = zeros("d", 0)
        self.hashed = 0  # of the example that is being learned or unlearned,
        self.place = -1  # and its entry's place, if it has one
        self.entries = zeros("Q", 0)  # 0 where one was removed
        self.used = self.size = 0  # places of `entries` in use, and how many of them are not 0
        self.recorded = zeros("d", labels.limit + 1)  # by label; the last is for ANY_LABEL
        self._drop_index()

    def _drop_index(self) -> None:
        self.buckets = zeros("i", 0)  # the place + 1 of the latest entry in each chain
        self.earlier = zeros("i", 0)  # by place: the same for the entry before it
        self.indexed = 0

    def unrecorded(self, label: int) -> float:
        """How many of a label's examples have no entry."""
        examples = self.labels.total_examples if label == ANY_LABEL else self.labels.examples[label]
        return examples - self.recorded[min(label, self.labels.limit)]  # type: ignore[no-any-return]

    def add(self, label: int, hashed: int) -> None:
        self.hashed, self.place = hashed, -1
        if self.size >= self.limit:
            return
        if self.used == len(self.entries):
            self._compact(-1)
            room = min(4 * self.used, self.limit + self.limit // 16) + 64
            self.entries = resized(self.entries, room, self.used)
            self.notes = resized(self.notes, room * self.noted, self.used * self.noted)
        self.place = self.used
        if self.noted:
            self.notes[self.used] = 0.0
        self.entries[self.used] = _entry(label, hashed)
        self.used += 1
        self.size += 1
        self.recorded[min(label, self.labels.limit)] += 1

    def find(self, label: int, hashed: int) -> int:
        """The place of such an entry, or -1."""
        self._update_index()
        entry = _entry(label, hashed)
        bucket = (entry >> 1) % len(self.buckets)
        # Removed entries leave the chain's start, or taking back many copies would be quadratic.
        while self.buckets[bucket] and not self.entries[self.buckets[bucket] - 1]:
            self.buckets[bucket] = self.earlier[self.buckets[bucket] - 1]
        place: int = self.buckets[bucket] - 1
        while place >= 0 and self.entries[place] != entry:
            place = self.earlier[place] - 1
        return place

    def count(self, label: int, hashed: int) -> int:
        place, count = self.find(label, hashed), 0
        while place >= 0:
            count += self.entries[place] == _entry(label, hashed)
            place = self.earlier[place] - 1
        return count

    def remove(self, place: int) -> None:
        label = self.entries[place] >> _HASH_BITS
        self.recorded[min(label, self.labels.limit)] -= 1
        self.entries[place] = 0
        self.size -= 1

    def _update_index(self) -> None:
        if not self.indexed:
            self.buckets = zeros("i", len(self.entries) // 4)
            self.earlier = zeros("i", len(self.entries))
        for place in range(self.indexed, self.used):
            bucket = (self.entries[place] >> 1) % len(self.buckets)
            self.earlier[place] = self.buckets[bucket]
            self.buckets[bucket] = place + 1
        self.indexed = self.used

    def move_label(self, source: int, target: int) -> None:
        for place in range(self.used):
            label = self.entries[place] >> _HASH_BITS
            if self.entries[place] and label == source:
                self.entries[place] = _entry(target, self.entries[place])
        self.recorded[target] += self.recorded[source]
        self.recorded[source] = 0
        self._drop_index()

    def drop_label(self, label: int) -> None:
        """Follow `labels`, which has just dropped this one."""
        self._compact(label)
        for c in range(label, self.labels.count):
            self.recorded[c] = self.recorded[c + 1]
        self.recorded[self.labels.count] = 0

    def _compact(self, dropped: int) -> None:
        """Close the gaps. Unless it is -1, the label `dropped` goes and those after it move up."""
        kept = 0
        for place in range(self.used):
            entry = self.entries[place]
            label = entry >> _HASH_BITS
            if entry and label != dropped:
                self.entries[kept] = _entry(label - (0 <= dropped < label < ANY_LABEL), entry)
                if self.noted:
                    self.notes[kept] = self.notes[place]
                kept += 1
        self.used = self.size = kept
        self._drop_index()

    def state(self, examples: bool) -> dict[str, Any]:
        if self.size < self.used:
            self._compact(-1)
        count = self.used if examples else 0
        return {
            "entries": Packed(self.entries, count),
            "notes": Packed(self.notes, count * self.noted),
        }

    def add_state(self, saved: Any, labels: list[int]) -> None:
        """Add the entries of a `state`, whose labels have the numbers `labels` here."""
        entries, notes = unpack("Q", saved["entries"]), unpack("d", saved["notes"])
        if len(notes) != len(entries) * self.noted:
            raise ValueError("the fingerprints do not match their notes")
        for index in range(len(entries)):
            entry = entries[index]
            label = entry >> _HASH_BITS
            if len(labels) <= label < ANY_LABEL:
                raise ValueError("a fingerprint's label is out of range")
            self.add(label if label == ANY_LABEL else labels[label], entry)
            if self.noted and self.place >= 0:
                self.notes[self.place] = columns.weight(notes[index])


def _entry(label: int, hashed: int) -> int:
    return label << _HASH_BITS | hashed & _HASH_MASK | 1
