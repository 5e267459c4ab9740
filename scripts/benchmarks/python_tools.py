"""The scikit-learn classifier, Parquet, runs over many files, and the read-only engine."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from benchmarks.harness import Row, corpus, in_turns
from streamtext import NaiveBayes, ReadOnlyEngine, load
from streamtext.sklearn import TextClassifier

_TWEETS = "sentiment140_100k"
# The peak of a child includes its parent's size at the fork, so a small process stands between.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1000)
"""


def run() -> Iterator[Row]:
    yield from classifier()
    yield from parquet()
    yield from many_files()
    yield asyncio.run(following())


def classifier() -> Iterator[Row]:
    for name, most in ((_TWEETS, 50_000), ("banking77", None), ("movie_reviews", 1000)):
        texts, labels = (column[:most] for column in corpus(name))
        vectorizer = HashingVectorizer(ngram_range=(1, 2), alternate_sign=False, norm=None)
        both: dict[str, Any] = {
            "ours": TextClassifier(features="bigrams"),
            "theirs": make_pipeline(vectorizer, MultinomialNB()),
        }
        for call, arguments in (("fit", (texts, labels)), ("predict", (texts,))):
            works = {who: partial(getattr(each, call), *arguments) for who, each in both.items()}
            ours, theirs = (len(texts) / seconds for seconds in in_turns(works, 3).values())
            yield Row(f"`{call}`, {name}", ours, "scikit-learn", theirs, 5)


def _learn(*paths: Path) -> tuple[float, float]:
    """The CPU seconds and peak megabytes of the whole command."""
    with tempfile.TemporaryDirectory() as folder:
        model = os.path.join(folder, "model.json")
        command = [sys.executable, "-m", "streamtext", "learn", *map(str, paths), "--model", model]
        seconds, peak = subprocess.check_output([sys.executable, "-c", _MEASURE, *command]).split()
    return float(seconds), float(peak)


def parquet() -> Iterator[Row]:
    texts, labels = corpus(_TWEETS)
    table = pyarrow.table({"text": texts, "label": labels})
    lines = "".join(json.dumps(row) + "\n" for row in table.to_pylist())
    with tempfile.TemporaryDirectory() as folder:
        columns, rows = Path(folder, "a.parquet"), Path(folder, "a.jsonl")
        for copies, rounds in ((1, 3), (10, 3), (100, 1)):
            pyarrow.parquet.write_table(pyarrow.concat_tables([table] * copies), columns)
            with rows.open("w") as file:
                file.writelines([lines] * copies)
            runs = [(_learn(columns), _learn(rows)) for _ in range(rounds)]
            ours, theirs = map(min, zip(*runs, strict=True))
            count = copies * len(texts)
            work = f"`learn`, {count:,} rows of Parquet"
            yield Row(work, count / ours[0], "JSON Lines", count / theirs[0], 1)
            yield Row("Its peak memory", ours[1], "JSON Lines", theirs[1], None, " MB", True)


def many_files() -> Iterator[Row]:
    examples = [{"text": x, "label": y} for x, y in zip(*corpus(_TWEETS), strict=True)]
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{n}.jsonl") for n in range(4000)]
        for n, path in enumerate(paths):
            path.write_text("".join(json.dumps(row) + "\n" for row in examples[10 * n :][:10]))
        few, many = _learn(*paths[:400])[0], _learn(*paths)[0]
    yield Row("`learn`, 4,000 files of 10 tweets", 4000 / many, "400 files", 400 / few, 1)


async def following() -> Row:
    """The longest that an answer waits while a snapshot of 100,000 tweets is replaced."""
    model = NaiveBayes()
    model.learn_many(*corpus(_TWEETS))
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.json"))
        async with ReadOnlyEngine(path, check_every_s=1000) as engine:
            longest = 0.0
            for _ in range(3):
                model.save(path)
                loading = asyncio.create_task(engine.refresh())
                while not loading.done():
                    started = time.perf_counter()
                    await asyncio.sleep(0.001)
                    await engine.predict("what a lovely day")
                    longest = max(longest, time.perf_counter() - started)
        started = time.perf_counter()
        load(path)
        blocking = time.perf_counter() - started
    work = "Longest wait for an answer during a reload"
    return Row(work, 1000 * longest, "`load` on the loop", 1000 * blocking, None, " ms", True)
