"""The map between features and ids. A feature is found by its 64-bit hash, in one cache line.

Ids count up from 0 in order of first appearance, whatever the hash seed. An n-gram is a pair of
the shorter n-gram and its last token, so its parts always have smaller ids than it has.

The index has buckets of eight slots, which fill in order. A bucket holds the high halves of its
hashes, and then an entry for each: the id plus 1 under `mask`, and more of the hash above it. With
the bits that chose the bucket, 61 bits of a hash are compared, and no spelling is.
"""

import os

from streamtext.base import buffers, machine
from streamtext.base.buffers import Buffer, resized, yield_gil, zeros
from streamtext.errors import BadRecord
from streamtext.text.tokenize import tokens as token_arrays
from streamtext.text.tokenize.tokens import Tokens
from streamtext.text.vocabulary.spelling import Spelling
from streamtext.text.vocabulary.table import Table
from streamtext.text.vocabulary.vector import Vector

_PAIR = 1 << 63  # in a pair's key, above its parts' ids; a token's key is that of its spelling
_ID_MASK = (1 << 30) - 1
_LOW_HALF = (1 << 32) - 1
_MAX_FEATURES = 1 << 29
_MAX_SPELLING = (1 << 31) - 1
_AHEAD = 1024  # rows made ready at a time
_OWN_BYTES = 8 + 22  # for each feature: its key, and the most that its slots take near the cap

# Text comes from strangers, who must not be able to aim collisions.
_HEAD_SEED, _TAIL_SEED, _FIRST_SEED, _SECOND_SEED = memoryview(os.urandom(32)).cast("Q")
_MASKS = memoryview(bytearray(b"\xff" * 16 + bytes(16)))  # of any size, by the offset


def _pair_hash(first: int, second: int) -> int:
    """It comes from the parts' hashes, so it need not wait for their ids."""
    return machine.folded_product(first ^ _FIRST_SEED, second ^ _SECOND_SEED)


def _pair_key(first: int, second: int) -> int:
    return _PAIR | (first << 30) | second


def _bucket(hashed: int, mask: int) -> int:
    return 2 * (hashed & (mask - 7))


def _slot(slots: Buffer, mask: int, hashed: int) -> int:
    """The place of a hash's entry, or else of an empty one in the bucket where it belongs."""
    bucket = _bucket(hashed, mask)
    while True:
        found = machine.equal_among_eight(slots, bucket, hashed >> 32)
        slot = bucket + 8 + machine.trailing_zeros(found | 128)
        differs = (slots[slot] ^ hashed) & (_LOW_HALF - mask) | slots[slot - 8] ^ hashed >> 32
        if not min(differs, slots[slot]):  # one test, since equal or empty cannot be predicted
            return slot
        bucket = (bucket + 16) & (2 * mask)


def _fill(slots: Buffer, mask: int, slot: int, hashed: int, feature: int) -> None:
    """Take the first empty place in the bucket of `slot`."""
    slot = (slot & ~7) + machine.trailing_zeros(machine.equal_among_eight(slots, slot & ~7, 0))
    slots[slot - 8] = hashed >> 32
    slots[slot] = hashed & (_LOW_HALF - mask) | (feature + 1)


class Vocabulary:
    """A look-up has three steps, so that a batch can do other work while memory is fetched."""

    def __init__(self, max_bytes: int) -> None:
        self.max_bytes = max_bytes  # only shapes growth; whoever owns the vocabulary prunes it
        self.size = self.capacity = self.ready = 0
        self.keys = zeros("Q", 0)
        self.spelling = Spelling()
        self.tables: list[Table] = []
        self.scratch, self.named = Tokens(), Vector()  # of `find_names`
        self.extra_bytes = 0  # that the tables' owners keep for features outside the tables
        self.renumberings = 0
        self.measure()
        self.slot_count = 1024
        self.build_index()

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
        """The memory of the features and their rows. Near the cap it is an upper bound."""
        return self.size * self.row_bytes + self.spelling.used + self.extra_bytes

    def headroom(self) -> int:
        """How many features can be added before arrays are moved or the cap is reached."""
        return min(
            self.capacity - self.size,
            self._index_room() - self.size,
            (self.max_bytes - self.bytes_used()) // self.row_bytes,
        )

    def hash_all(self, tokens: Tokens, sequence: int, ngrams: int, vector: Vector) -> None:
        """Step 1: hash the tokens and the first `sequence`'s n-grams, and prefetch their slots."""
        vector.reserve(tokens.count + sequence * (ngrams - 1))
        size, mask = tokens.count, self.mask
        for i in range(size):
            vector.hashes[i] = hashed = self._token_hash(tokens, i)
            machine.prefetch_int(self.slots, _bucket(hashed, mask))
        vector.singles, firsts = size, 0
        for order in range(1, min(ngrams, sequence)):
            for i in range(sequence - order):
                hashed = _pair_hash(vector.hashes[firsts + i], vector.hashes[order + i])
                vector.hashes[size + i] = hashed
                machine.prefetch_int(self.slots, _bucket(hashed, mask))
            firsts = size
            size += sequence - order
        vector.size = size

    def find_all(self, vector: Vector, start: int) -> None:
        """Step 2: give the hashes from `start` on their ids or -1, and prefetch their rows."""
        mask, unknown, stop = self.mask, 0, vector.size
        for i in range(start, stop):
            feature = (self.slots[_slot(self.slots, mask, vector.hashes[i])] & mask) - 1
            vector.ids[i] = feature
            vector.spare[unknown] = i
            unknown += feature < 0
        vector.unknown, vector.spare[unknown] = unknown, stop
        for table in self.tables:
            table.prefetch(vector, start)

    def add_unknown(self, tokens: Tokens, sequence: int, ngrams: int, vector: Vector) -> None:
        """Step 3, after `reserve`: add what step 2 did not find, unless it has come since."""
        done = 0
        while (i := vector.spare[done]) < tokens.count:
            vector.ids[i] = self._token_id(tokens, i, vector.hashes[i], True)
            done += 1
        firsts, start = 0, tokens.count
        for order in range(1, min(ngrams, sequence)):
            done = self._add_pairs(vector, done, firsts, order, start, start + sequence - order)
            firsts, start = start, start + sequence - order
        vector.unknown = 0

    def _add_pairs(
        self, vector: Vector, done: int, firsts: int, seconds: int, start: int, stop: int
    ) -> int:
        """Go on through the unknown, from `done`, while they are pairs from `start` to `stop`."""
        while (i := vector.spare[done]) < stop:
            first, second = vector.ids[firsts + i - start], vector.ids[seconds + i - start]
            vector.ids[i] = self._pair_id(first, second, vector.hashes[i], True)
            done += 1
        return done

    def look_up_pairs(
        self, vector: Vector, firsts: int, seconds: int, count: int, grow: bool
    ) -> None:
        """Append the pairs of two runs of `vector`, which start at `firsts` and `seconds`."""
        start = vector.size
        for i in range(count):
            first, second, hashed = vector.ids[firsts + i], vector.ids[seconds + i], 0
            if first | second >= 0:
                hashed = _pair_hash(self._hash_of(first), self._hash_of(second))
            vector.hashes[start + i] = hashed
            machine.prefetch_int(self.slots, _bucket(hashed, self.mask))
        vector.size += count
        self.find_all(vector, start)
        if grow:
            self._add_pairs(vector, 0, firsts, seconds, start, vector.size)

    def find(self, tokens: Tokens, index: int, grow: bool) -> int:
        """The id of one token, or -1."""
        return self._token_id(tokens, index, self._token_hash(tokens, index), grow)

    def _token_id(self, tokens: Tokens, index: int, hashed: int, grow: bool) -> int:
        slot = _slot(self.slots, self.mask, hashed)
        if grow and not self.slots[slot]:
            return self._add(slot, hashed, self.spelling.add(tokens, index))
        return (self.slots[slot] & self.mask) - 1  # type: ignore[no-any-return]

    def _pair_id(self, first: int, second: int, hashed: int, grow: bool) -> int:
        slot = _slot(self.slots, self.mask, hashed)
        if grow and not self.slots[slot] and first | second >= 0:
            return self._add(slot, hashed, _pair_key(first, second))
        return (self.slots[slot] & self.mask) - 1  # type: ignore[no-any-return]

    def _add(self, slot: int, hashed: int, key: int) -> int:
        self.keys[self.size] = key
        _fill(self.slots, self.mask, slot, hashed, self.size)
        self.size += 1
        return self.size - 1

    def _hash(self, utf8: Buffer, start: int, end: int) -> int:
        """Of a token. None has a zero byte, so its size need not be hashed."""
        seed = _HEAD_SEED
        while end - start > 16:
            head, tail = machine.load_eight(utf8, start), machine.load_eight(utf8, start + 8)
            seed = machine.folded_product(head ^ seed, tail ^ _TAIL_SEED)
            start += 16
        head = machine.load_eight(utf8, start) & machine.load_eight(_MASKS, 16 - (end - start))
        tail = machine.load_eight(utf8, start + 8) & machine.load_eight(_MASKS, 24 - (end - start))
        return machine.folded_product(head ^ seed, tail ^ _TAIL_SEED)

    def _token_hash(self, tokens: Tokens, index: int) -> int:
        return self._hash(tokens.utf8, tokens.starts[index], tokens.ends[index])

    def _hash_of(self, feature: int) -> int:
        key = self.keys[feature]
        if key >= _PAIR:
            return _pair_hash(self._hash_of((key >> 30) & _ID_MASK), self._hash_of(key & _ID_MASK))
        return self._hash(self.spelling.utf8, key & _LOW_HALF, key >> 32)

    def reserve(self, features: int, size: int) -> int:
        """Make room for so many new features, spelled with so many bytes in all."""
        size += self.spelling.used
        features += self.size
        if features > self.ready or size > self.spelling.capacity:
            self._grow(features, size)
        return 0

    def _grow(self, features: int, size: int) -> None:
        if features > _MAX_FEATURES or size > _MAX_SPELLING:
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
        self.spelling.reserve(size)
        while features > self._index_room():
            self.slot_count *= 4 if self.slot_count < min(1 << 20, self.max_bytes >> 9) else 2
        if self.slot_count > self.mask + 1:
            self.build_index()
        self.ready = min(features + _AHEAD, self.capacity, self._index_room())
        for table in self.tables:
            table.prepare(self.size, min(self.ready, self.size + 2 * _AHEAD))

    def _index_room(self) -> int:
        """How many features the slots take. Half full is faster, but too large near the cap."""
        return self.slot_count // 4 * (2 if 2 * self.bytes_used() < self.max_bytes else 3)

    def _clear_index(self, slots: int) -> None:
        self.slots = zeros("I", 2 * slots, True)
        self.mask = slots - 1

    def build_index(self) -> None:
        self._clear_index(8)  # the old and the new need not exist together
        self._clear_index(self.slot_count)
        mask, hashes = self.mask, zeros("Q", 64)
        for start in range(0, self.size, 64):
            count = min(64, self.size - start)
            for i in range(count):
                hashes[i] = self._hash_of(start + i)
                machine.prefetch_int(self.slots, _bucket(hashes[i], mask))
            for i in range(count):
                _fill(self.slots, mask, _slot(self.slots, mask, hashes[i]), hashes[i], start + i)
            if (start + 63) & buffers.YIELD_MASK == buffers.YIELD_MASK:
                yield_gil()

    def first(self, feature: int) -> int:
        """The first part of a pair; -1 for a single token."""
        if self.keys[feature] < _PAIR:
            return -1
        return (self.keys[feature] >> 30) & _ID_MASK  # type: ignore[no-any-return]

    def second(self, feature: int) -> int:
        return self.keys[feature] & _ID_MASK  # type: ignore[no-any-return]

    def count_singles(self, vector: Vector) -> int:
        """How many of a vector's features come before its n-grams."""
        singles = max(vector.singles, 0)
        for i in range(vector.size if vector.singles < 0 else 0):
            singles += self.keys[vector.ids[i]] < _PAIR
        return singles

    def name(self, feature: int) -> str:
        """A token as it is spelled; an n-gram's tokens with spaces between."""
        if not 0 <= feature < self.size:
            raise IndexError(f"no feature has id {feature}")
        if self.keys[feature] < _PAIR:
            return self.spelling.text(self.keys[feature])
        return f"{self.name(self.first(feature))} {self.name(self.second(feature))}"

    def id_of(self, name: str, grow: bool = False) -> int:
        """The id of the feature that `name` spells, or -1."""
        self.find_names([name], grow)
        return self.named.ids[0]  # type: ignore[no-any-return]

    def find_names(self, names: list[str], grow: bool) -> None:
        """Put each name's id, or -1, in `named`. Their slots are all fetched first."""
        tokens, named = self.scratch, self.named
        tokens.clear(0)
        for name in names:
            tokens.add_name(name)
        if grow:
            self.reserve(2 * tokens.count, tokens.used)
        named.reserve(2 * tokens.count)
        joined = 0
        for i in range(tokens.count):
            named.hashes[2 * i] = hashed = self._token_hash(tokens, i)
            joined = (
                hashed if tokens.kinds[i] != token_arrays.CONTINUED else _pair_hash(joined, hashed)
            )
            named.hashes[2 * i + 1] = joined
            machine.prefetch_int(self.slots, _bucket(hashed, self.mask))
            machine.prefetch_int(self.slots, _bucket(joined, self.mask))
        at = -1
        for i in range(tokens.count):
            spelled = tokens.starts[i] < tokens.ends[i]
            feature = self._token_id(tokens, i, named.hashes[2 * i], grow) if spelled else -1
            if tokens.kinds[i] != token_arrays.CONTINUED:
                at += 1
            else:
                feature = self._pair_id(named.ids[at], feature, named.hashes[2 * i + 1], grow)
            named.ids[at] = feature

    def keep(self, wanted: Buffer) -> Buffer:
        """Drop the features not `wanted`, and their pairs. Returns each one's new id, or -1.

        The index gives up its memory for the work. Call `build_index` once that is done.
        """
        self._clear_index(8)
        targets = zeros("i", self.size)
        kept = self.spelling.used = 0
        for feature in range(self.size):
            if feature & buffers.YIELD_MASK == buffers.YIELD_MASK:
                yield_gil()
            targets[feature] = -1
            if not wanted[feature]:
                continue
            if self.keys[feature] >= _PAIR:
                first, second = targets[self.first(feature)], targets[self.second(feature)]
                if first < 0 or second < 0:
                    continue
                self.keys[kept] = _pair_key(first, second)
            else:
                self.keys[kept] = self.spelling.add_again(self.keys[feature])
            targets[feature] = kept
            kept += 1
        for table in self.tables:
            table.remap(targets, self.size)
        self.size = kept
        self.renumberings += 1
        return targets
