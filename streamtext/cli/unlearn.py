"""streamtext unlearn"""

import click

from streamtext.cli import model_options, record_options
from streamtext.cli.options import model_path, option
from streamtext.cli.progress import file_progress
from streamtext.cli.targets import correcting, describe_model, setting_aside, warn_if_inexact
from streamtext.cli.terminal import counted
from streamtext.errors import SourceError
from streamtext.jobs.unlearn import FileCorrection
from streamtext.models.recipe import Recipe
from streamtext.records import InputFile, Layout


@click.command("unlearn")
@click.argument(
    "files",
    metavar="FILE...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, allow_dash=True),
)
@model_path()
@option("--to", metavar="LABEL", help="Relabel: move every example to this label.")
@option("--to-field", metavar="FIELD", help="Relabel: move each to the label in this field.")
@option("--again", is_flag=True, help="Go ahead even if this was done with the file before.")
@record_options.rejects
@record_options.example_files
@model_options.encoder_recipe
def command(
    files: tuple[str, ...],
    path: str,
    to: str | None,
    to_field: str | None,
    again: bool,
    rejects: str | None,
    layout: Layout,
    encoder: Recipe,
) -> None:
    """Take the examples in each FILE back from a model, or change their labels.

    It is all or nothing: if one of them was not learned, the model stays as it is.
    """
    if to is not None and to_field is not None:
        raise click.UsageError("Give --to or --to-field, not both.")
    with (
        correcting(path, encoder) as model,
        setting_aside(rejects, [path, *files]) as tally,
        file_progress("correcting", files) as advance,
    ):
        correction = FileCorrection(model, tally, advance, to, to_field)
        try:
            for each in files:
                correction.apply(InputFile(each, layout), again)
        except SourceError as error:
            raise SourceError(f"{error}. {path} is unchanged") from None
    warn_if_inexact(model, "unlearning")
    done = f"{correction.verb.capitalize()} {counted(correction.examples, 'example')}."
    click.echo(f"{done} {describe_model(path, model)}")
