"""A folder of snapshots that fsspec can reach, such as an S3 prefix.

Replicas share the folder without a lock. Each upload has a name of its own, which sorts after
all that it could see and appears only when the copy is whole. Any replica may delete old ones.
"""

import contextlib
import logging
import os
import re
import secrets
import shutil
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from streamtext.errors import ConfigError, DamagedSnapshot, SnapshotError, needs_extra
from streamtext.storage import document

log = logging.getLogger("streamtext")

KEEP = 3
"""So many of the newest are kept, and the last of each of so many hours, and of so many days."""

_STAMP = "%Y%m%dT%H%M%S.%fZ"
_NAME = re.compile(r"\d{8}T\d{6}\.\d{6}Z-[0-9a-f]{8}\.(json|part)")
_HOUR, _DAY = len("20000101T00"), len("20000101")
_BLOCK_BYTES = 5 << 20  # the least that S3 takes; each copy of a block holds the GIL


class BackupStore:
    """Every call blocks. Show `name`, never the URL, which may hold a password."""

    def __init__(self, url: str, options: Mapping[str, Any]) -> None:
        self.name = name = _without_secrets(url)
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
        self._connect = partial(fsspec.core.url_to_fs, url, **options)
        self._local = protocol in ("file", "local")

    @cached_property
    def _connection(self) -> tuple[Any, str]:
        system, folder = self._connect()
        return system, folder.rstrip("/")

    def connect(self) -> None:
        """Making an S3 client holds the GIL for long, so it is best done before serving."""
        with self._reaching("reach"):
            getattr(self._connection[0], "connect", lambda: None)()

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
                log.info("starting from the backup %s in %s", name, self.name)
                return data
        if tried:
            raise DamagedSnapshot(f"no backup in {self.name} is good; move them to start afresh")
        with self._reaching("write to"):
            # A mistyped bucket lists as empty too. Better to stop now than to start from nothing.
            with self._creating() as (target, draft):
                target.write(b"a test of access")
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
            raise SnapshotError(f"cannot {action} {self.name}: {cause}") from None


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
