"""The exact map between features and ids: an open-addressing table that keeps the spelling.

Ids count up from 0 in order of first appearance, whatever the hash seed. An n-gram is a pair of
the shorter n-gram and its last token, so its parts always have smaller ids than it has.
"""

from streamtext.base import buffers, machine
from streamtext.base.buffers import Buffer, resized, yield_gil, zeros
from streamtext.errors import BadRecord
from streamtext.text.tokenize import keys
from streamtext.text.tokenize.tokens import Tokens
from streamtext.text.vocabulary.spelling import Spelling
from streamtext.text.vocabulary.table import Table
from streamtext.text.vocabulary.vector import Vector

_ID_MASK = (1 << 30) - 1
_MAX_FEATURES = 1 << 29
_MAX_SPELLING = (1 << 31) - 1
_TAGGED = 1 << 31  # in every hash, so that a slot in use is never 0
_HASH_MASK = (1 << 32) - 1
_PREFETCHED_COLUMNS = 32
_AHEAD = 1024  # rows made ready at a time
_OWN_BYTES = 8 + 16 + 5  # for each feature: its key, up to four slots, and five bytes to prune it


def _hash(key: int) -> int:
    """Of a single token."""
    mask, odd = 0xFFFFFFFFFFFFFFFF, 0x9E3779B97F4A7C15  # spelled out, to be constants when compiled
    key = ((key ^ keys.SEED) * odd) & mask
    return ((((key ^ (key >> 32)) * odd) & mask) >> 32) | _TAGGED


def _joined(first: int, second: int) -> int:
    """A pair's hash comes from its parts' hashes, so it need not wait for their ids."""
    return ((5 * first + second) & _HASH_MASK) | _TAGGED


def _pair(first: int, second: int) -> int:
    return keys.PAIR | (first << 30) | second


def _is_long(key: int) -> bool:
    return key >> 61 == keys.LONG >> 61


def _unplaced(key: int) -> int:
    """A kept key as its token has it, without the place of its spelling."""
    return key & ~keys.PLACE if _is_long(key) else key


class Vocabulary:
    """A slot holds an id under `mask` and more bits of the hash above, to spare a key's fetch."""

    def __init__(self, max_bytes: int) -> None:
        self.max_bytes = max_bytes  # only shapes growth; whoever owns the vocabulary prunes it
        self.size = self.capacity = self.ready = 0
        self.keys = zeros("Q", 0)
        self.spelling = Spelling()
        self.tables: list[Table] = []
        self.scratch = Tokens()
        self.extra_bytes = 0  # that the tables' owners keep for features outside the tables
        self.renumberings = 0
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
        return self.size * self.row_bytes + self.spelling.used + self.extra_bytes

    def headroom(self) -> int:
        """How many features can be added before arrays are moved or the cap is reached."""
        return min(
            self.capacity - self.size,
            self.mask // 2 - self.size,
            (self.max_bytes - self.bytes_used()) // self.row_bytes,
        )

    def hash_all(self, tokens: Tokens, sequence: int, ngrams: int, vector: Vector) -> None:
        """Step 1 of a look-up: hash the tokens and the first `sequence`'s n-grams."""
        size, mask = tokens.count, self.mask
        for i in range(size):
            vector.hashes[i] = hashed = _hash(tokens.keys[i])
            machine.prefetch(self.slots, hashed & mask)
        firsts = 0
        for order in range(1, min(ngrams, sequence)):
            for i in range(sequence - order):
                hashed = _joined(vector.hashes[firsts + i], vector.hashes[order + i])
                vector.hashes[size + i] = hashed
                machine.prefetch(self.slots, hashed & mask)
            firsts = size
            size += sequence - order
        vector.size = size

    def guess(self, vector: Vector, start: int, stop: int) -> None:
        """Step 2: for each hash, the id in one of its first two slots whose tag agrees, else any.

        Guesses may be settled after features were added, but not after they were renumbered.
        """
        mask, last = self.mask, max(self.size - 1, 0)
        for i in range(start, stop):
            hashed = vector.hashes[i]
            tag = hashed & ~mask  # cancels in the entry that has it, which is then the least
            after = self.slots[(hashed + 1) & mask]
            vector.ids[i] = feature = min(self.slots[hashed & mask] ^ tag, after ^ tag, last)
            machine.prefetch(self.keys, feature)
        for table in self.tables:
            # Kernels read past a short row's end, and a row may start anywhere in a cache line.
            last = min(max(table.width, 4), _PREFETCHED_COLUMNS) - 1
            for column in range(0, last + 8 if table.stride > 2 else 1, 8):
                column = min(column, last)
                for i in range(start, stop):
                    machine.prefetch(table.cells, vector.ids[i] * table.stride + column)
        vector.guessed_among = self.size

    def settle(
        self, tokens: Tokens, sequence: int, ngrams: int, vector: Vector, grow: bool
    ) -> None:
        """Step 3: check the guesses. An unknown feature's id is -1. To `grow`, first `reserve`."""
        self._settle_tokens(tokens, vector, grow)
        firsts = 0
        for order in range(1, min(ngrams, sequence)):
            firsts = self._settle_pairs(vector, firsts, order, sequence - order, grow)

    def look_up_pairs(
        self, vector: Vector, firsts: int, seconds: int, count: int, grow: bool
    ) -> None:
        """Append the pairs of two runs of `vector`, which start at `firsts` and `seconds`."""
        for i in range(count):
            first, second = max(vector.ids[firsts + i], 0), max(vector.ids[seconds + i], 0)
            vector.hashes[vector.size + i] = _joined(self._hash_of(first), self._hash_of(second))
        self.guess(vector, vector.size, vector.size + count)
        self._settle_pairs(vector, firsts, seconds, count, grow)

    def _hash_of(self, feature: int) -> int:
        if self.keys[feature] >= keys.PAIR:
            return _joined(self._hash_of(self.first(feature)), self._hash_of(self.second(feature)))
        return _hash(_unplaced(self.keys[feature]))

    def _is_crowded(self, hashed: int) -> int:
        """Whether a feature could lie beyond the two slots that a guess has read."""
        return (self.slots[hashed & self.mask] & self.slots[(hashed + 1) & self.mask]) >> 31  # type: ignore[no-any-return]

    def _settle_tokens(self, tokens: Tokens, vector: Vector, grow: bool) -> None:
        """Check the guesses, and probe for the tokens whose guess was wrong."""
        vector.size = tokens.count
        wrong, unsure, lowest_long = 0, grow | (vector.guessed_among != self.size), keys.LONG
        for i in range(tokens.count):  # without branches, which could not be predicted
            key = tokens.keys[i]
            missed = (self.keys[vector.ids[i]] != key) | (key >= lowest_long)
            vector.ids[i] |= -missed
            vector.spare[wrong] = i
            wrong += missed & (unsure | (key >= lowest_long) | self._is_crowded(vector.hashes[i]))
        for at in range(wrong):
            i = vector.spare[at]
            vector.ids[i] = self._probe(tokens.keys[i], vector.hashes[i], tokens, i, grow)

    def _settle_pairs(
        self, vector: Vector, firsts: int, seconds: int, count: int, grow: bool
    ) -> int:
        """The same for the next `count` guesses, which are of pairs. Returns where they start."""
        base = vector.size
        vector.size += count
        wrong, unsure = 0, grow | (vector.guessed_among != self.size)
        for i in range(count):
            key = _pair(vector.ids[firsts + i], vector.ids[seconds + i])
            missed = self.keys[vector.ids[base + i]] != key
            vector.ids[base + i] |= -missed
            vector.spare[wrong] = i
            wrong += missed & (unsure | self._is_crowded(vector.hashes[base + i]))
        for at in range(wrong):
            i = vector.spare[at]
            first, second, feature = vector.ids[firsts + i], vector.ids[seconds + i], -1
            if first | second >= 0:
                key = _pair(first, second)
                feature = self._probe(key, vector.hashes[base + i], self.scratch, 0, grow)
            vector.ids[base + i] = feature
        return base

    def find(self, tokens: Tokens, index: int, grow: bool) -> int:
        """The id of one token, or -1."""
        return self._probe(tokens.keys[index], _hash(tokens.keys[index]), tokens, index, grow)

    def _probe(self, key: int, hashed: int, tokens: Tokens, index: int, grow: bool) -> int:
        """The id of `key`, which token `index` spells if it is LONG; -1 if it has none."""
        slot = hashed & self.mask
        tag = hashed & ~self.mask
        entry = self.slots[slot]
        while entry:
            if entry & ~self.mask == tag:
                feature: int = entry & self.mask
                if _unplaced(self.keys[feature]) == key and (
                    not _is_long(key)
                    or self.spelling.matches(self.keys[feature] & keys.PLACE, tokens, index)
                ):
                    return feature
            slot = (slot + 1) & self.mask
            entry = self.slots[slot]
        if not grow:
            return -1
        feature = self.size
        self.keys[feature] = key
        if _is_long(key):
            self.keys[feature] |= self.spelling.add(tokens, index)
        self.size += 1
        self.slots[slot] = tag | feature
        return feature

    def reserve(self, features: int, letters: int) -> int:
        """Make room for so many new features, spelled with so many characters in all."""
        letters = self.spelling.used + 3 * letters + features
        features += self.size
        if features > self.ready or letters > self.spelling.capacity:
            self._grow(features, letters)
        return 0

    def _grow(self, features: int, letters: int) -> None:
        if features > _MAX_FEATURES or letters > _MAX_SPELLING:
            raise BadRecord("the vocabulary can hold no more; lower max_bytes", "too_long")
        if features > self.capacity:
            # Unwritten pages are free, so grow in long strides, and the last time well under
            # the cap: the old and the new arrays exist together for a moment.
            capacity = (4 if features < 4096 else 64) * features
            limit = self.max_bytes // self.row_bytes
            if 2 * capacity > limit:
                capacity = max(limit, features) + limit // 8
            for table in self.tables:
                table.reserve(capacity, self.size)
            self.keys = resized(self.keys, capacity, self.size)
            self.capacity = capacity
        self.spelling.reserve(letters)
        if 2 * features > self.mask:
            slots = self.mask + 1
            while 2 * features >= slots:
                slots *= 4 if slots < min(1 << 21, self.max_bytes >> 8) else 2
            self._index(slots)
        self.ready = min(features + _AHEAD, self.capacity, self.mask // 2)
        for table in self.tables:
            table.prepare(self.size, min(self.ready, self.size + 2 * _AHEAD))

    def _index(self, slots: int) -> None:
        self.slots = zeros("I", slots, True)
        self.mask = mask = slots - 1
        hashes = zeros("I", 64)
        for start in range(0, self.size, 64):
            count = min(64, self.size - start)
            for i in range(count):
                hashes[i] = self._hash_of(start + i)
                machine.prefetch(self.slots, hashes[i] & mask)
            for i in range(count):
                slot = hashes[i] & mask
                while self.slots[slot]:
                    slot = (slot + 1) & mask
                self.slots[slot] = (hashes[i] & ~mask) | (start + i)
            if (start + 63) & buffers.YIELD_MASK == buffers.YIELD_MASK:
                yield_gil()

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
        self._write(feature)
        return self.spelling.finish()

    def _write(self, feature: int) -> None:
        if self.keys[feature] >= keys.PAIR:
            self._write(self.first(feature))
            self.spelling.write(ord(" "))
            self._write(self.second(feature))
        else:
            self.spelling.write(self.keys[feature])

    def id_of(self, name: str, grow: bool = False) -> int:
        """The id of the feature that `name` spells, or -1."""
        tokens = self.scratch
        tokens.clear(len(name))
        tokens.add_text(name, True)
        if grow:
            self.reserve(2 * tokens.count, len(name))
        feature, hashed = -1, 0
        for i in range(tokens.count):
            word = self.find(tokens, i, grow) if tokens.keys[i] else -1
            hashed = _joined(hashed, _hash(tokens.keys[i]))
            if word >= 0 and feature >= 0:
                word = self._probe(_pair(feature, word), hashed, tokens, 0, grow)
            if word < 0:
                return -1
            feature = word
        return feature

    def keep(self, wanted: Buffer) -> Buffer:
        """Drop the features not `wanted`, and their pairs. Returns each one's new id, or -1."""
        targets = zeros("i", self.size)
        kept = self.spelling.used = 0
        for feature in range(self.size):
            if feature & buffers.YIELD_MASK == buffers.YIELD_MASK:
                yield_gil()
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
                key = _unplaced(key) | self.spelling.add_again(key & keys.PLACE)
            self.keys[kept] = key
            targets[feature] = kept
            kept += 1
        for table in self.tables:
            table.remap(targets, self.size)
        self.size = kept
        self.renumberings += 1
        if not kept:
            self.keys[0] = 0  # what a failed guess is compared with
        self._index(self.mask + 1)
        return targets
