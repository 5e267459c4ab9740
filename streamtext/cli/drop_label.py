"""streamtext drop-label"""

import click

from streamtext.cli import model_options
from streamtext.cli.options import model_path
from streamtext.cli.targets import correcting, describe_model, with_label
from streamtext.cli.terminal import counted
from streamtext.models.recipe import Recipe


@click.command("drop-label")
@click.argument("labels", metavar="LABEL...", nargs=-1, required=True)
@model_path()
@model_options.encoder_recipe
def command(labels: tuple[str, ...], path: str, encoder: Recipe) -> None:
    """Remove each LABEL and its examples from a model."""
    with correcting(path, encoder) as model:
        before = model.examples
        for label in dict.fromkeys(labels):
            with with_label(path, model, label):
                model.drop_label(label)
    click.echo(
        f"Dropped {counted(before - model.examples, 'example')}. {describe_model(path, model)}"
    )
