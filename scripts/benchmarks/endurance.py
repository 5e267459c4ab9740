"""Ten million examples with ever-new words, through the engine, at the default memory cap.

Reads resident memory from /proc, so it needs Linux.
"""

import asyncio
import mmap
import multiprocessing
import sys
import time
from collections.abc import Iterator
from itertools import cycle, islice, pairwise
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import Row, corpus
from streamtext import Engine, Example, NaiveBayes

MILLIONS = 10
_CHUNK = 10_000


class Million(NamedTuple):
    rate: float  # examples per CPU-second
    model_mb: float  # the most that the model counted itself as
    resident_mb: float  # the most that the process had grown by
    pruned: bool


def run() -> Iterator[Row]:
    # A new process, whose memory no other benchmark has touched.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        millions = pool.apply(_measure)
    capped = [each for before, each in pairwise(millions) if before.pruned]
    first, last = capped[0], capped[-1]
    cap_mb = NaiveBayes().settings["max_bytes"] / 1e6
    less = {"unit": " MB", "lower_is_better": True}
    peak = Million(*map(max, zip(*millions, strict=True)))
    yield Row("Model at its largest", peak.model_mb, "the cap", cap_mb, 1, **less)
    yield Row("Resident memory added, at its largest", peak.resident_mb, "the cap", cap_mb, **less)
    earlier = "the first million after the cap"
    yield Row(
        "Resident memory, last million", last.resident_mb, earlier, first.resident_mb, 0.95, **less
    )
    yield Row("Throughput, last million", last.rate, earlier, first.rate, 0.8)


def _resident_mb():
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE / 1e6


def _measure():
    return asyncio.run(_stream())


async def _stream():
    """Real tweets, over and over, each with two words that have never been seen."""
    tweets = enumerate(cycle(list(zip(*corpus("tweeteval_sentiment"), strict=True))))
    engine, queue = Engine(NaiveBayes()), asyncio.Queue()
    baseline_mb = _resident_mb()
    millions = []
    for _ in range(MILLIONS):
        seconds = model_mb = resident_mb = 0.0
        for _ in range(1_000_000 // _CHUNK):
            for n, (text, label) in islice(tweets, _CHUNK):
                queue.put_nowait(Example(f"q{n}x {text} z{n}y", label))
            queue.put_nowait(None)
            started = time.process_time()
            await engine.consume(queue)
            seconds += time.process_time() - started
            model_mb = max(model_mb, engine.model.bytes_used / 1e6)
            resident_mb = max(resident_mb, _resident_mb() - baseline_mb)
        millions.append(Million(1e6 / seconds, model_mb, resident_mb, bool(engine.model.inexact)))
        print(millions[-1], file=sys.stderr)
    assert engine.model.examples == MILLIONS * 1_000_000
    return millions
