"""Reading records and writing replies: beside orjson and csv alone, and as a whole process."""

import csv
import sys
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import cycle, islice
from pathlib import Path

import orjson

from benchmarks.harness import Row, corpus, cpu_seconds, piped, process_seconds
from streamtext import NaiveBayes
from streamtext.records import ExampleParser, InputFile, Layout, Messages, RequestParser

MILLION = 1_000_000
# The wheel has no command, so this does what `fasttext predict-prob MODEL FILE -1` does.
FASTTEXT = """
import sys, itertools, fasttext
action, data, path = sys.argv[1:]
if action == "train":
    fasttext.train_supervised(data, dim=10, epoch=1, thread=1, verbose=0).save_model(path)
else:
    model, lines = fasttext.load_model(path), open(data)
    while part := list(itertools.islice(lines, 1000)):
        for labels, chances in zip(*model.f.multilinePredict(part, -1, 0.0, "strict")):
            print(*labels, *chances.tolist())
"""


def _drain(items: Iterable[object]) -> None:
    deque(items, maxlen=0)


def _in_process(folder: Path, model: NaiveBayes, lines: list[bytes]) -> Iterator[Row]:
    def row(work: str, ours, peer: str, theirs) -> Row:
        rates = [len(lines) / cpu_seconds(lambda f=f: _drain(f()), 5) for f in (ours, theirs)]
        return Row(work, rates[0], peer, rates[1])

    runs = [Messages(lines[at : at + 1000]) for at in range(0, len(lines), 1000)]
    parse = ExampleParser(Layout()).parse
    yield row(
        "messages to examples",
        lambda: map(parse, runs),
        "orjson.loads alone",
        lambda: map(orjson.loads, lines),
    )
    requests = RequestParser(Layout()).parse(runs[0])
    requests.answer(model)
    replies = [requests.reply(at) for at in range(len(requests))]
    yield row(
        "answers to replies",
        lambda: (requests.replies() for _ in runs),
        "orjson.dumps alone",
        lambda: (_drain(map(orjson.dumps, replies)) for _ in runs),
    )
    with open(table := folder / "examples.csv", "w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *(orjson.loads(x).values() for x in lines)])
    yield row(
        "a CSV file to examples",
        lambda: InputFile(table).batches(),
        "csv.DictReader alone",
        lambda: csv.DictReader(table.read_text().splitlines(keepends=True)),
    )


def _write(path: Path, lines: Iterable[str], count: int) -> Path:
    with open(path, "w") as file:
        file.writelines(f"{line}\n" for line in islice(cycle(lines), count))
    return path


def _whole_process(folder: Path, texts: list[str], labels: list[str]) -> Iterator[Row]:
    """The peers are given their own formats, with the text already lower-cased and cleaned."""
    words = [" ".join(text.lower().replace(":", " ").replace("|", " ").split()) for text in texts]
    classes = sorted(set(labels))
    examples = list(zip(words, labels, strict=True))
    requests = _write(
        folder / "q.jsonl", (orjson.dumps({"text": x}).decode() for x in texts), MILLION
    )
    predict = [sys.executable, "-m", "streamtext", "predict", "--model", folder / "model.json"]
    own = process_seconds([*predict, requests])
    through_pipe = process_seconds(piped(requests, predict))

    fasttext = [sys.executable, "-c", FASTTEXT]
    training = _write(folder / "ft", (f"__label__{y} {x}" for x, y in examples), len(texts))
    process_seconds(["env", "MALLOC_PERTURB_=255", *fasttext, "train", training, folder / "bin"], 1)
    asked = _write(folder / "q.ft", words, MILLION)
    seconds = {"fastText": process_seconds([*fasttext, "predict", asked, folder / "bin"], 2)}

    vowpal = [
        sys.executable,
        "-c",
        "import sys, vowpalwabbit as v; v.Workspace(sys.argv[1]).finish()",
    ]
    training = _write(
        folder / "vw", (f"{classes.index(y) + 1} | {x}" for x, y in examples), len(texts)
    )
    options = f"--oaa {len(classes)} --loss_function logistic --probabilities --quiet"
    process_seconds([*vowpal, f"{options} -d {training} -f {folder}/vw.bin"], 1)
    asked = _write(folder / "q.vw", (f"| {x}" for x in words), MILLION)
    options = f"--quiet -t -i {folder}/vw.bin -d {asked} -p /dev/stdout"
    seconds["Vowpal Wabbit"] = process_seconds([*vowpal, options], 2)

    for peer, theirs in seconds.items():
        work = "`predict`, a million lines with probabilities, `words`, whole process"
        yield Row(work, MILLION / own, peer, MILLION / theirs, 2)
    yield Row("the same from a pipe, with `cat`", MILLION / through_pipe, "a file", MILLION / own)


def run() -> Iterator[Row]:
    texts, labels = corpus("tweeteval_sentiment")
    model = NaiveBayes("words")
    model.learn_many(texts, labels)
    lines = [orjson.dumps({"text": x, "label": y}) for x, y in zip(texts, labels, strict=True)]
    with tempfile.TemporaryDirectory() as name:
        model.save(Path(name) / "model.json")
        yield from _in_process(Path(name), model, lines[: len(lines) // 1000 * 1000])
        yield from _whole_process(Path(name), texts, labels)
