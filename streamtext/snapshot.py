"""Makes models from snapshots. `storage` has the format and the files."""

import os
from typing import Any

from streamtext.base.plugins import Plugin
from streamtext.errors import BadRecord, ConfigError, DamagedSnapshot, SnapshotError
from streamtext.models.model import Model
from streamtext.models.recipe import Recipe, require_agreement
from streamtext.models.settings import Settings
from streamtext.storage import document
from streamtext.storage.files import SnapshotFile, read_bytes
from streamtext.storage.positions import Positions, Span

__all__ = ["Positions", "SnapshotFile", "Span", "load", "resume"]


def load(
    source: str | os.PathLike[str] | bytes,
    *,
    tokenizer: Plugin | None = None,
    stemmer: Plugin | None = None,
    detector: Plugin | None = None,
    encoder: Plugin | os.PathLike[str] | None = None,
    recipe: Recipe | None = None,
) -> Model:
    """The model in a snapshot file, or in a snapshot's bytes.

    A custom tokenizer, stemmer, detector or encoder must be passed again, and so must an encoder
    that has moved or is to be downloaded. A `recipe` may adjust the model's limits and priors, and
    is an error where it contradicts the snapshot.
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
        tokenizer=tokenizer, stemmer=stemmer, detector=detector, encoder=encoder
    )
    return _restore(state, recipe, name)


def resume(file: SnapshotFile, start: Model | Recipe) -> Model:
    """The model to go on with: the saved one if there is one, else `start`.

    A model that is passed in is filled in place.
    """
    state = file.read()
    if state is None:
        return start.build() if isinstance(start, Recipe) else start
    if not isinstance(start, Recipe) and (start.labels or start.checksum):
        if start.checksum == state["checksum"]:
            return start
        raise ConfigError(
            f"{file.path} exists, and the model has learned other examples; one would be lost. "
            "Pass a new model to restore the snapshot, or another path to keep the model"
        )
    return _restore(state, start, str(file.path))


def _restore(state: dict[str, Any], into: Model | Recipe, name: str) -> Model:
    """Fill a new model from `state`, or have a recipe build it."""
    try:
        if isinstance(into, Recipe):
            model = into.restore(state)
        else:
            model = into
            require_agreement(model, state)
            # The default cap is nobody's choice, so it must not cost features.
            if not model.restore(state) and model.settings["max_bytes"] == Settings.max_bytes:
                raise ConfigError(
                    "it does not fit under the default memory cap; make the model with "
                    f"max_bytes={state['settings']['max_bytes']}, or pass load(path)"
                )
        Positions(model.attachments.get("positions", {}))
    except ConfigError as error:
        raise ConfigError(f"{name}: {error}") from None
    except BadRecord as error:
        raise SnapshotError(f"{name} cannot be loaded: {error}") from None
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise SnapshotError(f"{name} is not a valid snapshot: {error!r}") from error
    model.checksum = state["checksum"]
    return model
