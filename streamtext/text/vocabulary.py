"""The exact map between features and ids: an open-addressing table that keeps the spelling.

Ids count up from 0 in order of first appearance, whatever the hash seed. An n-gram is a pair of
the shorter n-gram and its last token, so its parts always have smaller ids than it has.
"""

from streamtext.errors import BadRecord
from streamtext.text import characters
from streamtext.text import table as rows
from streamtext.text import tokens as keys
from streamtext.text.buffers import Buffer, breathe, resized, zeros
from streamtext.text.table import Table
from streamtext.text.tokens import Tokens
from streamtext.text.vector import Vector

_ID_MASK = (1 << 30) - 1
_CACHED = 100_000  # so small a vocabulary stays in the processor's cache
_MAX_FEATURES = 1 << 29
_MAX_SPELLING = (1 << 31) - 1
_NO_PAIR = (1 << 64) - 1  # stands for a pair with an unknown part
_OFFSET = (1 << 32) - 1
_OWN_BYTES = 8 + 16 + 5  # for each feature: its key, up to four slots, and five bytes to prune it


def _hash(key: int) -> int:
    key = ((key ^ keys.SEED) * keys.STIR) & keys.MASK
    return (((key ^ (key >> 32)) * keys.STIR) & keys.MASK) >> 32


def _pair(first: int, second: int) -> int:
    return keys.PAIR | (first << 30) | second


def _is_long(key: int) -> bool:
    return key >> 61 == keys.LONG >> 61


def _unplaced(key: int) -> int:
    """A kept key as its token has it, without the place of its spelling."""
    return key & ~_OFFSET if _is_long(key) else key


class Vocabulary:
    """A slot holds id + 1 under `mask` and more bits of the hash above, to spare a key's fetch."""

    def __init__(self, max_bytes: int) -> None:
        self.max_bytes = max_bytes  # only shapes growth; whoever owns the vocabulary prunes it
        self.size = self.capacity = self.spelled = 0
        self.keys = zeros("Q", 0)
        self.spelling = zeros("B", 0)  # of LONG tokens: seven bits a byte, and a closing zero
        self.tables: list[Table] = []
        self.scratch = Tokens()
        self.utf8 = bytearray(256)  # the name being written
        self.written = 0
        self.touched = 0.0
        self.measure()
        self._index(2048)

    def attach(self, table: Table) -> None:
        """Keep `table` at one row for each feature from now on."""
        table.reserve(self.capacity, 0)
        self.tables.append(table)
        self.measure()

    def measure(self) -> None:
        """Call when a table's stride has changed."""
        self.row_bytes = _OWN_BYTES
        for table in self.tables:
            self.row_bytes += 8 * table.stride

    def bytes_used(self) -> int:
        """An upper bound on the memory of the features and their rows."""
        return self.size * self.row_bytes + self.spelled

    def headroom(self) -> int:
        """How many features can be added before arrays are moved or the cap is reached."""
        return min(
            self.capacity - self.size,
            self.mask // 2 - self.size,
            (self.max_bytes - self.bytes_used()) // self.row_bytes,
        )

    def look_up(self, tokens: Tokens, vector: Vector, grow: bool) -> None:
        """Fill `vector` with each token's id, or -1. To `grow`, first call `reserve`."""
        vector.size = 0
        self._append(tokens, vector, grow)

    def look_up_pairs(
        self, vector: Vector, firsts: int, seconds: int, count: int, grow: bool
    ) -> None:
        """Append the pairs of two runs of `vector`, which start at `firsts` and `seconds`."""
        pairs = self.scratch
        pairs.clear(count)
        pairs.count = count
        for i in range(count):
            first, second = vector.ids[firsts + i], vector.ids[seconds + i]
            pairs.keys[i] = _pair(first, second) if first | second >= 0 else _NO_PAIR
        self._append(pairs, vector, grow)

    def _append(self, tokens: Tokens, vector: Vector, grow: bool) -> None:
        """Most tokens are in their first slots, and are settled by loops without branches.

        Their cache misses then overlap, where between the branches of `find` they come one by one.
        """
        base, count = vector.size, tokens.count
        self._guess(tokens, vector)
        others = 0
        for i in range(count):
            key = tokens.keys[i]
            vector.spare[others] = i
            others += (self.keys[vector.ids[base + i]] != key) | _is_long(key)
        unknown = 0
        for other in range(others):
            i = vector.spare[other]
            key = tokens.keys[i]
            vector.ids[base + i] = -1 if key == _NO_PAIR else self.find(key, tokens, i, grow)
            unknown += vector.ids[base + i] < 0
        for i in range(count):
            vector.values[base + i] = 1.0
        vector.size = base + count
        vector.missing += unknown

    def _guess(self, tokens: Tokens, vector: Vector) -> None:
        """Append the id in one of each token's first two slots whose tag agrees, else 0."""
        base, count, mask, size = vector.size, tokens.count, self.mask, self.size
        for i in range(count):
            vector.spare[i] = _hash(tokens.keys[i])
        for i in range(count):  # so short a loop keeps all its cache misses under way at once
            vector.spare[count + i] = self.slots[vector.spare[i] & mask]
        for i in range(count):
            hashed = vector.spare[i]
            tag = hashed & ~mask  # cancels in the entry that has it, which is then the smaller
            guess = min(vector.spare[count + i] ^ tag, self.slots[(hashed + 1) & mask] ^ tag) - 1
            vector.ids[base + i] = guess if 0 <= guess < size else 0
        if size > _CACHED:  # fetch the rows while the keys are on their way
            touched = 0.0
            for table in self.tables:
                for i in range(base, base + count):
                    touched += table.cells[vector.ids[i] * table.stride]
            self.touched = touched  # kept, or the compiler would drop the loads

    def find(self, key: int, tokens: Tokens, index: int, grow: bool) -> int:
        """The id of `key`, which token `index` spells if it is LONG; -1 if it has none."""
        hashed = _hash(key)
        slot = hashed & self.mask
        tag = hashed & ~self.mask
        entry = self.slots[slot]
        while entry:
            if entry & ~self.mask == tag:
                feature: int = (entry & self.mask) - 1
                if _unplaced(self.keys[feature]) == key and (
                    not _is_long(key) or self._spells(feature, tokens, index)
                ):
                    return feature
            slot = (slot + 1) & self.mask
            entry = self.slots[slot]
        if not grow:
            return -1
        feature = self.size
        self.keys[feature] = key
        if _is_long(key):
            self._spell(feature, tokens, index)
        self.size += 1
        self.slots[slot] = tag | (feature + 1)
        return feature

    def _spells(self, feature: int, tokens: Tokens, index: int) -> bool:
        at = self.keys[feature] & _OFFSET
        for i in range(tokens.starts[index], tokens.ends[index]):
            point = tokens.codes[i] & characters.CODE
            while point > 127:
                if self.spelling[at] != (point & 127) | 128:
                    return False
                point >>= 7
                at += 1
            if self.spelling[at] != point:
                return False
            at += 1
        return not self.spelling[at]

    def _spell(self, feature: int, tokens: Tokens, index: int) -> None:
        at = self.spelled
        self.keys[feature] |= at
        for i in range(tokens.starts[index], tokens.ends[index]):
            point = tokens.codes[i] & characters.CODE
            while point > 127:
                self.spelling[at] = (point & 127) | 128
                point >>= 7
                at += 1
            self.spelling[at] = point
            at += 1
        self.spelling[at] = 0
        self.spelled = at + 1

    def reserve(self, features: int, letters: int) -> None:
        """Make room for so many new features, spelled with so many characters in all."""
        letters = self.spelled + 3 * letters + features
        features += self.size
        if features > _MAX_FEATURES or letters > _MAX_SPELLING:
            raise BadRecord("the vocabulary can hold no more; lower max_bytes", "too_long")
        if features > self.capacity:
            # Unwritten pages are free, so grow in long strides, and the last time well under
            # the cap: the old and the new arrays exist together for a moment.
            capacity = 4 * features
            limit = self.max_bytes // self.row_bytes
            if 2 * capacity > limit:
                capacity = max(limit, features) + limit // 8
            for table in self.tables:
                table.reserve(capacity, self.size)
            self.keys = resized(self.keys, capacity, self.size)
            self.capacity = capacity
        if letters > len(self.spelling):
            self.spelling = resized(self.spelling, 4 * letters, self.spelled)
        if 2 * features > self.mask:
            slots = self.mask + 1
            while 2 * features >= slots:
                slots *= 4 if slots < 1 << 19 else 2
            self._index(slots)

    def _index(self, slots: int) -> None:
        self.slots = zeros("I", slots)
        self.mask = slots - 1
        for feature in range(self.size):
            hashed = _hash(_unplaced(self.keys[feature]))
            slot = hashed & self.mask
            while self.slots[slot]:
                slot = (slot + 1) & self.mask
            self.slots[slot] = (hashed & ~self.mask) | (feature + 1)
            if feature & rows.BREATH == rows.BREATH:
                breathe()

    def first(self, feature: int) -> int:
        """The first part of a pair; -1 for a single token."""
        if self.keys[feature] < keys.PAIR:
            return -1
        return (self.keys[feature] >> 30) & _ID_MASK  # type: ignore[no-any-return]

    def second(self, feature: int) -> int:
        return self.keys[feature] & _ID_MASK  # type: ignore[no-any-return]

    def name(self, feature: int) -> str:
        """A token as it is spelled; an n-gram's tokens with spaces between."""
        if not 0 <= feature < self.size:
            raise IndexError(f"no feature has id {feature}")
        self.written = 0
        self._write(feature)
        return self.utf8[: self.written].decode()

    def _write(self, feature: int) -> None:
        key = self.keys[feature]
        if key >= keys.PAIR:
            self._write(self.first(feature))
            self._put(32)
            self._write(self.second(feature))
        elif key < keys.SINGLE:
            while key:
                self._put(key & 127)
                key >>= 8
        elif key < keys.LONG:
            self._put(key & characters.CODE)
        else:
            at = self.keys[feature] & _OFFSET
            point = shift = 0
            while self.spelling[at]:
                point |= (self.spelling[at] & 127) << shift
                shift += 7
                if self.spelling[at] < 128:
                    self._put(point)
                    point = shift = 0
                at += 1

    def _put(self, point: int) -> int:
        if self.written + 4 > len(self.utf8):
            self.utf8 = self.utf8 + self.utf8
        if point < 128:
            self.utf8[self.written] = point
            self.written += 1
        else:
            for byte in chr(point).encode():
                self.utf8[self.written] = byte
                self.written += 1
        return 0

    def id_of(self, name: str, grow: bool = False) -> int:
        """The id of the feature that `name` spells, or -1."""
        tokens = self.scratch
        tokens.clear(len(name))
        tokens.add_text(name, True)
        if grow:
            self.reserve(2 * tokens.count, len(name))
        feature = -1
        for i in range(tokens.count):
            word = self.find(tokens.keys[i], tokens, i, grow) if tokens.keys[i] else -1
            if word >= 0 and feature >= 0:
                word = self.find(_pair(feature, word), tokens, 0, grow)
            if word < 0:
                return -1
            feature = word
        return feature

    def keep(self, wanted: Buffer) -> Buffer:
        """Drop the features not `wanted`, and their pairs. Returns each one's new id, or -1."""
        targets = zeros("i", self.size)
        kept = spelled = 0
        for feature in range(self.size):
            if feature & rows.BREATH == rows.BREATH:
                breathe()
            targets[feature] = -1
            if not wanted[feature]:
                continue
            key = self.keys[feature]
            if key >= keys.PAIR:
                first, second = targets[self.first(feature)], targets[self.second(feature)]
                if first < 0 or second < 0:
                    continue
                key = _pair(first, second)
            elif key >= keys.LONG:
                at = self.keys[feature] & _OFFSET
                key = _unplaced(key) | spelled
                while self.spelling[at]:
                    self.spelling[spelled] = self.spelling[at]
                    spelled += 1
                    at += 1
                self.spelling[spelled] = 0
                spelled += 1
            self.keys[kept] = key
            targets[feature] = kept
            kept += 1
        for table in self.tables:
            table.remap(targets, self.size)
        self.size = kept
        if not kept:
            self.keys[0] = 0  # what a failed guess is compared with
        self.spelled = spelled
        self._index(self.mask + 1)
        return targets
