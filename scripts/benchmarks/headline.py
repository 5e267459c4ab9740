"""The default model against Vowpal Wabbit, on texts that neither has learned."""

import random
import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import corpus, in_turns
from streamtext import NaiveBayes

CORPORA = ("tweeteval_sentiment", "sentiment140_100k", "20newsgroups", "banking77")
_words = re.compile(r"\w+").findall


def tables() -> Iterator[list[list[str]]]:
    head = ["Work", "Texts a second", "Against VW from raw text", "Against VW on ready tokens"]
    with TemporaryDirectory() as folder:
        yield [head, *(row for name in CORPORA for row in _rows(name, Path(folder)))]


def _write(path: Path, texts: list[str], marks: list[object]) -> None:
    """The cheapest tokenizing that Python has."""
    pairs = zip(texts, marks, strict=True)
    path.write_text("".join([f"{mark} | {' '.join(_words(x.lower()))}\n" for x, mark in pairs]))


def _vw(options: str) -> None:
    from vowpalwabbit import Workspace

    Workspace(f"--quiet {options}").finish()


def _rows(name: str, folder: Path) -> Iterator[list[str]]:
    examples = list(zip(*corpus(name), strict=True))
    random.Random(0).shuffle(examples)
    texts = [text.encode().decode() for text, _ in examples]  # in memory in their new order
    cut = len(texts) * 2 // 3
    old, new, labels = texts[:cut], texts[cut:], [label for _, label in examples[:cut]]
    numbers = {label: n for n, label in enumerate(dict.fromkeys(labels), 1)}
    binary = len(numbers) == 2
    marks: list[object] = [2 * numbers[y] - 3 if binary else numbers[y] for y in labels]
    learn = f"-d {folder}/old --ngram 2 " + ("--binary" if binary else f"--oaa {len(numbers)}")
    _write(folder / "old", old, marks)
    _vw(f"{learn} -f {folder}/model")
    model = NaiveBayes()
    model.learn_many(old, labels)
    works = {
        ("learn", "tokenize"): lambda: _write(folder / "old", old, marks),
        ("learn", "VW"): lambda: _vw(learn),
        ("learn", "ours"): lambda: NaiveBayes().learn_many(old, labels),
        ("predict", "tokenize"): lambda: _write(folder / "new", new, [""] * len(new)),
        ("predict", "VW"): lambda: _vw(f"-d {folder}/new -t -i {folder}/model"),
        ("predict", "ours"): lambda: model.predict_many(new),
    }
    seconds = in_turns(works, 7)
    for verb, count in (("learn", len(old)), ("predict", len(new))):
        ours, ready = seconds[verb, "ours"], seconds[verb, "VW"]
        ratios = [f"{theirs / ours:.1f}x" for theirs in (ready + seconds[verb, "tokenize"], ready)]
        yield [f"`{verb}_many`, {name}", f"{float(f'{count / ours:.3g}'):,.0f}", *ratios]
