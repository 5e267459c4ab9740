"""Writes a model, and the models that it has replaced, to a snapshot's files."""

from collections.abc import Generator
from contextlib import closing
from functools import partial
from typing import Any, Protocol

from streamtext.base.steps import PAUSE, RELEASE, Kind, Step, Steps
from streamtext.storage.document import Encoding
from streamtext.storage.files import RETIRED, SnapshotFile

_WRITE_BYTES = 1 << 20


class Saveable(Protocol):
    """What saving needs of a model."""

    checksum: str | None
    retired: list[Any]

    def state(self, *, sample: bool = True) -> dict[str, Any]: ...


def save_steps(file: SnapshotFile, model: Saveable, sample: bool = True) -> Steps:
    """A crash before the last step leaves only a draft; in it, the old snapshot or the new."""
    try:
        del model.retired[:-RETIRED]
        for old in list(model.retired):
            yield from _draft(file, old.state(sample=sample))
            yield Step(Kind.DISK, file.retire)
            model.retired[:] = [each for each in model.retired if each is not old]
        checksum = yield from _draft(file, model.state(sample=sample))
        yield RELEASE
        yield Step(Kind.DISK, file.commit)
    except BaseException:
        file.abandon()
        raise
    model.checksum = checksum


def _draft(file: SnapshotFile, state: dict[str, Any]) -> Generator[Step, None, str]:
    """Encodes between the steps: in a thread, that would hold the GIL against an event loop."""
    encoding, pieces, size = Encoding(state), [], 0
    with closing(iter(encoding)) as made:
        for piece in made:
            pieces.append(piece)
            size += len(piece)
            if size >= _WRITE_BYTES:
                yield Step(Kind.DISK, partial(file.write, pieces))
                pieces, size = [], 0
            yield PAUSE
    yield Step(Kind.DISK, partial(file.write, pieces))
    return encoding.checksum
