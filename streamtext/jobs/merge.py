"""Adds saved models together, with the positions that each has read up to."""

import warnings
from collections.abc import Sequence

from streamtext import snapshot
from streamtext.errors import BadRecord, ConfigError, SourceError
from streamtext.jobs.learn_files import SHUFFLE
from streamtext.models.model import InexactWarning, Model
from streamtext.models.recipe import Recipe
from streamtext.records.files.identity import overlap
from streamtext.snapshot import Positions
from streamtext.stream.waiting import WaitingCorrections


def merged(paths: Sequence[str], recipe: Recipe | None = None) -> Model:
    """The first model, with the others added. Only two are in memory at a time."""
    total = _load(paths[0], recipe)
    seen = {total.checksum: paths[0]}
    for index, path in enumerate(paths[1:], 1):
        model = _load(path, recipe)
        try:
            if model.checksum in seen:
                raise SourceError(f"it is the same as {seen[model.checksum]}, so would count twice")
            seen[model.checksum] = path
            if name := overlap(Positions.of(total), Positions.of(model)):
                raise SourceError(f"positions overlap: records of {name} would be counted twice")
            with warnings.catch_warnings(action="ignore", category=InexactWarning):
                total.merge(model)
        except (BadRecord, ConfigError, SourceError) as error:
            earlier = ", ".join(paths[:index])
            raise ConfigError(f"cannot add {path} to {earlier}: {error}") from None
    WaitingCorrections(total).retry()  # their examples may have been in another shard
    return total


def _load(path: str, recipe: Recipe | None) -> Model:
    model = snapshot.load(path, recipe=recipe)
    if not (model.additive or model.mergeable):
        raise ConfigError(
            f"{path} is a {model.algorithm} model; only the naive Bayes models can be merged"
        )
    if Positions.of(model).next(SHUFFLE) is not None:
        raise ConfigError(f"{path} is part-way through shuffled files; finish learning them first")
    return model
