"""The files that the training commands write: the model, and the records set aside."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click

from streamtext.cli.terminal import counted, inert
from streamtext.errors import BadRecord, ConfigError, SnapshotError
from streamtext.models.model import UNRECORDED, Model
from streamtext.models.recipe import Recipe
from streamtext.records import RejectLog
from streamtext.snapshot import SnapshotFile, resume

_LISTED = 20

# Not read from the environment, where it would outlast the one command that it was meant for.
overwrite = click.option("--overwrite", is_flag=True, help="Replace the target if it exists.")


def require_free(path: str, overwrite: bool, remedy: str = "choose another path") -> None:
    if os.path.exists(path) and not overwrite:
        raise ConfigError(f"{path} exists; {remedy}, or replace it with --overwrite")


@contextmanager
def correcting(path: str, recipe: Recipe) -> Iterator[Model]:
    """The saved model, which is saved again only if the block ends well."""
    if not os.path.exists(path):
        raise SnapshotError(f"there is no model at {path}")
    with SnapshotFile(path) as file:
        model = resume(file, recipe)
        yield model
        model.save_to(file)


@contextmanager
def with_label(path: str, model: Model, label: str) -> Iterator[None]:
    """For a change to a whole label, which the model may not have."""
    known = [inert(each) for each in model.labels]
    try:
        yield
    except BadRecord as error:
        if error.reason != "not_learned":
            raise ConfigError(f"{error}; {path} is unchanged") from None
        listed = ", ".join(known[:_LISTED]) + (", ..." if len(known) > _LISTED else "")
        raise ConfigError(
            f"{path} has no label {label!r}, so nothing is changed; it has: {listed}"
        ) from None


@contextmanager
def setting_aside(rejects: str | None, in_use: Sequence[str]) -> Iterator[RejectLog]:
    """A tally whose summary is shown at the end, however the block ends."""
    if rejects is not None and os.path.realpath(rejects) in map(os.path.realpath, in_use):
        raise ConfigError(f"{rejects} is the model or an input; give --rejects a file of its own")
    with RejectLog(rejects) as tally:
        try:
            yield tally
        finally:
            for line in filter(None, tally.summary().split("\n")):
                click.echo(inert(line), err=True)


def describe_model(path: str, model: Model) -> str:
    """What a model has, as a sentence."""
    return (
        f"{path} has {counted(model.examples, 'example')}, {counted(len(model.labels), 'label')} "
        f"and {counted(model.feature_count, 'feature')}."
    )


def warn_if_inexact(model: Model, action: str) -> None:
    if model.inexact:
        reasons = " and ".join(model.inexact)
        click.echo(f"warning: the counts were {reasons}, so {action} is not exact", err=True)
    elif action == "unlearning" and model.unrecorded:
        click.echo(f"warning: {UNRECORDED}", err=True)
