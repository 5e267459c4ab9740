"""streamtext evaluate"""

import json
import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from streamtext.cli import model_options, record_options
from streamtext.cli.evaluation_table import summary
from streamtext.cli.options import as_json, bundle, model_path, option
from streamtext.cli.progress import progress
from streamtext.cli.terminal import counted
from streamtext.errors import SourceError
from streamtext.evaluation.assess import Method, assess
from streamtext.evaluation.replayable_input import ReplayableInput
from streamtext.metrics.figures import Figures
from streamtext.models.algorithms import ALGORITHMS
from streamtext.models.model import Model
from streamtext.models.recipe import Recipe
from streamtext.records import Layout, RejectLog, lookalikes
from streamtext.snapshot import Positions, load
from streamtext.stream.batch import Rejected

log = logging.getLogger("streamtext")


def _algorithms(_: object, __: object, given: tuple[str, ...]) -> list[str]:
    names = [name.strip() for each in given for name in each.split(",") if name.strip()]
    return list(dict.fromkeys(names))


def _method(
    split_field: str | None, train_split: str | None, test_split: str | None, **choices: Any
) -> dict[str, Any]:
    if split_field or train_split or test_split:
        choices["split"] = split_field or "split", train_split or "train", test_split or "test"
    return choices


_METHOD = [
    option("--delay", type=int, default=0, help="Learn each label so many examples late."),
    option("--hold-out", type=float, metavar="FRACTION", help="Test on this share, as in 0.2."),
    option("--folds", type=int, help="Cross-validate in so many folds."),
    option("--split-field", metavar="FIELD", help="Learn and test by this field's value."),
    option("--train-split", metavar="VALUE", help="The split to learn [train]."),
    option("--test-split", metavar="VALUE", help="The split to test on [test]."),
    option("--keep-order", is_flag=True, help="Do not shuffle a file that is sorted by label."),
]


@click.command()
@click.argument("file", type=click.Path(exists=True, allow_dash=True))
@option(
    "--algorithm",
    "algorithms",
    multiple=True,
    callback=_algorithms,
    metavar="A,B,..",
    help=f"One or several of {', '.join(ALGORITHMS)} [naive-bayes].",
)
@model_path("Test this saved model, which learns nothing.", required=False)
@bundle("choices", _method, _METHOD)
@as_json
@option("--html", type=click.Path(dir_okay=False), help="Also write a report with charts.")
@model_options.recipe_without_algorithm
@record_options.example_files
@record_options.rejects
def command(
    file: str,
    algorithms: list[str],
    path: str | None,
    choices: dict[str, Any],
    as_json: bool,
    html: str | None,
    recipe: Recipe,
    layout: Layout,
    rejects: str | None,
) -> None:
    """Measure how well models do on a labelled FILE; - is standard input.

    By default each example is answered for and then learned, in the file's order.
    """
    method = Method(**choices, learn=path is None)
    if html is not None:
        from streamtext.analysis import pages

        pages.check(html, [file, path, rejects])
    recipes = {name: replace(recipe, algorithm=name) for name in algorithms} or {"": recipe}
    # Models come first, so that a wrong setting shows before any reading.
    models = {name: _maker(each, path) for name, each in recipes.items()}
    reports: list[Figures] = []
    with (
        RejectLog(rejects) as tally,
        ReplayableInput(
            file, layout, method.split[:1] if method.split else (), tally.add
        ) as passes,
        progress("evaluating") as passes.advance,
    ):
        for name, make in models.items():
            on_error = partial(_set_aside, None if reports else tally)
            report = assess(make, passes, method, explain=html is not None, on_error=on_error)
            report["algorithm"] = name or report["algorithm"]
            report["skipped"] += passes.rejected
            report["notes"] += _notes(passes, None if method.learn or method.split else make())
            supports = {row["label"]: row["support"] for row in report["labels"] if row["support"]}
            report["notes"] += filter(None, [lookalikes.note(supports)])
            reports.append(report)
    for line in filter(None, [tally.summary(), *reports[0]["notes"]]):
        log.warning("%s", line)
    if not all(report["examples"] for report in reports):
        raise SourceError(f"{passes.file.name} leaves no example to test on")
    if html is not None:
        page = pages.evaluation_page(reports, Path(passes.file.name).name)
        Path(html).write_text(page, "utf-8", "replace")
    if as_json:
        click.echo(json.dumps(reports[0] if len(reports) == 1 else {"results": reports}))
    else:
        click.echo(summary(reports))


def _maker(recipe: Recipe, path: str | None) -> Callable[[], Model]:
    if path is None:
        recipe.build()
        return recipe.build
    model = load(path, recipe=recipe)
    return lambda: model


def _set_aside(tally: RejectLog | None, rejected: Rejected) -> None:
    if rejected.reason == "too_many_labels":  # figures on the first few labels would mislead
        raise SourceError(f"{rejected.origin}: {rejected.message}")
    if tally is not None:
        tally.add([rejected])


def _notes(passes: ReplayableInput, saved: Model | None) -> list[str]:
    notes = []
    if passes.corrections:
        notes.append(f"left out {counted(passes.corrections, 'correction')}")
    if saved is not None:
        next(passes.file.batches(Positions.of(saved), overlapping=True), None)
        if passes.file.learned:
            learned = counted(passes.file.learned, "record")
            notes.append(f"the model has learned {learned} of this file, so the figures flatter it")
        elif passes.file.resembles is not None:
            notes.append("the model has learned records of this file, so the figures flatter it")
    return notes
