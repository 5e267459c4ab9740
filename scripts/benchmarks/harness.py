"""What the benchmarks share: corpora, timers, and the row that they report."""

import gc
import gzip
import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Row:
    """`ours` and `theirs` are in `unit`. The ratio is above 1 when streamtext does better."""

    work: str
    ours: float
    peer: str
    theirs: float
    target: float | None = None
    unit: str = "/s"
    lower_is_better: bool = False

    def __str__(self) -> str:
        ratio = self.theirs / self.ours if self.lower_is_better else self.ours / self.theirs
        target = ""
        if self.target is not None:
            target = f"{self.target:.3g}x" + ("" if ratio >= self.target else ", **missed**")
        return (
            f"| {self.work} | {self._shown(self.ours)} | {self.peer} {self._shown(self.theirs)} "
            f"| {ratio:.2f}x | {target} |"
        )

    def _shown(self, value: float) -> str:
        for size, suffix in ((1e6, "M"), (1e3, "k")):
            if value >= size * 0.9995 and self.unit == "/s":
                return f"{value / size:.3g}{suffix}/s"
        return f"{float(f'{value:.3g}'):g}{self.unit}"


def corpus_path(name: str) -> Path:
    folder = os.environ.get("STREAMTEXT_CORPORA")
    if not folder:
        sys.exit("Set STREAMTEXT_CORPORA to the folder of corpora; see docs/figures.md.")
    return Path(folder) / f"{name}.jsonl.gz"


@cache
def records(name: str) -> list[dict[str, Any]]:
    with gzip.open(corpus_path(name)) as lines:
        return [json.loads(line) for line in lines]


def corpus(name: str) -> tuple[list[str], list[str]]:
    """A corpus's texts and labels."""
    return [row["text"] for row in records(name)], [row["label"] for row in records(name)]


@contextmanager
def _on_one_core() -> Iterator[None]:
    """Vowpal Wabbit's two threads can take twice the CPU time when they are on two cores."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


@_on_one_core()
def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time of several runs, over all of this process's threads."""
    best = float("inf")
    for _ in range(repeats):
        gc.collect()
        started = time.process_time()
        work()
        best = min(best, time.process_time() - started)
    return best


def in_turns(works: dict[Any, Callable[[], object]], rounds: int) -> dict[Any, float]:
    """The least CPU time of each work. Taking turns spreads a shared machine's slow spells."""
    times = [{name: cpu_seconds(work, 1) for name, work in works.items()} for _ in range(rounds)]
    return {name: min(each[name] for each in times) for name in works}


def piped(path: Path, command: Sequence[object]) -> list[object]:
    """`command` reading a file from a pipe."""
    return ["sh", "-c", 'cat "$0" | "$@"', path, *command]


@_on_one_core()
def process_seconds(command: Sequence[object], repeats: int = 3) -> float:
    """The least CPU time of several runs of a whole process. Its output is thrown away."""
    best = float("inf")
    for _ in range(repeats):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(
            list(map(str, command)),
            check=True,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        best = min(best, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return best
