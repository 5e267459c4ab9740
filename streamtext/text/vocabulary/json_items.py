"""Writes names and counts as the items of a JSON array, without an object for each."""

from json.encoder import encode_basestring_ascii

from streamtext.base import machine
from streamtext.base.buffers import Buffer, resized, zeros


class JsonItems:
    """The text is what `json.dumps` would give, without spaces or brackets."""

    def __init__(self) -> None:
        self.ascii = zeros("B", 256)
        self.used = 0
        self.row = 0  # of a column: how many of its rows are written

    def _reserve(self, size: int) -> None:
        if self.used + size + 32 > len(self.ascii):  # with room for a sign, and for whole blocks
            self.ascii = resized(self.ascii, 8 * (self.used + size + 32), self.used)

    def add_sign(self, sign: int) -> None:
        self._reserve(1)
        self.ascii[self.used] = sign
        self.used += 1

    def add_json(self, text: str) -> None:
        self._reserve(len(text))
        machine.store_characters(self.ascii, self.used, text)
        self.used += len(text)

    def add_characters(self, utf8: Buffer, start: int, end: int) -> None:
        """Part of a string. `utf8` must go on for a block after it."""
        for at in range(start, end, 16):
            block = machine.load_block(utf8, at)
            escaped = block | machine.between(block, 0, 31) | machine.between(block, 127, 127)
            escaped |= machine.equal(block, machine.repeated(ord('"')))
            escaped |= machine.equal(block, machine.repeated(ord("\\")))
            if machine.high_bits(escaped) & ((1 << min(end - at, 16)) - 1):
                quoted = encode_basestring_ascii(machine.decoded(utf8, start, end))
                self.add_json(quoted[1 : len(quoted) - 1])
                break
        else:
            self._reserve(end - start)
            machine.copy(self.ascii, self.used, utf8, start, end - start)
            self.used += end - start

    def add_count(self, row: int, value: float) -> None:
        """The next count of a column that is not 0. A negative number stands for so many zeros."""
        if row > self.row:
            self._add_number(self.row - row)
        self._add_number(value)
        self.row = row + 1

    def end_column(self, rows: int) -> str:
        if rows > self.row:
            self._add_number(self.row - rows)
        return self.text()

    def _add_number(self, value: float) -> None:
        """A whole item. One that is a whole number is written as an integer."""
        whole = int(min(value, 1e18))
        if whole != value:
            self.add_json(f"{value!r},")
            return
        self._reserve(21)
        self.ascii[self.used] = ord("-")
        self.used += 1 + (whole < 0)
        whole = rest = abs(whole)
        while rest > 9:
            self.used += 1
            rest //= 10
        at = self.used
        while whole > 9:
            at -= 1
            self.ascii[at] = ord("0") + whole % 10
            whole //= 10
        self.ascii[at - 1], self.ascii[self.used] = ord("0") + whole, ord(",")
        self.used += 1

    def text(self) -> str:
        """All the items, each of which has ended with a comma. The next start afresh."""
        size, self.used, self.row = max(self.used - 1, 0), 0, 0
        return machine.decoded(self.ascii, 0, size)
