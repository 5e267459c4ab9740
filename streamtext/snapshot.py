"""A model, with the positions it has read up to, as one checksummed JSON document."""

import os

from streamtext.base import interrupts, locks
from streamtext.base.plugins import Plugin
from streamtext.errors import DamagedSnapshot
from streamtext.models.model import Model
from streamtext.models.recipe import Recipe
from streamtext.storage import document
from streamtext.storage.files import SnapshotFile, read_bytes
from streamtext.storage.positions import Positions, Span

__all__ = ["Positions", "SnapshotFile", "Span", "load", "save", "to_bytes"]

_saving = locks.new_lock(
    compiled=True
)  # threads that save to one path take turns; processes are refused


def load(
    source: str | os.PathLike[str] | bytes,
    *,
    tokenizer: Plugin | None = None,
    stemmer: Plugin | None = None,
    detector: Plugin | None = None,
    recipe: Recipe | None = None,
) -> Model:
    """The model in a snapshot file, or in a snapshot's bytes.

    A custom tokenizer, stemmer or detector must be passed again. A `recipe` may adjust the model's
    limits and priors, and is an error where it contradicts the snapshot.
    """
    if isinstance(source, bytes | bytearray | memoryview):
        name = "the snapshot"
        state = document.decode(bytes(source), name)
    else:
        name = os.fspath(source)
        try:
            state = document.decode(read_bytes(source), name)
        except DamagedSnapshot as error:
            earlier = SnapshotFile(source).earlier()
            hint = f"; the snapshot before it is {earlier[0]}" if earlier else ""
            raise DamagedSnapshot(f"{error}{hint}") from None
    recipe = (recipe or Recipe()).with_plugins(
        tokenizer=tokenizer, stemmer=stemmer, detector=detector
    )
    return document.restore(state, recipe, name)


def save(model: Model, path: str | os.PathLike[str], *, sample: bool = True) -> None:
    """Write `model` to `path` atomically, keeping the snapshots before it."""
    with interrupts.deferred(), _saving, SnapshotFile(path) as file:
        file.save(model, sample=sample)


def to_bytes(model: Model, *, sample: bool = True) -> bytes:
    return b"".join(document.Encoding(model.state(sample=sample)))
