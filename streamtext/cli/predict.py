"""streamtext predict"""

import gc
import sys
from collections.abc import Callable
from contextlib import ExitStack

import click

from streamtext.cli import model_options, options, record_options
from streamtext.cli.progress import progress
from streamtext.models.model import Model
from streamtext.models.recipe import Recipe
from streamtext.records import InputFile, Layout, RejectLog, Requests
from streamtext.records.csv_replies import CsvReplies
from streamtext.records.reply_rows import ReplyRows
from streamtext.snapshot import load


@click.command()
@click.argument("file", default="-", type=click.Path(exists=True, allow_dash=True))
@options.model_path()
@options.option("--explain", is_flag=True, help="Show the features behind each answer.")
@options.min_confidence
@options.option("--csv", "as_csv", is_flag=True, help="Write CSV, keeping a table's columns.")
@options.option("--parquet", is_flag=True, help="Write Parquet, keeping a table's columns.")
@record_options.rejects
@record_options.request_files
@model_options.answer_recipe
def command(
    file: str,
    path: str,
    explain: bool,
    min_confidence: float,
    as_csv: bool,
    parquet: bool,
    rejects: str | None,
    layout: Layout,
    recipe: Recipe,
) -> None:
    """Answer for each record of FILE or standard input: one JSON reply a line, in order."""
    out = sys.stdout.buffer
    if as_csv + parquet + bool(layout.enrich) > 1:
        raise click.UsageError(
            "--enrich writes JSON; --csv and --parquet keep a table's columns without it. Give one"
        )
    if parquet and out.isatty():
        raise click.UsageError("Parquet is not for a terminal: add > FILE.parquet")
    model = load(path, recipe=recipe)
    source = InputFile(file, layout)
    answers = {
        "label": True,
        "probability": True,
        "probabilities": parquet or layout.top,
        "known": True,
        "unsure": min_confidence > 0 or model.answer("").unsure,
        "explanation": explain,
        "model": layout.model_name is not None,
        "error": True,
    }
    rows = ReplyRows(layout.copy_fields, [name for name, wanted in answers.items() if wanted])
    shown = 0
    gc.set_threshold(100_000)  # replies hold no cycles, and looking for them slows each one
    with (
        RejectLog(rejects) as tally,
        progress("answering", source.size, "B") as advance,
        ExitStack() as held,
    ):
        write = _table_writer(rows, model, parquet, held) if as_csv or parquet else _write_lines
        for requests in source.requests(explain=explain):
            requests.answer(model, min_confidence)
            write(requests)
            out.flush()
            tally.add(requests.rejected())
            if not out.isatty():
                advance(source.done - shown)
                shown = source.done
    if tally.count:
        click.echo(tally.summary(), err=True)


def _write_lines(requests: Requests) -> None:
    sys.stdout.buffer.write(requests.reply_lines())


def _table_writer(
    rows: ReplyRows, model: Model, parquet: bool, held: ExitStack
) -> Callable[[Requests], None]:
    if not parquet:
        return CsvReplies(sys.stdout.buffer, rows).write
    from streamtext.records.parquet_replies import ParquetReplies

    return held.enter_context(ParquetReplies(sys.stdout.buffer, rows, model)).write
