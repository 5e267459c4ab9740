"""streamtext distill"""

import os

import click

from streamtext.cli import model_options, record_options
from streamtext.cli.options import model_path, option
from streamtext.cli.progress import progress
from streamtext.cli.targets import describe_model, overwrite, require_free, setting_aside
from streamtext.cli.terminal import counted
from streamtext.errors import ConfigError, SourceError
from streamtext.jobs.distill import Distillation
from streamtext.models.recipe import Recipe
from streamtext.records import InputFile, Layout
from streamtext.snapshot import SnapshotFile, load


@click.command()
@click.argument("file", type=click.Path(exists=True, allow_dash=True))
@model_path("The teacher: a model with an encoder.")
@option("--out", required=True, type=click.Path(dir_okay=False), help="Where the student goes.")
@overwrite
@record_options.rejects
@record_options.request_files
@model_options.encoder_recipe
def command(
    file: str,
    path: str,
    out: str,
    overwrite: bool,
    rejects: str | None,
    layout: Layout,
    encoder: Recipe,
) -> None:
    """Label the texts of FILE with a model that has an encoder, and teach them to one without.

    FILE needs no labels; - is standard input. The student answers at the speed of words alone.
    """
    if os.path.realpath(out) in map(os.path.realpath, (path, file)):
        raise ConfigError(f"{out} is the teacher or the input; give --out a file of its own")
    source = InputFile(file, layout)
    with SnapshotFile(out) as target, setting_aside(rejects, [path, out, file]) as tally:
        require_free(out, overwrite)
        distillation = Distillation(load(path, recipe=encoder))
        with progress("labelling", unit="texts") as advance:
            for requests in source.requests():
                requests.answer(distillation.teacher)
                distillation.teach(requests.documents, requests.predictions)
                tally.add(requests.rejected())
                advance(len(requests))
        if not distillation.labelled:
            raise SourceError(f"{source.name} has no text to label")
        distillation.student.save_to(target)
    labelled = counted(distillation.labelled, "text")
    click.echo(f"The model labelled {labelled}. {describe_model(out, distillation.student)}")
