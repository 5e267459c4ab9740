"""streamtext export"""

import os
import sys

import click

from streamtext import snapshot
from streamtext.cli import model_options
from streamtext.cli.targets import overwrite, require_free
from streamtext.errors import ConfigError
from streamtext.models.recipe import Recipe


@click.command("export")
@click.argument("source", metavar="MODEL", type=click.Path(dir_okay=False))
@click.argument("target", metavar="OUT", type=click.Path(dir_okay=False, allow_dash=True))
@overwrite
@model_options.encoder_recipe
def command(source: str, target: str, overwrite: bool, encoder: Recipe) -> None:
    """Copy MODEL to OUT, without the examples that it keeps. - is standard output.

    The copy gives the same answers. It still holds the words that the model has learned.
    """
    model = snapshot.load(source, recipe=encoder)
    if target == "-":
        sys.stdout.buffer.write(model.to_bytes(sample=False))
        return
    if os.path.exists(target) and os.path.samefile(source, target):
        raise ConfigError(f"{target} is the model itself; export to another path")
    # No earlier version is kept beside the copy, since that one might hold examples.
    with snapshot.SnapshotFile(target, keep=0) as file:
        require_free(target, overwrite)
        model.save_to(file, sample=False)
    click.echo(f"Wrote {target}, without stored examples.")
