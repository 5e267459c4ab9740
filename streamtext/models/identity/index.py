"""Finds an id's row. A dict takes three times as long, and more memory than the id itself."""

from streamtext.base.buffers import zeros

_ROW = (1 << 32) - 1
_HASH = (1 << 30) - 1


class Index:
    """An open-addressing table over a list of ids, which loses items only at its ends.

    A slot is 0, or some bits of an id's hash above its row's number plus one. Numbers go on
    counting when the oldest rows leave, whose slots then match nothing until the next rebuild.
    """

    def __init__(self, keys: list[str]) -> None:
        self.keys = keys
        self.slots = zeros("q", 16)
        self.mask = 15
        self.filled = 0
        self.first = 0  # the number of `keys[0]`

    def _place(self, key: str, tag: int) -> int:
        """The slot that has the id, or else the free one for it."""
        place = tag & self.mask
        while self.slots[place]:
            slot = self.slots[place]
            at = (slot & _ROW) - 1 - self.first
            if slot >> 32 == tag and 0 <= at < len(self.keys) and self.keys[at] == key:
                break
            place = (place + 1) & self.mask
        return place

    def find(self, key: str) -> int:
        """Its place in the list, or -1."""
        slot: int = self.slots[self._place(key, _tag(key))]
        return (slot & _ROW) - 1 - self.first if slot else -1

    def add(self, key: str) -> bool:
        """Append it to the list, unless it is there."""
        if 2 * self.filled > self.mask:
            self._rebuild()
        tag = _tag(key)
        place = self._place(key, tag)
        if self.slots[place]:
            return False
        self.keys.append(key)
        self.slots[place] = tag << 32 | (self.first + len(self.keys))
        self.filled += 1
        return True

    def move(self, key: str, at: int) -> None:
        """Call it before the id moves to `at` in the list, or with -1 before it leaves the end."""
        tag = _tag(key)
        self.slots[self._place(key, tag)] = tag << 32 | (0 if at < 0 else self.first + at + 1)

    def _rebuild(self) -> None:
        old, size = self.slots, 16
        while size < 3 * len(self.keys):
            size *= 2
        self.slots, self.mask = zeros("q", size, True), size - 1
        for i in range(len(old)):
            if (old[i] & _ROW) > self.first:
                place = (old[i] >> 32) & self.mask
                while self.slots[place]:
                    place = (place + 1) & self.mask
                self.slots[place] = old[i] - self.first
        self.filled, self.first = len(self.keys), 0


def _tag(key: str) -> int:
    """Never 0. Python seeds its hashes, so strangers cannot aim collisions."""
    hashed = hash(key)
    return hashed & _HASH | (_HASH + 1)
