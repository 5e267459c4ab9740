"""streamtext merge"""

import os

import click

from streamtext.cli import model_options
from streamtext.cli.options import model_path
from streamtext.cli.targets import describe_model, overwrite, require_free, warn_if_inexact
from streamtext.cli.terminal import counted
from streamtext.jobs.merge import merged
from streamtext.models.recipe import Recipe
from streamtext.snapshot import SnapshotFile


@click.command("merge")
@click.argument(
    "sources", metavar="A B...", nargs=-1, required=True, type=click.Path(dir_okay=False)
)
@model_path("Where the sum goes. To add to a model, also list it among the inputs.")
@overwrite
@model_options.encoder_recipe
def command(sources: tuple[str, ...], path: str, overwrite: bool, encoder: Recipe) -> None:
    """Add naive Bayes models together, and join their positions.

    Models with different settings, or that have learned the same records, are refused.
    """
    # The target goes first, so that it keeps its limits, its labels' spelling and its metrics.
    ordered = sorted(sources, key=lambda each: os.path.realpath(each) != os.path.realpath(path))
    continued = os.path.realpath(ordered[0]) == os.path.realpath(path)
    with SnapshotFile(path) as file:
        require_free(path, overwrite or continued, "list it among the inputs to add to it")
        model = merged(ordered, encoder)
        if not continued:
            model.attachments.pop("metrics", None)  # they measured one shard
        model.save_to(file)
    warn_if_inexact(model, "merging")
    click.echo(f"Merged {counted(len(sources), 'model')}. {describe_model(path, model)}")
