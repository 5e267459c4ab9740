"""Evaluation and the River bridge, against River's own."""

import gzip
import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from river import evaluate as progressive
from river import feature_extraction, metrics, naive_bayes

from benchmarks.harness import Row, corpus, corpus_path, cpu_seconds, process_seconds
from streamtext import NaiveBayes
from streamtext import river as bridge
from streamtext.evaluation.assess import evaluate
from streamtext.metrics.stream_metrics import StreamMetrics

_CORPUS = "sentiment140_100k"
_FOR_RIVER = 10_000


def run() -> Iterator[Row]:
    texts, labels = corpus(_CORPUS)
    pairs = list(zip(texts, labels, strict=True))[:_FOR_RIVER]

    def in_river(make) -> float:
        score = progressive.progressive_val_score
        return len(pairs) / cpu_seconds(lambda: score(pairs, make(), metrics.Accuracy()), 2)

    river = in_river(lambda: feature_extraction.BagOfWords() | naive_bayes.MultinomialNB())
    bare = len(texts) / cpu_seconds(lambda: NaiveBayes().test_then_learn(texts, labels))
    full = len(texts) / cpu_seconds(lambda: evaluate(NaiveBayes(), texts, labels))
    yield Row("evaluate, with every figure", full, "test_then_learn alone", bare)
    with TemporaryDirectory() as folder:
        file = Path(folder) / "examples.jsonl"
        file.write_bytes(gzip.decompress(corpus_path(_CORPUS).read_bytes()))
        seconds = process_seconds([sys.executable, "-m", "streamtext", "evaluate", file, "--json"])
    work = "`streamtext evaluate --json`, the whole process"
    yield Row(work, len(texts) / seconds, "River, accuracy alone", river, target=2)
    yield Row("progressive_val_score", in_river(bridge.NaiveBayes), "River", river, target=2)

    def transforming(transformer) -> float:
        def work() -> None:
            deque(map(transformer.clone().transform_one, texts), 0)

        return len(texts) / cpu_seconds(work, 2)

    ours = transforming(bridge.TextFeatures("bigrams"))
    theirs = transforming(feature_extraction.BagOfWords(ngram_range=(1, 2)))
    yield Row("words and pairs as a River transformer", ours, "BagOfWords", theirs, target=2)

    model = NaiveBayes()
    starts = range(0, len(texts), 300)
    slices = [model.test_then_learn(texts[i : i + 300], labels[i : i + 300]) for i in starts]
    kept = len(texts) / cpu_seconds(lambda: list(map(StreamMetrics(detector="adwin").add, slices)))
    yield Row("an engine's figures and drift alarms", kept, "test_then_learn alone", bare)
