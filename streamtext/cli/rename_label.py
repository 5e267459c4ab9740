"""streamtext rename-label"""

import click

from streamtext.cli import model_options
from streamtext.cli.options import model_path
from streamtext.cli.targets import correcting, describe_model, with_label
from streamtext.cli.terminal import inert
from streamtext.models.recipe import Recipe


@click.command("rename-label")
@click.argument("old")
@click.argument("new")
@model_path()
@model_options.encoder_recipe
def command(old: str, new: str, path: str, encoder: Recipe) -> None:
    """Give the label OLD the name NEW. If the model has a label NEW, the two become one."""
    with correcting(path, encoder) as model, with_label(path, model, old):
        before = len(model.labels)
        model.rename_label(old, new)
    done = "Merged {} into {}" if len(model.labels) < before else "Renamed {} to {}"
    click.echo(f"{done.format(inert(old), inert(new))}. {describe_model(path, model)}")
