"""The whole `learn` process on large files: against Vowpal Wabbit, and in one job against two."""

import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from benchmarks.harness import Row, piped, process_seconds, records
from streamtext import load
from streamtext.jobs.summary import digest

CORPUS = "tweeteval_sentiment"
MILLION = 1_000_000
_VOWPAL = "import sys, vowpalwabbit; vowpalwabbit.Workspace(sys.argv[1]).finish()"


def _write(path: Path, lines: list[str], count: int) -> Path:
    """The corpus over and over, so its vocabulary grows only at first."""
    with path.open("w") as file:
        file.writelines(islice(cycle(lines), count))
    return path


def _learn(model: Path, *arguments: object) -> list[object]:
    return [sys.executable, "-m", "streamtext", "learn", "--model", model, *arguments]


def _wall_seconds(model: Path, *arguments: object) -> float:
    model.unlink(missing_ok=True)
    started = time.perf_counter()
    subprocess.run(list(map(str, _learn(model, *arguments))), check=True, capture_output=True)
    return time.perf_counter() - started


def _against_vowpal(folder: Path, lines: list[str]) -> Iterator[Row]:
    """Vowpal Wabbit reads its own format, tokenized beforehand. Both save their model."""
    rows = records(CORPUS)
    numbers = {label: n for n, label in enumerate({row["label"] for row in rows}, 1)}
    words = [" ".join(re.findall(r"\w+", row["text"].lower())) for row in rows]
    native = [f"{numbers[r['label']]} | {text}\n" for r, text in zip(rows, words, strict=True)]
    theirs = _write(folder / "million.vw", native, MILLION)
    ours = _write(folder / "million.jsonl", lines, MILLION)
    for features, pairs in (("words", ""), ("bigrams", "--ngram 2")):
        settings = f"--quiet --oaa {len(numbers)} {pairs} -d {theirs} -f {folder / 'model.vw'}"
        peer, own = [], []
        for repeat in range(3):
            model = folder / f"{features}-{repeat}.json"
            peer.append(process_seconds([sys.executable, "-c", _VOWPAL, settings], 1))
            own.append(process_seconds(_learn(model, ours, "--features", features), 1))
        work = f"`learn --features {features}`, a million lines, whole process, CPU time"
        yield Row(work, MILLION / min(own), "Vowpal Wabbit", MILLION / min(peer), 2)
        learn = _learn(folder / f"{features}-piped.json", "-", "--features", features)
        rate = MILLION / process_seconds(piped(ours, learn), 1)
        yield Row("the same from a pipe, with `cat`", rate, "a file", MILLION / min(own))


def _two_jobs(folder: Path, lines: list[str], count: int = 5 * MILLION) -> Iterator[Row]:
    file = _write(folder / "large.jsonl", lines, count)
    models = {jobs: folder / f"jobs-{jobs}.json" for jobs in (1, 2)}
    times = [[_wall_seconds(m, file, "--jobs", j) for j, m in models.items()] for _ in range(2)]
    one, two = map(min, zip(*times, strict=True))
    if digest(load(models[1])) != digest(load(models[2])):
        raise AssertionError("two jobs gave other counts than one")
    work = f"`learn --jobs 2`, {count:,} lines, wall time, equal counts"
    yield Row(work, count / two, "one job", count / one, 1.6)


def _four_shards(folder: Path, lines: list[str]) -> Iterator[Row]:
    whole = folder / "whole.json"
    one_pass = _wall_seconds(whole, _write(folder / "whole.jsonl", lines, len(lines)))
    shards = [folder / f"shard-{n}.json" for n in range(4)]
    for n, shard in enumerate(shards):
        _wall_seconds(shard, _write(shard.with_suffix(".jsonl"), lines[n::4], len(lines[n::4])))
    merge = [sys.executable, "-m", "streamtext", "merge", *shards, "--model", folder / "sum.json"]
    seconds = process_seconds(merge, 1)
    if digest(load(folder / "sum.json")) != digest(load(whole)):
        raise AssertionError("four shards gave other counts than one pass")
    work = f"`merge` of four shards of {len(lines):,} tweets, equal counts"
    yield Row(work, seconds, "one pass", one_pass, unit=" s", lower_is_better=True)


def run() -> Iterator[Row]:
    lines = [json.dumps({"text": r["text"], "label": r["label"]}) + "\n" for r in records(CORPUS)]
    for measure in (_against_vowpal, _two_jobs, _four_shards):
        with tempfile.TemporaryDirectory() as folder:
            yield from measure(Path(folder), lines)
