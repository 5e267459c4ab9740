"""Runs the training commands in this process, which is much quicker than `support.run`."""

import json

from click.testing import CliRunner
from support import made_up

from streamtext import NaiveBayes, load
from streamtext.cli import main


def call(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def examples(count, seed=0):
    return list(zip(*made_up(count, seed=seed), strict=True))


def line(row):
    """An example as a line of 1 kB, so that a few hundred make several batches."""
    if isinstance(row, tuple):
        row = {"text": row[0], "label": row[1]}
    return (row if isinstance(row, str) else json.dumps(row | {"pad": "." * 1000})) + "\n"


def write(path, rows):
    path.write_text("".join(map(line, rows)))
    return path


def assert_holds(path, rows):
    """The snapshot has exactly the counts of one pass over `rows`."""
    expected, found = NaiveBayes(), load(path)
    expected.learn_many([text for text, _ in rows], [label for _, label in rows])
    assert found.labels == expected.labels
    assert found.counts() == expected.counts()
