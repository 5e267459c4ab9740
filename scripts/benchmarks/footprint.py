"""Memory for each feature, and the time to start, each in a process of its own."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Row, corpus, process_seconds
from streamtext import NaiveBayes

_GROWTH = """
import os, sys
from benchmarks.harness import corpus
from benchmarks.peers import river_model
from streamtext import NaiveBayes

def resident():
    return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE")

texts, labels = corpus("tweeteval_sentiment")
ours, ngrams = sys.argv[1] == "streamtext", int(sys.argv[2])
model = NaiveBayes("bigrams" if ngrams == 2 else "words") if ours else river_model(ngrams)
if ngrams == 1:  # made-up words: the corpus has too few for their memory to stand out
    texts = [" ".join(f"w{n}x{k}" for k in range(10)) for n in range(len(labels))]
before = resident()
for text, label in zip(texts, labels):
    model.learn_one(text, label)
features = model.feature_count if ours else len(model["MultinomialNB"].feature_counts)
print((resident() - before) / features)
"""


def run() -> Iterator[Row]:
    for ngrams, what in ((2, "words and pairs of tweets"), (1, "made-up words")):
        ours, theirs = (
            float(subprocess.check_output([sys.executable, "-c", _GROWTH, who, str(ngrams)]))
            for who in ("streamtext", "river")
        )
        work = f"resident bytes for each feature, 3 labels, {what}"
        yield Row(work, ours, "River", theirs, 4, unit=" B", lower_is_better=True)

    model = NaiveBayes()
    model.learn_many(*(column[:1000] for column in corpus("tweeteval_sentiment")))
    with TemporaryDirectory() as folder:
        model.save(path := Path(folder) / "model.json")
        (request := Path(folder) / "request.jsonl").write_text('{"text": "lovely day"}\n')
        predict = [sys.executable, "-m", "streamtext", "predict", request, "--model", path]
        ours = process_seconds(predict, 7)
    theirs = process_seconds([sys.executable, "-c", "import river.naive_bayes"], 7)
    work = "`predict` of one line, on a model of 1,000 tweets"
    yield Row(work, ours, "importing River's", theirs, 4, unit=" s", lower_is_better=True)
