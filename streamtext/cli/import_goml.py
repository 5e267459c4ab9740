"""streamtext import-goml"""

import os

import click

from streamtext.cli.options import model_path, option
from streamtext.cli.terminal import counted
from streamtext.errors import ConfigError
from streamtext.goml import SCORINGS, from_goml
from streamtext.text.tokenize.goml import SANITIZERS


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False))
@model_path("The snapshot to write.")
@option(
    "--sanitizer",
    type=click.Choice(list(SANITIZERS), case_sensitive=False),
    default="OnlyWordsAndNumbers",
    help="The one that goml was given [OnlyWordsAndNumbers].",
)
@option("--labels", metavar="A,B,..", help="Names for the classes 0, 1, ...")
@option(
    "--scoring",
    type=click.Choice(list(SCORINGS)),
    default="goml",
    help="Answer as goml did, or score its counts streamtext's way [goml].",
)
@option("--language", help="The model to take, from a file with one for each language.")
def command(
    file: str, path: str, sanitizer: str, labels: str | None, scoring: str, language: str | None
) -> None:
    """Convert FILE, which goml's text.NaiveBayes saved, into a model that can go on learning."""
    if os.path.exists(path):
        raise ConfigError(f"{path} exists; name a new file with --model")
    names = None if labels is None else labels.split(",")
    model = from_goml(file, sanitizer=sanitizer, labels=names, scoring=scoring, language=language)
    model.save(path)
    click.echo(
        f"imported {counted(model.examples, 'example')}, {counted(len(model.labels), 'label')} "
        f"and {counted(model.feature_count, 'word')} into {path}",
        err=True,
    )
