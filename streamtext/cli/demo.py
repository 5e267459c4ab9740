"""streamtext demo"""

import asyncio
import contextlib
import shutil
import signal
import sys
from typing import Any

import click

from streamtext import web
from streamtext.cli import model_options, record_options
from streamtext.cli.options import option
from streamtext.cli.terminal import counted, fitted, inert
from streamtext.engine import Engine
from streamtext.errors import SourceError
from streamtext.jobs.demo import SAMPLE, Moment, batches_of, moments
from streamtext.models.core.label_rule import text_of
from streamtext.models.recipe import Recipe
from streamtext.models.results import Prediction
from streamtext.records import Layout
from streamtext.text import documents

_UNSEEN = (
    "love the new library, what a beautiful building 😍",
    "my train is late again and the app is useless",
    "Does anyone know when the office opens on Friday?",
    "not good, not worth the money",
)
_ROW_S = 0.07  # on a terminal, slow enough to watch
_PAUSED_ROWS = 40
_TICK_S = 0.1
_SAMPLE_RATE, _FILE_RATE = 30, 1000  # a second, for the live page
_BAR, _ANSWER = 16, 10


@click.command("demo")
@click.argument("file", required=False, type=click.Path(exists=True))
@option("--http", metavar="HOST:PORT", help="Also show the live page, and serve until Ctrl-C.")
@option("--token", help="What HTTP callers must send; best set in STREAMTEXT_TOKEN.")
@option("--rate", type=click.IntRange(10), help="Examples a second [with --http, a visible pace].")
@record_options.example_files
@model_options.recipe
def command(
    file: str | None,
    http: str | None,
    token: str | None,
    rate: int | None,
    layout: Layout,
    recipe: Recipe,
) -> None:
    """Stream a bundled sample of posts, or FILE, through the engine. Nothing is saved."""
    settings = web.WebSettings(http, token) if http else None
    if settings is not None and rate is None:
        rate = _SAMPLE_RATE if file is None else _FILE_RATE
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    asyncio.run(_main(file, Layout() if file is None else layout, recipe, settings, rate))


async def _main(
    file: str | None,
    layout: Layout,
    recipe: Recipe,
    settings: web.WebSettings | None,
    rate: int | None,
) -> None:
    async with Engine(recipe) as engine:
        if settings is None:
            await _show(engine, file, layout, rate)
            return
        task = asyncio.current_task()
        assert task is not None
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        with contextlib.suppress(asyncio.CancelledError):
            backend = web.Direct(engine)
            async with web.serving(backend, settings) as url:
                click.echo(f"The live page is at {url}\n")
                await _show(engine, file, layout, rate)
                backend.notice = (
                    "The demo has streamed all of its examples, so the charts are at rest. "
                    "You can still try texts and teach labels."
                )
                click.echo(f"\nStill serving at {url}; Ctrl-C ends it.")
                await asyncio.Event().wait()


async def _show(engine: Engine, file: str | None, layout: Layout, rate: int | None) -> None:
    batches, mixed = batches_of(file or SAMPLE, layout)
    name = "a sample of model-labelled posts" if file is None else inert(file)
    click.echo(f"Streaming {name}{', shuffled since it has long runs of one label' * mixed}.")
    click.echo("The engine answers for each text, then learns its label. Some are shown.\n")
    heading = f"{'learned':>9}  {'accuracy so far':<{_BAR + 5}}    {'answer':<{_ANSWER + 5}}  text"
    rows = 0
    async for moment in moments(engine, batches, int(rate * _TICK_S) if rate else None):
        if moment is not None:
            if not rows:
                click.secho(heading, bold=True)
            rows += 1
            click.echo(_row(engine, moment))
        if rate and moment is None:
            await asyncio.sleep(_TICK_S)
        elif not rate and moment and rows <= _PAUSED_ROWS and sys.stdout.isatty():
            await asyncio.sleep(_ROW_S)
    if not engine.model.examples:
        raise SourceError(f"learned nothing from {file}: every record was set aside")
    await _close(engine, file)


def _row(engine: Engine, moment: Moment) -> str:
    accuracy = engine.metrics.accuracy or 0.0
    filled = round(accuracy * _BAR)
    bar = click.style("█" * filled, fg="cyan") + click.style("░" * (_BAR - filled), dim=True)
    mark = click.style("✓", fg="green") if moment.right else click.style("✗", fg="red")
    start = f"{engine.metrics.count:>9,}  {bar} {accuracy:>4.0%}  {mark} "
    text = documents.text_of(moment.text)
    return _with_text(f"{start}{_answer(moment.prediction)}  ", text)


def _answer(prediction: Prediction) -> str:
    label = fitted(_named(prediction.label), _ANSWER, pad=True)
    return f"{label} {prediction.probability:>4.0%}"


def _named(label: Any) -> str:
    if isinstance(label, list):
        return ",".join(map(text_of, label))
    return "-" if label is None else text_of(label)


def _with_text(start: str, text: str) -> str:
    columns = shutil.get_terminal_size((120, 0)).columns
    return start + fitted(text, max(20, columns - 1 - len(click.unstyle(start))))


async def _close(engine: Engine, file: str | None) -> None:
    model, aside = engine.model, engine.rejections.by_reason.total()
    click.echo(
        f"\nLearned {counted(model.examples, 'example')} with {counted(len(model.labels), 'label')}"
        f"{f', and set aside {aside:,}' if aside else ''}. "
        f"Accuracy over the stream: {engine.metrics.accuracy or 0:.1%}."
    )
    if file is not None:
        return
    click.echo("A language model wrote and labelled the sample; real posts are harder.")
    click.secho("\nPosts that it has never seen", bold=True)
    for text in _UNSEEN:
        click.echo(_with_text(f"  {_answer(await engine.predict(text))}  ", text))
    click.echo("\nNext: streamtext demo FILE, or streamtext learn FILE --model model.json")
