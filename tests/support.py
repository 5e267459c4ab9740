"""What many tests need: corpora, made-up examples, and the command line."""

import gzip
import json
import os
import random
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from streamtext.records import ExampleParser, Layout
from streamtext.records.messages import submitted

COMMAND = [sys.executable, "-m", "streamtext"]


def lacking(reason):
    """Skip for want of something that CI must have."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def corpus_path(name):
    folder = os.environ.get("STREAMTEXT_CORPORA")
    if not folder:
        lacking("STREAMTEXT_CORPORA does not name a folder of corpora")
    return Path(folder) / f"{name}.jsonl.gz"


@cache
def records(name):
    with gzip.open(corpus_path(name)) as lines:
        return [json.loads(line) for line in lines]


def corpus(name, most=None):
    rows = records(name)[:most]
    return [row["text"] for row in rows], [row["label"] for row in rows]


def made_up(count, labels=("positive", "negative", "neutral"), seed=0):
    """Texts of common words and a few that lean towards their label, with their labels."""
    chance = random.Random(seed)
    texts, answers = [], []
    for _ in range(count):
        label = chance.randrange(len(labels))
        words = [f"w{int(chance.paretovariate(0.6))}" for _ in range(chance.randint(2, 8))]
        for _ in range(2):
            leaning = label if chance.random() < 0.8 else chance.randrange(len(labels))
            words.append(f"c{leaning}x{chance.randrange(12)}")
        chance.shuffle(words)
        texts.append(" ".join(words))
        answers.append(labels[label])
    return texts, answers


def write_examples(path, texts, labels):
    """Write a JSON Lines file of examples, and return its path."""
    lines = [json.dumps({"text": x, "label": y}) + "\n" for x, y in zip(texts, labels, strict=True)]
    path.write_text("".join(lines))
    return path


def run(*arguments, status=0, **options):
    """Run the command line in a process of its own, and check how it ends."""
    options = {"capture_output": True, "text": True, "timeout": 200} | options
    result = subprocess.run([*COMMAND, *map(str, arguments)], **options)
    assert result.returncode == status, result.stderr
    assert "Traceback" not in str(result.stderr), result.stderr
    return result


async def submit(target, messages):
    """Give (key, JSON) messages to a journal or a service, as /learn does."""
    batch = ExampleParser(Layout()).parse(submitted([value for _, value in messages]))
    return await target.submit(messages, batch)
