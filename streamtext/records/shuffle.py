"""Finds input that is sorted by label or comes in long runs of one, and shuffles it."""

import marshal
import math
import random
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from operator import eq
from tempfile import SpooledTemporaryFile
from typing import Any

from streamtext.stream.batch import Batch, Correction

_SHORTEST_RUN = 8
_LONG_RUN = re.compile(b"\0\1{%d,}" % (_SHORTEST_RUN - 1))
_BY_CHANCE = 0.05  # a run is long if a shuffled input would have one this seldom
_SHARE_IN_RUNS = 0.1
_MOST_LABELS = 100_000

_BLOCK = 32  # neighbours that travel together to a window
_WINDOW_BYTES = 16 << 20
_BATCH = 4096

_Row = tuple[Any, Any, Any, str | None, str | None]  # text, label, weight, origin, id


def in_long_runs(labels: Iterable[Any]) -> bool:
    """Whether a tenth of the examples lie in runs that their labels' shares do not explain."""
    totals: Counter[str] = Counter()
    runs: defaultdict[str, Counter[int]] = defaultdict(Counter)
    last, length = "", 0  # the run that is still open
    remaining = map(str, labels)
    while chunk := list(islice(remaining, _BATCH)):
        totals.update(chunk)
        if len(totals) > _MOST_LABELS:
            return False  # these are ids, and no model will take them
        repeats = bytes(map(eq, chunk, [last, *chunk]))  # a run is a 0 and the 1s after it
        first, final = repeats.find(0), repeats.rfind(0)
        if first < 0:
            length += len(chunk)
            continue
        runs[last][length + first] += 1
        for run in _LONG_RUN.finditer(repeats, first, final):
            runs[chunk[run.start()]][len(run[0])] += 1
        last, length = chunk[final], len(chunk) - final
    runs[last][length] += 1
    count = totals.total()
    in_runs = sum(
        length * times
        for label, lengths in runs.items()
        for length, times in lengths.items()
        if length >= _SHORTEST_RUN
        and _expected_runs(count, totals[label] / count, length) < _BY_CHANCE
    )
    return in_runs > _SHARE_IN_RUNS * count


def _expected_runs(count: int, share: float, length: int) -> float:
    """How many runs of at least `length` a label would have in a random order."""
    return (1 + (count - length) * (1 - share)) * math.pow(share, length)


def shuffled(
    batches: Iterable[Batch], seed: int = 0, window_bytes: int = _WINDOW_BYTES
) -> Iterator[Batch]:
    """The examples in a random order that only the input and `seed` decide, without spans.

    Short blocks go to a temporary file, and are read back in random order into a window that is
    shuffled in turn. Rejected records come before the examples, and corrections after them.
    So does an example whose id has come before, since the last must win.
    """
    generator = random.Random(seed)
    corrections: list[tuple[int, Correction]] = []
    seen: set[str] = set()
    with SpooledTemporaryFile(window_bytes) as spool:
        offsets = array("q", [0])
        block: list[_Row] = []
        size = 0

        def spill() -> None:
            nonlocal size
            # Version 2 shares no references, so a block's size depends on its values alone.
            offsets.append(offsets[-1] + spool.write(marshal.dumps(block, 2)))
            block.clear()
            size = 0

        for batch in batches:
            if batch.rejected:
                yield Batch(rejected=batch.rejected)
            for row in _rows(batch, seen):
                if isinstance(row, Correction):
                    corrections.append((0, row))
                    continue
                block.append(row)
                size += len(row[0]) if isinstance(row[0], str) else 0
                if len(block) == _BLOCK or size > window_bytes // 256:
                    spill()
        spill()

        order = array("q", range(len(offsets) - 1))
        generator.shuffle(order)
        # Windows of equal size, so that the last is not a few blocks of one label.
        windows = 1 + offsets[-1] // window_bytes
        for first in range(windows):
            rows: list[_Row] = []
            for index in sorted(order[first::windows]):
                spool.seek(offsets[index])
                rows += marshal.loads(spool.read(offsets[index + 1] - offsets[index]))
            generator.shuffle(rows)
            for start in range(0, len(rows), _BATCH):
                yield _batch(rows[start : start + _BATCH])
    if corrections:
        yield Batch(corrections=corrections)


def _rows(batch: Batch, seen: set[str]) -> Iterator[_Row | Correction]:
    for part in batch.parts():
        if isinstance(part, Correction):
            seen.add(part.id)
            yield part
            continue
        for at in part:
            key = None if batch.ids is None else batch.ids[at]
            if key is not None and key in seen:
                yield batch.as_correction(at)
                continue
            if key is not None:
                seen.add(key)
            origin = batch.origin_and_record(at)[0]
            origin = origin and str(origin)  # marshal takes no subclass
            yield batch.texts[at], batch.labels[at], batch.weight(at), origin, key


def _batch(rows: list[_Row]) -> Batch:
    texts, labels, weights, origins, ids = map(list, zip(*rows, strict=True))

    def trace(index: int) -> tuple[str | None, object]:
        return origins[index], {"text": texts[index], "label": labels[index]}

    weighted = weights.count(1.0) < len(rows)
    return Batch(
        texts, labels, weights if weighted else None, trace=trace, ids=ids if any(ids) else None
    )
