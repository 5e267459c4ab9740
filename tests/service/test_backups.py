import asyncio
import json
import logging
import os
import secrets
import shutil
import socket
import subprocess
import threading
import time
import traceback
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

import pytest
from faults import until
from support import COMMAND, lacking, made_up

from streamtext import ConfigError, Engine, NaiveBayes, SnapshotError, load
from streamtext.service import backups
from streamtext.service.backup_store import expired
from streamtext.service.backups import Backups

KEY, SECRET = "test-key-id", "test-secret-8f3a91"


@pytest.fixture(scope="module")
def environment():
    """Only these credentials, and no look-up of others."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
            patch.delenv(name)
        for name, value in {
            "EC2_METADATA_DISABLED": "true",
            "CONFIG_FILE": os.devnull,
            "SHARED_CREDENTIALS_FILE": os.devnull,
            "ACCESS_KEY_ID": KEY,
            "SECRET_ACCESS_KEY": SECRET,
            "DEFAULT_REGION": "us-east-1",
            "MAX_ATTEMPTS": "1",
        }.items():
            patch.setenv(f"AWS_{name}", value)
        patch.setenv("no_proxy", "127.0.0.1")
        yield patch


@pytest.fixture(scope="module")
def s3(environment, tmp_path_factory):
    """SeaweedFS on loopback, with a bucket named `models`."""
    import s3fs

    if not shutil.which("weed"):
        lacking("the S3 tests need SeaweedFS's weed")
    folder = tmp_path_factory.mktemp("s3")
    identities = [
        {"name": key, "credentials": [{"accessKey": key, "secretKey": SECRET}], "actions": actions}
        for key, actions in (("admin", ["Admin"]), (KEY, ["List", "Read", "Write"]))
    ]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
    with ExitStack() as sockets:
        ports = {
            f"{part}.port{kind}": sockets.enter_context(
                socket.create_server(("127.0.0.1", 0))
            ).getsockname()[1]
            for part in ("master", "volume", "filer", "s3")
            for kind in ("", ".grpc")
        }
    options = ports | {
        "dir": folder,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "s3": "true",
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
        "master.electionTimeout": "200ms",
        "master.heartbeatInterval": "50ms",
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 64,
        "volume.max": 40,
        "volume.minFreeSpace": "10MiB",
    }
    environment.setenv("AWS_ENDPOINT_URL", endpoint := f"http://127.0.0.1:{ports['s3.port']}")
    # Not our variables, since it would make their key an admin's.
    plain = {"PATH": os.environ["PATH"]}
    command = ["weed", "server", *[f"-{name}={value}" for name, value in options.items()]]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=plain, stdout=log, stderr=log) as server,
    ):
        try:
            while True:
                assert server.poll() is None, (folder / "log").read_text()
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", ports["s3.port"])) == 0:
                        break
                time.sleep(0.1)
            system = s3fs.S3FileSystem(
                key="admin", secret=SECRET, endpoint_url=endpoint, use_listings_cache=False
            )
            system.mkdir("models")
            for _ in range(2):  # a new server holds its first requests back for some seconds
                system.pipe_file("models/first", b"data")
                system.cat_file("models/first")
                system.rm_file("models/first")
            yield system
        finally:
            server.kill()
            for port in ports.values():
                for leftover in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                    leftover.unlink()


@pytest.fixture(params=["folder", pytest.param("s3", marks=pytest.mark.compiled_only)])
def store(request, tmp_path):
    """A file system, and a new URL in it."""
    import fsspec

    if request.param == "s3":
        return request.getfixturevalue("s3"), f"s3://models/{secrets.token_hex(4)}/"
    return fsspec.filesystem("file"), f"file://{tmp_path}/backups/"


@asynccontextmanager
async def replica(url, path, options=None):
    engine = Engine(NaiveBayes("words"), snapshot=path)
    async with Backups(url, options).protecting(engine) as engine.backups, engine:
        yield engine


async def learned(url, path, count=1):
    """Run a replica that learns `count` examples. Returns how many it started with."""
    async with replica(url, path) as engine:
        for _ in range(count):
            await engine.learn("a text", "a label")
    assert engine.backups.error is None
    return engine.model.examples - count


async def test_a_new_replica_starts_from_the_newest_and_a_few_are_kept(store, tmp_path):
    system, url = store
    assert await learned(url, tmp_path / "empty", 0) == 0
    assert system.find(url) == []
    system.pipe_file(f"{url}notes.json", b"not ours")
    assert [await learned(url, tmp_path / str(n)) for n in range(6)] == list(range(6))
    *names, notes = system.find(url)
    assert notes.endswith("notes.json")
    # One more is kept if an hour has just ended.
    assert [load(system.cat_file(name)).examples for name in names[-3:]] == [4, 5, 6]
    assert len(names) <= 4
    assert (tmp_path / "5.1").stat().st_mode & 0o777 == 0o600
    assert await learned(url, tmp_path / "0", 0) == 1  # a local snapshot comes first


async def test_a_damaged_or_unfinished_backup_is_passed_over(store, tmp_path, caplog):
    system, url = store
    for _ in range(2):
        await learned(url, tmp_path / "first")
    older, newer = system.find(url)
    system.pipe_file(newer.replace(".json", ".part"), system.cat_file(newer))
    system.pipe_file(newer, system.cat_file(newer)[:-100])
    async with Backups(url).protecting(Engine(NaiveBayes(), snapshot=tmp_path / "second")):
        assert load(tmp_path / "second").examples == 1
    assert "cut short" in caplog.text
    whole = system.cat_file(older)
    for data, message in [
        (b"rubbish", "no backup in .* is good"),
        (whole.replace(b'"version":2,', b'"version":9,', 1), "upgrade streamtext"),
    ]:
        system.pipe_file(older, data)
        with pytest.raises(SnapshotError, match=message):
            await learned(url, tmp_path / "third")
    assert not (tmp_path / "third").exists()


async def test_replicas_share_a_url(store, tmp_path):
    system, url = store

    async def run(name):
        async with replica(url, tmp_path / name) as engine:
            for _ in range(4):
                before = engine.backups.uploaded_at
                await engine.learn("a text", name)
                await engine.checkpoint()
                await until(
                    lambda b=before: engine.backups.uploaded_at != b or engine.backups.error
                )
                assert engine.backups.error is None

    async def join():
        for n in range(5):
            await learned(url, tmp_path / f"joiner{n}", 0)

    await asyncio.gather(run("a"), run("b"), run("c"), join())
    await learned(url, tmp_path / "last")
    assert 3 <= len(system.find(url)) <= 4
    assert all(load(system.cat_file(name)).examples for name in system.find(url))


async def test_a_clock_that_is_behind_does_not_hide_a_newer_backup(store, tmp_path):
    system, url = store
    await learned(url, tmp_path / "first")
    system.mv(system.find(url)[0], f"{url}29990101T000000.000000Z-00000000.json")
    assert [await learned(url, tmp_path / name) for name in "ab"] == [1, 2]


@pytest.mark.compiled_only
async def test_a_snapshot_of_many_blocks_comes_back_whole(s3, tmp_path):
    async with replica("s3://models/large", tmp_path / "first") as engine:
        await engine.learn("a text", "a label")
        engine.model.attachments["padding"] = secrets.token_hex(6 << 20)
    await learned("s3://models/large", tmp_path / "second", 0)
    assert (tmp_path / "second").read_bytes() == (tmp_path / "first").read_bytes()


@pytest.mark.compiled_only
def test_serve_uploads_as_it_stops_and_another_starts_from_that(s3, tmp_path):
    model = NaiveBayes()
    model.learn_many(*made_up(20))
    model.save(tmp_path / "first")
    options = ["--http", "127.0.0.1:0", "--no-drift", "--backup", "s3://models/served"]
    for name in "first", "second":
        command = [*COMMAND, "serve", "--model", tmp_path / name, *options]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as service:
            ready = next((line for line in service.stderr if "ready" in line), "")
            service.terminate()
            rest = service.stderr.read()
        assert ("with 20 examples" in ready, service.returncode) == (True, 0), rest
        assert "Traceback" not in rest
    assert load(tmp_path / "second").counts() == model.counts()


@pytest.mark.compiled_only
@pytest.mark.parametrize(
    ("url", "options", "message"),
    [
        ("s3://models/x", {"key": KEY, "secret": f"wrong-{SECRET}"}, "access is denied"),
        ("s3://models/x", {"key": f"wrong-{KEY}", "secret": SECRET}, "access is denied"),
        ("s3://mistyped/x", None, "write to s3://mistyped/x: (no such bucket|access is denied)"),
        (f"s3://{KEY}:{SECRET}@models/x", None, "takes no credentials"),
        (f"nonesuch://me:{SECRET}@127.0.0.1/x?token={SECRET}", None, "'nonesuch://127.0.0.1/x'"),
        (f"nonesuch://127.0.0.1/x?token=a@{SECRET}", None, "not one that fsspec knows"),
    ],
)
async def test_a_wrong_url_or_key_stops_a_new_replica_and_shows_no_secret(
    s3, tmp_path, caplog, url, options, message
):
    caplog.set_level(logging.DEBUG)
    with pytest.raises((ConfigError, SnapshotError), match=message) as raised:
        async with replica(url, tmp_path / "m", options):
            pass
    shown = caplog.text + "".join(traceback.format_exception(raised.value))
    assert SECRET not in shown
    assert KEY not in shown


async def test_a_store_that_fails_stops_no_learning_and_is_tried_again(tmp_path, monkeypatch):
    monkeypatch.setattr(backups, "_RETRY_S", 0.01)
    NaiveBayes("words").save(tmp_path / "m")
    (tmp_path / "store").touch()
    async with replica(f"{tmp_path}/store/backups", tmp_path / "m") as engine:
        await engine.learn("a text", "a label")
        await engine.checkpoint()
        await until(lambda: engine.backups.error)
        assert "Not a directory" in engine.backups.error
        (tmp_path / "store").unlink()
        await until(lambda: engine.backups.error is None)
    (backup,) = (tmp_path / "store" / "backups").iterdir()
    assert (load(backup).examples, backup.stat().st_mode & 0o777) == (1, 0o600)


async def test_a_store_that_hangs_holds_up_neither_learning_nor_the_exit(
    tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(backups, "_STORE_TIMEOUT_S", 0.01)
    release = threading.Event()
    monkeypatch.setattr(shutil, "copyfileobj", lambda *_: release.wait())
    async with replica(f"{tmp_path}/backups", tmp_path / "m") as engine:
        for _ in range(3):
            await engine.learn("a text", "a label")
            await engine.checkpoint()
    assert load(tmp_path / "m").examples == 3
    assert not list(tmp_path.glob("backups/*.json"))
    assert "not backed up" in caplog.text
    release.set()


def test_the_newest_and_the_last_of_recent_hours_and_days_are_kept():
    def name(moment, kind="json"):
        return f"202501{moment}00.000000Z-0123abcd.{kind}"

    every = [f"{d:02}T{h:02}{m:02}" for d in range(1, 6) for h in range(24) for m in (0, 20, 40)]
    names = [*map(name, every), name("01T0000", "part"), name("05T2300", "part")]
    kept = ["03T2340", "04T2340", "05T2140", "05T2240", "05T2300", "05T2320", "05T2340"]
    assert set(names) - set(expired(names)) == {*map(name, kept), name("05T2300", "part")}
