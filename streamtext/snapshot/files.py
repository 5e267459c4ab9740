"""Snapshots on disk: one writer, atomic replacement, and the last few kept as PATH.1, PATH.2."""

import contextlib
import fcntl
import logging
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, Self

from streamtext.errors import ConfigError, DamagedSnapshot, SnapshotError
from streamtext.models.model import Model
from streamtext.models.recipe import Recipe
from streamtext.snapshot import document

log = logging.getLogger("streamtext")

KEEP = 2
"""How many earlier snapshots are kept by default."""


class SnapshotFile:
    """A snapshot's path. As a context manager, it holds the lock that makes this its one writer."""

    def __init__(self, path: str | os.PathLike[str], keep: int = KEEP) -> None:
        if keep < 0:
            raise ConfigError(f"keep is {keep}; expected 0 or more")
        self.path = Path(os.path.realpath(path))
        self.keep = keep
        self._lock: int | None = None
        self._draft: BinaryIO | None = None

    def sibling(self, suffix: object) -> Path:
        return self.path.with_name(f"{self.path.name}.{suffix}")

    def earlier(self) -> list[Path]:
        """The kept snapshots that exist, the newest first."""
        return [path for n in range(1, self.keep + 1) if (path := self.sibling(n)).exists()]

    def __enter__(self) -> Self:
        lock_path = self.sibling("lock")
        with self._writing():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            while self._lock is None:
                lock = os.open(lock_path, os.O_RDWR | os.O_CREAT, 0o600)
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    # The last holder removes the file, perhaps after we opened it.
                    if os.path.samestat(os.fstat(lock), os.stat(lock_path)):
                        self._lock = lock
                except FileNotFoundError:
                    pass
                except BlockingIOError:
                    raise SnapshotError(
                        f"{self.path} is in use by another writer; give each its own path"
                    ) from None
                finally:
                    if self._lock is None:
                        os.close(lock)
        return self

    def __exit__(self, *_: object) -> None:
        self.abandon()
        if self._lock is not None:
            self.sibling("lock").unlink(missing_ok=True)
            os.close(self._lock)
            self._lock = None

    def open(self, start: Model | Recipe) -> Model:
        """The model to go on with: the saved one if there is one, else `start`.

        A model that is passed in is filled in place.
        """
        state = self.read()
        if state is None:
            return start.build() if isinstance(start, Recipe) else start
        if not isinstance(start, Recipe) and (start.labels or start.ancestor):
            if start.ancestor == state["checksum"]:
                return start
            raise ConfigError(
                f"{self.path} exists, and the model has learned other examples; one would be lost. "
                "Pass a new model to restore the snapshot, or another path to keep the model"
            )
        return document.restore(state, start, str(self.path))

    def read(self) -> dict[str, Any] | None:
        """The newest good state; None if there is no snapshot. A damaged file is kept aside."""
        if not self.path.exists():
            return None
        damage: DamagedSnapshot | None = None
        for path in [self.path, *self.earlier()]:
            try:
                state = document.decode(path.read_bytes(), str(path))
            except OSError as error:
                raise SnapshotError(f"cannot read {path}: {error.strerror}") from error
            except DamagedSnapshot as error:
                damage = damage or error
                continue
            if damage is not None:
                aside = self.sibling(f"damaged-{time.time_ns()}")
                with self._writing():
                    self._duplicate(self.path, aside)
                    self._duplicate(path, self.path)
                log.warning("%s. Using the previous one, %s; kept as %s", damage, path, aside)
            return state
        raise DamagedSnapshot(f"{damage}, and no earlier snapshot is good")

    def save(self, model: Model, *, sample: bool = True) -> None:
        """Write a whole snapshot at once."""
        encoding = document.Encoding(model.state(sample=sample))
        self.write(encoding)
        self.commit()
        model.ancestor = encoding.checksum

    def write(self, pieces: Iterable[bytes]) -> None:
        """Append to the next snapshot, which stays a draft until `commit`."""
        with self._writing():
            if self._draft is None:
                self.sibling("tmp").unlink(missing_ok=True)
                flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
                # Snapshots hold words of the training texts, so only the owner may read them.
                self._draft = os.fdopen(os.open(self.sibling("tmp"), flags, 0o600), "wb")
            self._draft.writelines(pieces)

    def commit(self) -> None:
        """Make the draft the snapshot. At every step, the path holds a whole one."""
        assert self._draft is not None
        with self._writing():
            self._draft.flush()
            os.fsync(self._draft.fileno())
            self._draft.close()
            if self.path.exists():
                shutil.copymode(self.path, self.sibling("tmp"))
                for n in range(self.keep - 1, 0, -1):
                    with contextlib.suppress(FileNotFoundError):
                        self.sibling(n).replace(self.sibling(n + 1))
                if self.keep:
                    self._duplicate(self.path, self.sibling(1))
            self.sibling("tmp").replace(self.path)
            self._draft = None
            folder = os.open(self.path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    def abandon(self) -> None:
        """Throw the draft away."""
        if self._draft is not None:
            with contextlib.suppress(OSError):
                self._draft.close()
            self._draft = None
            self.sibling("tmp").unlink(missing_ok=True)

    def _duplicate(self, source: Path, target: Path) -> None:
        spare = self.sibling("spare")
        spare.unlink(missing_ok=True)
        try:
            os.link(source, spare)
        except OSError:  # network and container volumes may have no hard links
            spare.touch(0o600)
            shutil.copyfile(source, spare)
        spare.replace(target)
        spare.unlink(missing_ok=True)  # renaming onto the same file leaves both names

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.abandon()
            raise SnapshotError(
                f"cannot write {self.path}: {error.strerror}; the last snapshot is unchanged"
            ) from error
