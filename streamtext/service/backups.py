"""Copies of a service's snapshots in a folder that fsspec can reach, such as an S3 prefix.

Replicas share the folder without a lock. Each upload has a name of its own, which sorts after
all that it could see and appears only when the copy is whole. Any replica may delete old ones.
"""

import asyncio
import concurrent.futures
import contextlib
import logging
import os
import re
import secrets
import shutil
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self, TypeVar

from streamtext.engine import Engine
from streamtext.engine.pacing import uninterrupted
from streamtext.errors import ConfigError, DamagedSnapshot, SnapshotError, needs_extra
from streamtext.snapshot import Positions, SnapshotFile, document

log = logging.getLogger("streamtext")

T = TypeVar("T")

KEEP = 3
"""So many of the newest are kept, and the last of each of so many hours, and of so many days."""

_STAMP = "%Y%m%dT%H%M%S.%fZ"
_NAME = re.compile(r"\d{8}T\d{6}\.\d{6}Z-[0-9a-f]{8}\.(json|part)")
_HOUR, _DAY = len("20000101T00"), len("20000101")
_BLOCK_BYTES = 5 << 20  # the least that S3 takes; each copy of a block holds the GIL
_RETRY_S = 30.0
_EXIT_TIMEOUT_S = 10.0


class Backups:
    """`options` go to fsspec. Show `name`, never the URL, which may hold a password."""

    def __init__(self, url: str, options: Mapping[str, Any] | None = None) -> None:
        self.name = _without_secrets(url)
        self.uploaded_at: float | None = None
        self.error: str | None = None
        """Why the last upload failed, until one succeeds."""
        self._store = _Store(url, self.name, options or {})
        self._due = asyncio.Event()
        self._done = asyncio.Event()
        self._done.set()

    @contextlib.asynccontextmanager
    async def protecting(self, engine: Engine) -> AsyncIterator[Self]:
        """Enter this, then the engine. Fetches a missing snapshot, and uploads each new one."""
        if engine.checkpoints is None:
            raise ConfigError("backups need an engine with a snapshot path")
        file = engine.checkpoints.file
        with file:
            if not file.path.exists() and (data := await _detached(self._store.fetch)):
                await uninterrupted(asyncio.to_thread(_install, file, data))

        async def saved(_: Positions) -> None:
            if engine.model.examples:  # an empty model must not become the newest backup
                self._done.clear()
                self._due.set()

        engine.checkpoints.after.append(saved)
        uploader = asyncio.create_task(self._upload_when_due(file.path))
        try:
            yield self
        finally:
            engine.checkpoints.after.remove(saved)
            try:
                async with asyncio.timeout(_EXIT_TIMEOUT_S):
                    await self._done.wait()
            except TimeoutError:
                log.warning("%s is slow to answer; the last snapshot is not backed up", self.name)
            finally:
                uploader.cancel()

    async def _upload_when_due(self, path: Path) -> None:
        """One upload at a time, always of the latest snapshot, so a slow store skips some."""
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_RETRY_S if self.error else None):
                    await self._due.wait()
            self._due.clear()
            try:
                await _detached(partial(self._store.upload, path))
                self.uploaded_at, self.error = time.time(), None
            except SnapshotError as error:
                self.error = str(error)
                log.error("%s; the local snapshot is safe", error)
            if not self._due.is_set():
                self._done.set()


class _Store:
    """The folder. Every call blocks."""

    def __init__(self, url: str, name: str, options: Mapping[str, Any]) -> None:
        with needs_extra("backup"):
            import fsspec
        protocol = fsspec.core.split_protocol(url)[0] or "file"
        if not url or protocol not in fsspec.available_protocols():
            raise ConfigError(f"the backup URL {name!r} is not one that fsspec knows")
        if protocol in ("s3", "s3a") and "@" in url:
            raise ConfigError(
                "an s3:// URL takes no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
            )
        try:
            fsspec.get_filesystem_class(protocol)
        except ImportError as error:
            raise ConfigError(f"cannot back up to {name}: {error}") from None
        for library in ("aiobotocore", "botocore", "fsspec", "s3fs"):
            # At DEBUG they log URLs and signed headers. That must be asked for by name.
            if logging.getLogger(library).level == logging.NOTSET:
                logging.getLogger(library).setLevel(logging.WARNING)
        self._connect = partial(fsspec.core.url_to_fs, url, skip_instance_cache=True, **options)
        self._local = protocol in ("file", "local")
        self._name = name

    @cached_property
    def _connection(self) -> tuple[Any, str]:
        system, folder = self._connect()
        return system, folder.rstrip("/")

    def fetch(self) -> bytes | None:
        """The newest good backup; None if there are none at all."""
        tried: set[str] = set()
        with self._reaching("read"):
            system, folder = self._connection
            # Listed afresh each time, since another replica may have replaced them meanwhile.
            while names := {name for name in self._list() if name.endswith("json")} - tried:
                tried.add(name := max(names))
                try:
                    data: bytes = system.cat_file(f"{folder}/{name}")
                    document.decode(data, f"the backup {name}")
                except FileNotFoundError:
                    continue
                except (DamagedSnapshot, document.NotASnapshot) as error:
                    log.warning("%s; trying the one before it", error)
                    continue
                log.info("starting from the backup %s in %s", name, self._name)
                return data
        if tried:
            raise DamagedSnapshot(f"no backup in {self._name} is good; move them to start afresh")
        with self._reaching("write to"):
            # A mistyped bucket lists as empty too. Better to stop now than to start from nothing.
            with self._creating() as (_, draft):
                pass
            system.rm_file(draft)
        return None

    def upload(self, path: Path) -> None:
        with self._reaching("write to"):
            system, folder = self._connection
            # An open snapshot stays whole, even when the next one takes its name.
            with path.open("rb") as source, self._creating() as (target, draft):
                shutil.copyfileobj(source, target, 1 << 20)
            system.mv(draft, f"{draft.removesuffix('part')}json")
        with self._reaching("delete old backups in"):
            for name in expired(self._list()):
                with contextlib.suppress(FileNotFoundError):
                    system.rm_file(f"{folder}/{name}")

    @contextlib.contextmanager
    def _creating(self) -> Iterator[tuple[Any, str]]:
        system, folder = self._connection
        # Later than every other, even if this machine's clock is behind.
        after = [_moment(name) + timedelta(microseconds=1) for name in self._list()]
        draft = f"{folder}/{max([datetime.now(UTC), *after]):{_STAMP}}-{secrets.token_hex(4)}.part"
        if self._local:
            os.makedirs(folder, exist_ok=True)
            Path(draft).touch(0o600)  # as private as the snapshot
        with system.open(draft, "wb", block_size=_BLOCK_BYTES) as target:
            yield target, draft

    def _list(self) -> list[str]:
        system, folder = self._connection
        system.invalidate_cache()
        try:
            names = [path.rpartition("/")[2] for path in system.ls(folder, detail=False)]
        except FileNotFoundError:
            return []
        return list(filter(_NAME.fullmatch, names))

    @contextlib.contextmanager
    def _reaching(self, action: str) -> Iterator[None]:
        try:
            yield
        except SnapshotError:
            raise
        except Exception as error:
            # Only its kind: a library's message may quote the URL or a credential.
            cause = type(error).__name__
            if isinstance(error, FileNotFoundError):
                cause = "no such bucket or folder"
            elif isinstance(error, PermissionError):
                cause = "access is denied; check the credentials"
            elif isinstance(error, OSError) and isinstance(error.errno, int) and error.errno > 0:
                cause = os.strerror(error.errno)
            raise SnapshotError(f"cannot {action} {self._name}: {cause}") from None


def expired(names: list[str]) -> list[str]:
    """The backups to delete, and the uploads that were broken off more than a day before."""
    whole = sorted(name for name in names if name.endswith("json"))
    kept = set(whole[-KEEP:])
    for period in (_HOUR, _DAY):
        kept.update(list({name[:period]: name for name in whole}.values())[-KEEP:])
    day_before = max(map(_moment, names), default=datetime.now(UTC)) - timedelta(days=1)
    kept.update(name for name in names if name.endswith("part") and _moment(name) > day_before)
    return [name for name in names if name not in kept]


def _moment(name: str) -> datetime:
    return datetime.fromisoformat(name.partition("-")[0])


def _without_secrets(url: str) -> str:
    scheme, separator, rest = url.partition("://")
    if not separator:
        return url
    login, _, place = rest.rpartition("@")
    return f"{scheme}://{'...' if '?' in login else place.partition('?')[0]}"


def _install(file: SnapshotFile, data: bytes) -> None:
    file.write([data])
    file.commit()


async def _detached(work: Callable[[], T]) -> T:
    """Like `to_thread`, but a store that hangs does not keep the process from exiting."""
    future: concurrent.futures.Future[T] = concurrent.futures.Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="streamtext-backup", daemon=True).start()
    return await asyncio.wrap_future(future)
