"""Runs with scripted checkpoints and crashes must end as an undisturbed run does."""

import random

import pytest
from commands import assert_holds, call, examples, write

from streamtext import load
from streamtext.jobs.driver import BlockingDriver
from streamtext.jobs.learn_files import FileTrainer
from streamtext.models.recipe import Recipe
from streamtext.records import Layout, RejectLog, shuffle
from streamtext.snapshot import Positions, SnapshotFile, resume

ROWS = examples(900)


class Crash(BaseException):
    pass


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(shuffle, "_BATCH", 100)


@pytest.fixture
def files(tmp_path):
    """One file for each label."""
    return [
        str(write(tmp_path / f"{label}.jsonl", [row for row in ROWS if row[1] == label]))
        for label in ("positive", "negative", "neutral")
    ]


def attempt(path, files, step, recipe=None, jobs=1, **options):
    """Learn, calling `step(run)` between batches. Returns whether the run reached its end."""
    with SnapshotFile(path) as file:
        run = BlockingDriver(file, resume(file, recipe or Recipe()), RejectLog())
        try:
            with run.running(jobs):
                FileTrainer(run, files, Layout(), lambda _: step(run)).learn(**options)
        except Crash:
            return False
    return True


def persevere(path, files, seed, **options):
    chance = random.Random(seed)

    def step(run):
        if chance.random() < 0.5:
            run.save()
        if run.examples and chance.random() < 0.5:
            raise Crash

    crashes = 0
    while not attempt(path, files, step, **options):
        crashes += 1
    assert crashes


def crash_past(count):
    def step(run):
        if run.examples >= count:
            run.save()
            raise Crash

    return step


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("options", [{}, {"shuffle": True}, {"jobs": 3}])
def test_every_example_counts_once(tmp_path, files, seed, options):
    persevere(tmp_path / "m", files, seed, **options)
    assert_holds(tmp_path / "m", ROWS)
    assert "nothing new" in call("learn", *files, "--model", tmp_path / "m").stdout


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_repeat_that_crashes_counts_each_example_twice_and_no_more(tmp_path, files, shuffle):
    call("learn", *files, "--model", tmp_path / "m")
    persevere(tmp_path / "m", files, 5, again=True, shuffle=shuffle)
    assert_holds(tmp_path / "m", ROWS * 2)
    call("learn", *files, "--model", tmp_path / "m", "--again")
    assert load(tmp_path / "m").examples == 3 * len(ROWS)


def test_a_linear_model_resumes_in_the_same_shuffled_order(tmp_path, files):
    call("learn", *files, "--model", tmp_path / "calm", "--algorithm", "logistic")
    persevere(tmp_path / "m", files, 1, recipe=Recipe("logistic"))
    calm, crashed = load(tmp_path / "calm"), load(tmp_path / "m")
    texts = [text for text, _ in examples(50, seed=9)]
    assert crashed.labels == calm.labels
    assert crashed.predict_proba_many(texts) == calm.predict_proba_many(texts)
    assert Positions.of(crashed).spans() == Positions.of(calm).spans()


def test_an_unfinished_shuffle_refuses_other_input_until_told(tmp_path, files):
    path = tmp_path / "m"
    assert not attempt(path, files, crash_past(200), shuffle=True)
    before = path.read_bytes()
    for changed in ([*files[:2]], [*files, "--label-map", "neutral=meh"]):
        assert "200 examples" in call("learn", *changed, "--model", path, status=2).stderr
    assert "part-way" in call("merge", path, "--model", tmp_path / "sum", status=2).stderr
    assert path.read_bytes() == before
    call("learn", files[0], "--model", path, "--again")
    assert load(path).examples == 200 + sum(label == "positive" for _, label in ROWS)
    assert "shuffle" not in Positions.of(load(path))


def test_a_partly_learned_file_is_not_unlearned(tmp_path):
    file = write(tmp_path / "a.jsonl", ROWS)
    assert not attempt(tmp_path / "m", [str(file)], crash_past(200))
    assert "only the first" in call("unlearn", file, "--model", tmp_path / "m", status=2).stderr
