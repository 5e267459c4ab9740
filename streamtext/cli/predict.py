"""streamtext predict"""

import gc
import sys
from typing import Any

import click

from streamtext.cli import model_options, options, record_options
from streamtext.cli.progress import progress
from streamtext.models.recipe import Recipe
from streamtext.records import InputFile, Layout, RejectLog
from streamtext.records.csv_replies import CsvReplies
from streamtext.snapshot import load


@click.command()
@click.argument("file", default="-", type=click.Path(exists=True, allow_dash=True))
@options.model_path()
@options.option("--explain", is_flag=True, help="Show the features behind each answer.")
@options.min_confidence
@options.option("--csv", "as_csv", is_flag=True, help="Write CSV, keeping a table's columns.")
@record_options.rejects
@record_options.request_files
@model_options.answer_recipe
def command(
    file: str,
    path: str,
    explain: bool,
    min_confidence: float,
    as_csv: bool,
    rejects: str | None,
    layout: Layout,
    recipe: Recipe,
) -> None:
    """Answer for each record of FILE or standard input: one JSON reply a line, in order."""
    if as_csv and layout.enrich:
        raise click.UsageError("--enrich writes JSON; --csv keeps a table's columns without it")
    model = load(path, recipe=recipe)
    source = InputFile(file, layout)
    table = CsvReplies(layout.copy_fields, min_confidence > 0 or model.answer("").unsure, explain)
    out: Any = sys.stdout.buffer
    shown = 0
    gc.set_threshold(100_000)  # replies hold no cycles, and looking for them slows each one
    with RejectLog(rejects) as tally, progress("answering", source.size, "B") as advance:
        for requests in source.requests(explain=explain):
            requests.answer(model, min_confidence)
            out.write(table.encode(requests) if as_csv else requests.reply_lines())
            out.flush()
            tally.add(requests.rejected())
            if not out.isatty():
                advance(source.done - shown)
                shown = source.done
    if tally.count:
        click.echo(tally.summary(), err=True)
