"""The peers, each on its best path. Vowpal Wabbit and fastText get text tokenized beforehand."""

import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.harness import cpu_seconds
from streamtext import Features
from streamtext.text.tokenize.tokenizer import Tokenizer


def tokenized(texts: list[str]) -> list[str]:
    tokenizer = Tokenizer(Features())
    return [" ".join(tokenizer.tokens_of(text)) for text in texts]


def write_inputs(folder: Path, lines: list[str], labels: list[str]) -> tuple[Path, Path, str]:
    """Vowpal Wabbit's file, fastText's file, and the former's option for so many labels."""
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels), 1)}
    binary = len(numbers) == 2
    with (folder / "in.vw").open("w") as vw, (folder / "in.ft").open("w") as fasttext:
        for line, label in zip(lines, labels, strict=True):
            vw.write(f"{2 * numbers[label] - 3 if binary else numbers[label]} | {line}\n")
            fasttext.write(f"__label__{numbers[label]} {line}\n")
    return folder / "in.vw", folder / "in.ft", "--binary" if binary else f"--oaa {len(numbers)}"


def vowpal_wabbit(path: Path, task: str, ngrams: int) -> dict[str, Callable[[], object]]:
    """Calls that learn (which is test-then-train) and that predict, reading its own file."""
    from vowpalwabbit import Workspace

    model = path.with_suffix(f".{ngrams}")
    common = f"-d {path} --quiet" + (f" --ngram {ngrams}" if ngrams > 1 else "")
    Workspace(f"{common} {task} -f {model}").finish()
    return {
        "learn": lambda: Workspace(f"{common} {task}").finish(),
        "predict": lambda: Workspace(f"{common} -t -i {model}").finish(),
    }


def fasttext(path: Path, ngrams: int) -> tuple[float, float]:
    # Its wheel meets NaN on one thread unless fresh memory is zeroed, which this makes glibc do.
    os.environ["MALLOC_PERTURB_"] = "255"
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            return process.submit(_fasttext, path, ngrams).result()
    finally:
        del os.environ["MALLOC_PERTURB_"]


def _fasttext(path: Path, ngrams: int) -> tuple[float, float]:
    from fasttext import train_supervised

    def learn():
        return train_supervised(
            str(path), dim=10, epoch=1, thread=1, wordNgrams=ngrams, bucket=1 << 18, verbose=0
        )

    lines = [line.partition(" ")[2] for line in path.read_text().split("\n")[:-1]]
    model = learn()
    return cpu_seconds(learn, 2), cpu_seconds(lambda: model.predict(lines), 2)


def scikit_learn(texts: list[str], labels: list[str], ngrams: int) -> tuple[float, float]:
    from sklearn.feature_extraction.text import HashingVectorizer
    from sklearn.naive_bayes import MultinomialNB

    # Its default pattern would make one token of a Chinese sentence.
    pattern = r"[\u4e00-\u9fff]|\w\w+" if "\u4e00" <= texts[0][:1] <= "\u9fff" else r"\w\w+"
    hashed = HashingVectorizer(
        n_features=1 << 18,
        alternate_sign=False,
        norm=None,
        ngram_range=(1, ngrams),
        token_pattern=pattern,
    ).transform
    model, classes = MultinomialNB(), sorted(set(labels))
    return (
        cpu_seconds(lambda: model.partial_fit(hashed(texts), labels, classes), 1),
        cpu_seconds(lambda: model.predict(hashed(texts)), 1),
    )


def river_model(ngrams: int = 1):
    from river.feature_extraction import BagOfWords
    from river.naive_bayes import MultinomialNB

    return BagOfWords(ngram_range=(1, ngrams)) | MultinomialNB()
