"""streamtext drop-label"""

import click

from streamtext.cli.options import model_path
from streamtext.cli.targets import correcting, describe_model
from streamtext.cli.terminal import counted, inert
from streamtext.errors import BadRecord, ConfigError

_LISTED = 20


@click.command("drop-label")
@click.argument("labels", metavar="LABEL...", nargs=-1, required=True)
@model_path()
def command(labels: tuple[str, ...], path: str) -> None:
    """Remove each LABEL and its examples from a naive Bayes model."""
    with correcting(path) as model:
        before, known = model.examples, [inert(label) for label in model.labels]
        for label in dict.fromkeys(labels):
            try:
                model.drop_label(label)
            except BadRecord:
                listed = ", ".join(known[:_LISTED]) + (", ..." if len(known) > _LISTED else "")
                raise ConfigError(
                    f"{path} has no label {label!r}, so nothing is changed; it has: {listed}"
                ) from None
    click.echo(
        f"Dropped {counted(before - model.examples, 'example')}. {describe_model(path, model)}"
    )
