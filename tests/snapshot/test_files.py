import errno
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from faults import no_room_past
from support import made_up

from streamtext import ConfigError, NaiveBayes, SnapshotError, load
from streamtext.errors import DamagedSnapshot
from streamtext.models.recipe import Recipe
from streamtext.snapshot import Positions, SnapshotFile, Span, resume


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def trained(count):
    model = NaiveBayes()
    model.learn_many(*made_up(count))
    Positions.of(model).add(Span("s", 0, count))
    return model


def saved(path, *counts):
    for count in counts:
        trained(count).save(path)


def contents(path):
    """How many examples each file in the folder has, by its suffix."""
    return {f.name.removeprefix(path.name): load(f).examples for f in path.parent.iterdir()}


def opened(path, start=None):
    with SnapshotFile(path) as file:
        return resume(file, start or Recipe())


def test_the_last_few_are_kept_and_an_equal_save_pushes_none_out(path):
    saved(path, 1, 2, 3, 4, 4, 4)
    assert contents(path) == {"": 4, ".1": 3, ".2": 2}
    assert [kept.next("s") for kept in SnapshotFile(path).kept_positions()] == [4, 3, 2]
    path.with_suffix(".json.1").write_text("")
    assert [kept.next("s") for kept in SnapshotFile(path).kept_positions()] == [4, 2]


def test_none_need_be_kept(path):
    with SnapshotFile(path, keep=0) as file:
        trained(1).save_to(file)
        trained(2).save_to(file)
    assert contents(path) == {"": 2}


def test_only_the_owner_may_read_unless_they_share_it(path):
    path.touch(0o644)
    saved(path, 1)
    assert path.stat().st_mode & 0o777 == 0o600
    path.chmod(0o640)
    saved(path, 2)
    assert path.stat().st_mode & 0o777 == 0o640


def test_a_link_is_followed_and_folders_are_made(path):
    path.symlink_to(path.parent / "a" / "b" / "real.json")
    saved(path, 1, 2)
    assert path.is_symlink()
    assert load(path.parent / "a" / "b" / "real.json.1").examples == 1


def test_a_folder_or_a_pipe_is_not_replaced(path):
    os.mkfifo(path)
    for target in path, path.parent:
        with pytest.raises(SnapshotError, match="name a file"):
            saved(target, 1)
    assert path.is_fifo()


def test_a_volume_without_hard_links_works(path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "no links here")

    monkeypatch.setattr(os, "link", refuse)
    saved(path, 1, 2, 3)
    assert contents(path) == {"": 3, ".1": 2, ".2": 1}
    assert {file.stat().st_mode & 0o777 for file in path.parent.iterdir()} == {0o600}


def test_a_full_disk_leaves_every_snapshot_as_it_was(path):
    saved(path, 1, 2)
    model = trained(300)
    for room in 0, 9000, len(model.to_bytes()) - 1:
        with no_room_past(room), pytest.raises(SnapshotError, match=r"cannot write.*unchanged"):
            model.save(path)
        assert contents(path) == {"": 2, ".1": 1}
    model.save(path)
    assert contents(path) == {"": 300, ".1": 2, ".2": 1}


def test_a_crash_at_any_step_of_a_save_leaves_the_old_snapshot_or_the_new(tmp_path, monkeypatch):
    path = tmp_path / "live" / "model.json"
    saved(path, 1, 2, 3)
    crashes = []

    def watched(call):
        def step(*arguments, **options):
            crashes.append(shutil.copytree(path.parent, tmp_path / str(len(crashes))))
            return call(*arguments, **options)

        return step

    with monkeypatch.context() as patch:
        for name in "fsync", "link", "replace", "unlink":
            patch.setattr(os, name, watched(getattr(os, name)))
        saved(path, 4)
    found = [opened(folder / path.name).examples for folder in crashes]
    assert [count for count, _ in itertools.groupby(found)] == [3, 4]
    for folder, count in zip(crashes, found, strict=True):
        saved(folder / path.name, 5)
        assert contents(folder / path.name).keys() == {"", ".1", ".2"}
        assert load(folder / "model.json.1").examples == count


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b'"examples":3', b'"examples":4'),
        lambda data: b"",
        lambda data: bytes(len(data)),
        lambda data: b"anything else",
    ],
)
def test_a_damaged_snapshot_gives_way_to_the_previous_one_and_is_kept(path, damage, caplog):
    saved(path, 1, 2, 3)
    damaged = damage(path.read_bytes())
    path.write_bytes(damaged)
    assert opened(path).examples == 2
    (aside,) = path.parent.glob("*.damaged-*")
    assert aside.read_bytes() == damaged
    assert "Using the previous snapshot, model.json.1" in caplog.text
    assert aside.name in caplog.text
    aside.unlink()
    saved(path, 4)
    assert contents(path) == {"": 4, ".1": 2, ".2": 1}


def test_two_damaged_give_way_to_the_third_and_three_stop_the_start(path):
    saved(path, 1, 2, 3)
    for suffix in ".json", ".json.1":
        path.with_suffix(suffix).write_text('{"format":"stream')
    with pytest.raises(DamagedSnapshot, match=r"before it is .*model\.json\.1"):
        load(path)
    assert opened(path).examples == 1
    path.write_text('{"format":"stream')
    with pytest.raises(DamagedSnapshot, match="no earlier snapshot is good"):
        opened(path)
    assert path.read_text() == '{"format":"stream'


def test_a_newer_version_is_refused_and_not_taken_for_damage(path):
    saved(path, 1, 2)
    newer = path.read_bytes().replace(b'"version":2,', b'"version":3,', 1)
    path.write_bytes(newer)
    with pytest.raises(SnapshotError, match=r"version 3.*upgrade"):
        opened(path)
    assert path.read_bytes() == newer


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (lambda: NaiveBayes("words"), "other settings"),
        (lambda: Recipe(settings={"alpha": 2.0}), r"alpha \(1.0 there, 2.0 here\)"),
        (lambda: Recipe("complement"), "variant"),
        (lambda: trained(1), "one would be lost"),
    ],
)
def test_a_start_that_contradicts_the_snapshot_is_refused(path, start, message):
    saved(path, 2)
    with pytest.raises(ConfigError, match=message):
        opened(path, start())
    assert contents(path) == {"": 2}


def test_limits_may_differ_from_the_snapshot(path):
    saved(path, 2)
    assert opened(path, NaiveBayes(max_labels=7)).settings["max_labels"] == 7


def test_a_second_process_is_refused_until_the_first_is_killed(path):
    program = "import sys, streamtext.snapshot as s\nwith s.SnapshotFile(sys.argv[1]): input('!')"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program, path], **pipes) as first:
        assert first.stdout.read(1) == b"!"
        for _ in range(2):
            with pytest.raises(SnapshotError, match="in use by another writer"):
                saved(path, 1)
        first.kill()
    saved(path, 1)
    assert contents(path) == {"": 1}


def test_threads_that_save_to_one_path_take_turns(path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda count: saved(path, count), range(1, 9)))
    assert len(set(contents(path).values())) == 3


def test_missing_permissions_are_named():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        model = trained(1)
        model.save(path)
        path.chmod(0)
        path.parent.chmod(0o555)
        user = os.geteuid()
        os.seteuid(user or 65534)  # root is denied nothing
        try:
            with pytest.raises(SnapshotError, match=r"cannot read.*Permission denied"):
                load(path)
            with pytest.raises(SnapshotError, match=r"cannot write.*Permission denied"):
                model.save(path)
        finally:
            os.seteuid(user)


def test_retired_models_are_written_beside_it_and_a_few_are_kept(path):
    model = trained(9)
    model.retired += [trained(1), trained(2)]
    with no_room_past(0), pytest.raises(SnapshotError):
        model.save(path)
    assert len(model.retired) == 2
    model.save(path)
    assert contents(path) == {"": 9, ".retired-1": 2, ".retired-2": 1}
    model.retired += [trained(count) for count in (3, 4, 5, 6)]
    model.save(path)
    assert contents(path) == {"": 9, ".retired-1": 6, ".retired-2": 5, ".retired-3": 4}
    assert model.retired == []
