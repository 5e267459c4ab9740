import random

import pytest
from click.testing import CliRunner

from streamtext import ConfigError, NaiveBayes, SourceError, load
from streamtext.cli import main
from streamtext.kafka.source import offsets
from streamtext.snapshot import Positions


@pytest.mark.parametrize("seed", range(20))
def test_every_offset_that_is_not_skipped_is_read_once_across_restarts(seed):
    chance = random.Random(seed)
    positions, skipped, read = Positions({}), set(), []
    edges = sorted(chance.sample(range(200), 8))
    for first, last in zip(edges[::2], edges[1::2], strict=True):
        offsets.skip(positions, "t", 0, first, last)
        skipped.update(range(first, last + 1))
    cursor = offsets.Cursor(positions, "t", 0, 0)
    while cursor.offset < 200:
        spans = cursor.advance(min(200, cursor.offset + chance.randrange(30)))
        if chance.random() < 0.3:  # a crash before the batch is learned
            cursor = offsets.Cursor(positions, "t", 0, 0)
            continue
        for span in spans:
            positions.add(span)
            read += range(span.start, span.end)
    assert read == sorted(set(range(200)) - skipped)


def test_an_expired_gap_is_an_error_until_it_is_skipped():
    positions = Positions({})
    offsets.skip(positions, "t", 0, 10, 19)
    offsets.skip(positions, "t", 0, 30, 39)
    assert offsets.Cursor(positions, "t", 0, 15).offset == 20
    with pytest.raises(SourceError, match="offsets 20 to 29 of t partition 0 expired"):
        offsets.Cursor(positions, "t", 0, 50)
    assert offsets.skip_expired(positions, "t", 0, 50) == 20
    assert offsets.Cursor(positions, "t", 0, 50).offset == 50


def test_a_range_must_run_forwards():
    with pytest.raises(ConfigError, match="not a range"):
        offsets.skip(Positions({}), "t", 0, 5, 4)


def test_skip_starts_a_model_only_when_told_to(tmp_path):
    path = tmp_path / "model.json"

    def skip(*more):
        return CliRunner().invoke(main, ["skip", "--model", str(path), "--topic", "t", *more])

    span = ["--partition", "1", "--from", "5", "--to", "9"]
    assert "add --new" in skip(*span).output and not path.exists()
    assert skip(*span, "--new", "--features", "words").exit_code == 0
    assert Positions.of(load(path)).ranges("kafka:t:1") == [(5, 10)]
    assert "give --partition" in skip(*span[:4]).output
    assert "give --partition" in skip(*span, "--forget").output
    NaiveBayes().save(path)
    assert "never read topic t" in skip("--forget").output
