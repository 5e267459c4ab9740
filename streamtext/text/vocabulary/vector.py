"""The features of one text, as ids and values."""

from streamtext.base.buffers import zeros

_GOLDEN = 0x9E3779B9
_STAMP = 1 << 32
_LEAST_SLOTS = 2048
_CACHED_SLOTS = 1 << 14  # up to so many, `seen` is kept nearly empty, so that ids seldom meet


def _slots_for(size: int) -> int:
    slots = _LEAST_SLOTS
    while slots < max(2 * size, min(32 * size, _CACHED_SLOTS)):
        slots *= 2
    return slots


class Vector:
    """Reused from text to text. An id may occur several times, and then its values add."""

    def __init__(self) -> None:
        self.size = self.capacity = 0
        self.length = 0  # tokens in the text, known or not
        self.first_new = 0  # ids from here up entered the vocabulary with this text
        self.unknown = 0  # features left out because the vocabulary lacks them
        self.singles = 0  # how many features come before the n-grams; -1 if it is not known
        self.unit = True  # every value is 1, also beyond `size`; clear it before writing another
        self.reserved = 0
        self.reserve(64)

    def reserve(self, size: int) -> None:
        """Make room for `size` features, each with the value 1. The contents are lost."""
        if size >= self.capacity or self.capacity > 65536 + 16 * size:
            self._allocate(2 * size + 64)
        self.unweigh()
        self.reserved = size

    def _allocate(self, capacity: int) -> None:
        self.ids = zeros("i", capacity)
        self.values = zeros("d", capacity)
        self.hashes = zeros("Q", capacity)  # these two are room to work in
        self.spare = zeros("I", _slots_for(capacity))
        self._clear_seen()
        self.capacity = self.reserved = capacity
        self.unit = False

    def _clear_seen(self) -> None:
        self.seen = zeros("Q", len(self.spare))
        self.stamp = 0  # above an id in `seen`: which call of `make_distinct` put it there

    def unweigh(self) -> None:
        """Set every value to 1."""
        if not self.unit:
            for i in range(self.reserved):
                self.values[i] = 1.0
            self.unit = True

    def drop_unknown(self) -> None:
        """Remove the ids that are -1."""
        kept, valued = 0, not self.unit
        for i in range(self.size):
            feature = self.ids[i]
            self.ids[kept] = feature
            self.spare[i] = kept
            if valued:
                self.values[kept] = self.values[i]
            kept += feature >= 0
        self._shorten(kept)

    def _shorten(self, kept: int) -> None:
        """`spare` says, for each old place, how many features were kept before it."""
        self.spare[self.size] = kept
        if self.singles >= 0:
            self.singles = self.spare[min(self.singles, self.size)]
        self.size = kept

    def make_distinct(self, add: bool) -> None:
        """Keep the first occurrence of each id but -1; with `add`, the others' values go to it."""
        if add or not self.unit:
            self.drop_unknown()
        if self.stamp >> 63:
            self._clear_seen()
        self.stamp = stamp = self.stamp + _STAMP
        size, kept, golden, mask = self.size, 0, _GOLDEN, _slots_for(self.size) - 1
        ids = 0xFFFFFFFF  # spelled out, so that the compiler makes one test of the two below
        self.seen[0] = stamp  # ids are entered plus 1, so -1 has been seen
        for i in range(size):
            entry = self.ids[i] + 1
            slot = (entry * golden >> 18) & mask
            gap = self.seen[slot] ^ (stamp | entry)
            while 0 < gap <= ids:  # another id of this text has the slot
                slot = (slot + 1) & mask
                gap = self.seen[slot] ^ (stamp | entry)
            self.seen[slot] = stamp | entry
            self.hashes[i], self.spare[i], self.ids[kept] = slot, kept, entry - 1
            kept += gap != 0
        self._shorten(kept)
        if kept < size and (add or not self.unit):
            self._gather_values(size, add)

    def _gather_values(self, size: int, add: bool) -> None:
        """Move the `size` values as `make_distinct` has moved their ids."""
        kept = 0
        for i in range(size):
            slot = self.hashes[i]
            if kept < self.size and self.seen[slot] == self.stamp | (self.ids[kept] + 1):
                self.values[kept] = self.values[i]
                self.spare[slot] = kept
                kept += 1
            elif add:
                self.values[self.spare[slot]] += self.values[i]
        self.unit = False

    def items(self) -> list[tuple[int, float]]:
        return [(self.ids[i], self.values[i]) for i in range(self.size)]
