"""Counts the records that a command sets aside, and keeps them in a file if asked."""

import os
from collections import Counter
from collections.abc import Iterable
from typing import Any, BinaryIO, Self

from streamtext.base.files import private
from streamtext.errors import BadRecord
from streamtext.records import decoding
from streamtext.stream.batch import Rejected

_LISTED = 5


class RejectLog:
    """A command's bad records. Inside `with`, `path` gains a JSON line for each."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = path
        self.by_reason: Counter[str] = Counter()
        self._first: dict[str, list[Rejected]] = {}
        self._file: BinaryIO | None = None

    def __enter__(self) -> Self:
        if self.path is not None:
            # It holds users' text, so only its owner may read it.
            self._file = open(self.path, "ab", opener=private)
        return self

    def __exit__(self, *_: object) -> None:
        if self._file is not None:
            self._file.close()

    @property
    def count(self) -> int:
        return self.by_reason.total()

    def add(self, rejected: Iterable[Rejected]) -> None:
        for each in rejected:
            self.by_reason[each.reason] += 1
            if self.by_reason[each.reason] <= _LISTED:
                self._first.setdefault(each.reason, []).append(each._replace(record=None))
            if self._file is not None:
                self._file.write(line_of(each))
        if self._file is not None:
            self._file.flush()

    def summary(self) -> str:
        """A few lines, with where the first records of each kind are. Empty if there were none."""
        if not self.by_reason:
            return ""
        where = f", kept in {self.path}" if self.path else "; --rejects FILE keeps them"
        lines = [f"set aside {self.count:,} record{'' if self.count == 1 else 's'}{where}"]
        for reason, count in self.by_reason.most_common():
            lines += [f"  {each.origin}: {each.message}" for each in self._first[reason]]
            if count > _LISTED:
                lines.append(f"  and {count - _LISTED:,} more of this kind ({reason})")
        return "\n".join(lines)


def line_of(rejected: Rejected) -> bytes:
    """A record that was set aside, as a line of JSON."""
    record: Any = rejected.record
    if isinstance(record, bytes):
        record = record.removesuffix(b"\n").decode(errors="backslashreplace")
    fields = {"origin": rejected.origin, "reason": rejected.reason, "error": rejected.message}
    try:
        return decoding.encode(fields | {"record": record}) + b"\n"
    except BadRecord:
        return decoding.encode(fields | {"record": None}) + b"\n"
