"""The features of one text, as ids and values."""

from streamtext.base.buffers import zeros

_GOLDEN = 0x9E3779B9
_STAMP = 1 << 32
_LEAST_SLOTS = 2048  # so many that a short text's ids seldom meet


class Vector:
    """Reused from text to text. An id may occur several times, and then its values add."""

    def __init__(self) -> None:
        self.size = self.capacity = 0
        self.length = 0  # tokens in the text, known or not
        self.first_new = 0  # ids from here up entered the vocabulary with this text
        self.unknown = 0  # features left out because the vocabulary lacks them
        self.guessed_among = 0  # how many features the vocabulary had when it guessed `ids`
        self.unit = True  # every value is 1, also beyond `size`; clear it before writing another
        self.stamp = 0  # above an id in `seen`: which call of `make_distinct` put it there
        self.reserved = 0
        self.reserve(64)

    def reserve(self, size: int) -> None:
        """Make room for `size` features, each with the value 1. The contents are lost."""
        if size > self.capacity or self.capacity > 65536 + 16 * size:
            capacity = 2 * size + 64
            self.ids = zeros("i", capacity)
            self.values = zeros("d", capacity)
            self.seen = zeros("Q", 8 * capacity + _LEAST_SLOTS)
            self.hashes = zeros("I", capacity)  # these two are room to work in
            self.spare = zeros("I", len(self.seen))
            self.capacity = self.reserved = capacity
            self.unit = False
        self.unweigh()
        self.reserved = size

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
            if valued:
                self.values[kept] = self.values[i]
            kept += feature >= 0
        self.unknown += self.size - kept
        self.size = kept

    def make_distinct(self, add: bool) -> int:
        """Keep the first occurrence of each id; with `add`, the others' values go to it."""
        mask = _LEAST_SLOTS - 1
        while mask < 4 * self.size:
            mask = 2 * mask + 1
        if self.stamp >> 63:
            self.seen, self.stamp = zeros("Q", len(self.seen)), 0
        self.stamp = stamp = self.stamp + _STAMP
        size, kept, golden = self.size, 0, _GOLDEN
        ids = 0xFFFFFFFF  # spelled out, so that the compiler makes one test of the two below
        for i in range(size):
            feature = self.ids[i]
            slot = (feature * golden >> 24) & mask
            gap = self.seen[slot] ^ (stamp | feature)
            while 0 < gap <= ids:  # another id of this text has the slot
                slot = (slot + 1) & mask
                gap = self.seen[slot] ^ (stamp | feature)
            self.seen[slot] = stamp | feature
            self.hashes[i] = slot
            self.ids[kept] = feature
            kept += gap != 0
        self.size = kept
        if kept < size and (add or not self.unit):
            self._gather_values(size, add)
        return kept

    def _gather_values(self, size: int, add: bool) -> None:
        """Move the `size` values as `make_distinct` has moved their ids."""
        kept = 0
        for i in range(size):
            slot = self.hashes[i]
            if kept < self.size and self.seen[slot] == self.stamp | self.ids[kept]:
                self.values[kept] = self.values[i]
                self.spare[slot] = kept
                kept += 1
            elif add:
                self.values[self.spare[slot]] += self.values[i]
        self.unit = False

    def items(self) -> list[tuple[int, float]]:
        return [(self.ids[i], self.values[i]) for i in range(self.size)]
