"""The features of one text, as ids and values."""

from streamtext.text.buffers import zeros

_GOLDEN = 0x9E3779B9


class Vector:
    """Reused from text to text. An id may occur several times, and then its values add."""

    def __init__(self) -> None:
        self.size = self.capacity = 0
        self.length = 0  # tokens in the text, known or not
        self.first_new = 0  # ids from here up entered the vocabulary with this text
        self.unknown = 0  # features left out because the vocabulary lacks them
        self.missing = 0  # ids that look-ups have left at -1
        self.unit = True  # every value is 1
        self.reserve(64)

    def reserve(self, size: int) -> None:
        """Make room for `size` features. The contents may be lost."""
        if size > self.capacity or self.capacity > 65536 + 16 * size:
            capacity = 2 * size + 64
            self.ids = zeros("i", capacity)
            self.values = zeros("d", capacity)
            self.slots = zeros("i", 16 * capacity)
            self.spare = zeros("I", 2 * capacity)  # for the vocabulary to work in
            self.capacity = capacity

    def drop_unknown(self) -> None:
        """Remove the ids that are -1."""
        kept = 0
        for i in range(self.size):
            feature = self.ids[i]
            self.ids[kept] = feature
            self.values[kept] = self.values[i]
            kept += feature >= 0
        self.unknown += self.size - kept
        self.size = kept
        self.missing = 0

    def make_distinct(self, add: bool) -> None:
        """Keep the first occurrence of each id; with `add`, the others' values go to it."""
        mask = 63
        while mask < 8 * self.size:
            mask = 2 * mask + 1
        for slot in range(mask + 1):
            self.slots[slot] = -1
        kept = 0
        for i in range(self.size):
            feature = self.ids[i]
            slot = (feature * _GOLDEN >> 24) & mask
            other = self.slots[slot]
            while other >= 0 and self.ids[other] != feature:
                slot = (slot + 1) & mask
                other = self.slots[slot]
            if other < 0:
                self.slots[slot] = kept
                self.ids[kept] = feature
                self.values[kept] = self.values[i]
                kept += 1
            elif add:
                self.values[other] += self.values[i]
                self.unit = False
        self.size = kept

    def items(self) -> list[tuple[int, float]]:
        return [(self.ids[i], self.values[i]) for i in range(self.size)]
