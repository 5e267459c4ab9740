"""Snapshots on disk: one writer, atomic replacement, and the last few kept as PATH.1, PATH.2."""

import contextlib
import logging
import mmap
import os
import re
import shutil
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, Self

from streamtext.base.files import sync
from streamtext.base.scalars import plain
from streamtext.errors import ConfigError, DamagedSnapshot, SnapshotError
from streamtext.storage import compression, document, lock
from streamtext.storage.positions import Positions

log = logging.getLogger("streamtext")

KEEP = 2
"""How many earlier snapshots are kept by default."""
RETIRED = 3
"""How many replaced models are kept, as PATH.retired-1 and so on."""


class SnapshotFile:
    """A snapshot's path. As a context manager, it holds the lock that makes this its one writer."""

    def __init__(self, path: str | os.PathLike[str], keep: int = KEEP) -> None:
        if type(keep := plain(keep)) is not int or not 0 <= keep <= 1000:
            raise ConfigError(f"keep is {keep!r}; expected a whole number from 0 to 1,000")
        self.path = Path(os.path.realpath(path))
        self.keep = keep
        self._held = contextlib.ExitStack()
        self._draft: BinaryIO | None = None

    def sibling(self, suffix: object) -> Path:
        return self.path.with_name(f"{self.path.name}.{suffix}")

    def earlier(self) -> list[Path]:
        """The kept snapshots that exist, the newest first."""
        return [path for n in range(1, self.keep + 1) if os.path.exists(path := self.sibling(n))]

    def kept_positions(self) -> list[Positions]:
        """The positions of the snapshot and of each earlier one that is readable. Quick."""
        found = []
        for path in [self.path, *self.earlier()]:
            with (
                contextlib.suppress(OSError, AttributeError, LookupError, TypeError, ValueError),
                contextlib.suppress(DamagedSnapshot),
                path.open("rb") as file,
                mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
            ):
                found.append(document.positions_in(data))
        return found

    def __enter__(self) -> Self:
        with self._writing():
            if self.path.exists() and not self.path.is_file():
                raise SnapshotError(f"{self.path} is a folder or a device; name a file")
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._held.enter_context(lock.held(self.sibling("lock"), self.path))
        return self

    def __exit__(self, *_: object) -> None:
        self.abandon()
        self._held.close()

    def read(self) -> dict[str, Any] | None:
        """The newest good state; None if there is no snapshot. A damaged file is kept aside."""
        try:
            return _read(self.path) if self.path.exists() else None
        except (DamagedSnapshot, document.NotASnapshot) as damage:
            for path in self.earlier():
                with contextlib.suppress(DamagedSnapshot, document.NotASnapshot):
                    state = _read(path)
                    aside = self.sibling(f"damaged-{time.time_ns()}")
                    with self._writing():
                        self._duplicate(self.path, aside)
                        path.replace(self.path)
                    log.warning(
                        "%s. Using the previous snapshot, %s; the damaged file is kept as %s",
                        *(damage, path.name, aside.name),
                    )
                    return state
            if isinstance(damage, document.NotASnapshot):
                raise
            raise DamagedSnapshot(
                f"{damage}, and no earlier snapshot is good; move it away to start afresh"
            ) from None

    def write(self, pieces: Iterable[bytes]) -> None:
        """Append to the next snapshot, which stays a draft until `commit` or `retire`."""
        with self._writing():
            if self._draft is None:
                self.sibling("tmp").unlink(missing_ok=True)
                flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
                # Snapshots hold words of the training texts, so only the owner may read them.
                self._draft = os.fdopen(os.open(self.sibling("tmp"), flags, 0o600), "wb")
            self._draft.writelines(compression.packed(pieces, self.path))

    def commit(self) -> None:
        """Make the draft the snapshot. At every step, the path holds a whole one."""
        with self._finishing(self.path) as draft:
            checksum = _checksum(self.path) if self.path.exists() else ""
            if checksum:  # its owner may have shared it on purpose
                shutil.copymode(self.path, draft)
            # Restarts that learn nothing must not push out the snapshots to roll back to.
            if self.keep and checksum not in ("", _checksum(draft)):
                self._shift("", self.keep)
                self._duplicate(self.path, self.sibling(1))

    def retire(self) -> None:
        """Make the draft the newest of the replaced models."""
        with self._finishing(self.sibling("retired-1")):
            self._shift("retired-", RETIRED)

    def delete_others(self) -> int:
        """Delete the earlier, replaced and damaged snapshots. Returns how many there were."""
        name = re.compile(rf"{re.escape(self.path.name)}\.(\d{{1,3}}|1000|(retired|damaged)-\d+)")
        with self._writing():
            self.sibling("spare").unlink(missing_ok=True)
            others = [path for path in self.path.parent.iterdir() if name.fullmatch(path.name)]
            for path in others:
                path.unlink()
        return len(others)

    def abandon(self) -> None:
        """Throw the draft away."""
        if self._draft is not None:
            draft, self._draft = self._draft, None
            with contextlib.suppress(OSError):
                draft.close()
            with contextlib.suppress(OSError):
                self.sibling("tmp").unlink()

    @contextlib.contextmanager
    def _finishing(self, target: Path) -> Iterator[Path]:
        """Sync the draft, let the block make room for it, and rename it to `target`."""
        assert self._draft is not None
        with self._writing():
            self._draft.flush()
            os.fsync(self._draft.fileno())
            self._draft.close()
            yield self.sibling("tmp")
            self.sibling("tmp").replace(target)
            self._draft = None
            sync(self.path.parent)

    def _shift(self, prefix: str, most: int) -> None:
        """Free the first of a numbered series, by moving each up as far as the first gap."""
        paths = [self.sibling(f"{prefix}{n}") for n in range(1, most + 1)]
        gap = next((n for n, path in enumerate(paths) if not path.exists()), most - 1)
        for n in range(gap, 0, -1):
            paths[n - 1].replace(paths[n])

    def _duplicate(self, source: Path, target: Path) -> None:
        spare = self.sibling("spare")
        spare.unlink(missing_ok=True)
        try:
            try:
                os.link(source, spare)
            except OSError:  # network and container volumes may have no hard links
                spare.touch(0o600)
                shutil.copyfile(source, spare)
            spare.replace(target)
        finally:
            spare.unlink(missing_ok=True)  # renaming onto the same file leaves both names

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.abandon()
            if not isinstance(error, OSError):
                raise
            raise SnapshotError(
                f"cannot write {self.path}: {error.strerror}; the last snapshot is unchanged"
            ) from error


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise SnapshotError(f"cannot read {os.fspath(path)}: {error.strerror}") from error


def _read(path: Path) -> dict[str, Any]:
    return document.decode(read_bytes(path), str(path))


def _checksum(path: Path) -> str | None:
    with path.open("rb") as file:
        packed = compression.is_packed(file.read(2))
        file.seek(max(0, path.stat().st_size - document.CLOSING_BYTES))
        # Gzip ends with a checksum of its last member, which holds the document's.
        return file.read().hex() if packed else document.checksum_in(file.read())
