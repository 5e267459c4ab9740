"""streamtext learn"""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from streamtext.cli import kafka_options, model_options, record_options
from streamtext.cli.options import model_path, option
from streamtext.cli.progress import file_progress, progress
from streamtext.cli.targets import describe_model, setting_aside
from streamtext.cli.terminal import counted, inert
from streamtext.errors import StreamtextError
from streamtext.jobs.driver import BlockingDriver
from streamtext.jobs.learn_files import FileTrainer
from streamtext.jobs.signal_guard import Stopped
from streamtext.models.recipe import Recipe
from streamtext.records import Layout, lookalikes
from streamtext.snapshot import resume
from streamtext.storage.files import KEEP, SnapshotFile

if TYPE_CHECKING:
    from streamtext.kafka.settings import Cluster

_MOST_PARTITIONS = 1_000_000


def _partitions(_: object, __: object, text: str | None) -> list[int] | None:
    if text is None:
        return None
    chosen: set[int] = set()
    for part in text.replace(" ", "").split(","):
        first, dash, last = part.partition("-")
        last = last if dash else first
        if not (first.isdecimal() and last.isdecimal()) or not (
            int(first) <= int(last) < _MOST_PARTITIONS
        ):
            raise click.BadParameter("expected numbers and ranges, such as 0,2,4-7")
        chosen.update(range(int(first), int(last) + 1))
    return sorted(chosen)


@click.command("learn")
@click.argument(
    "files", metavar="[FILE]...", nargs=-1, type=click.Path(exists=True, allow_dash=True)
)
@model_path("The snapshot to continue, or to make.")
@option("--again", is_flag=True, help="Learn the files even if the model has them already.")
@option("--jobs", type=click.IntRange(1, 256), default=1, help="Processes to learn in [1].")
@option("--shuffle/--no-shuffle", default=None, help="[if the files' order would harm the model]")
@option(
    "--snapshot-every",
    type=click.FloatRange(0.001, 1e8),
    default=60.0,
    metavar="SECONDS",
    help="How often to save [60].",
)
@option("--keep", type=int, default=KEEP, help=f"How many earlier snapshots to keep [{KEEP}].")
@record_options.rejects
@record_options.example_files
@model_options.recipe
@option("--topic", help="Learn this topic, up to its present end, in place of files.")
@option("--partitions", callback=_partitions, metavar="0,2-5", help="Only these of the topic's.")
@kafka_options.cluster
def command(
    files: tuple[str, ...],
    path: str,
    again: bool,
    jobs: int,
    shuffle: bool | None,
    snapshot_every: float,
    keep: int,
    rejects: str | None,
    layout: Layout,
    recipe: Recipe,
    topic: str | None,
    partitions: list[int] | None,
    cluster: "Cluster | None",
) -> None:
    """Train a model from files or a topic, or continue training it. - is standard input.

    Each record counts once: after an interruption, the same command goes on where it stopped.
    """
    _require_one_source(files, topic, cluster, partitions, again or bool(shuffle))
    if layout.by_id and jobs > 1:
        raise click.UsageError("--by-id needs its records in order, so leave out --jobs.")
    with SnapshotFile(path, keep) as file, setting_aside(rejects, [path, *files]) as tally:
        driver = BlockingDriver(file, resume(file, recipe), tally, snapshot_every)
        with _summarised(driver, path, resumable="-" not in files):
            if files:
                with driver.running(jobs), file_progress("learning", files) as advance:
                    FileTrainer(driver, files, layout, advance).learn(again=again, shuffle=shuffle)
            elif cluster is not None and topic is not None:
                from streamtext.jobs.learn_topic import learn_topic
                from streamtext.kafka.source.reader import TopicSource

                shares = TopicSource(cluster, topic, layout, partitions).split(jobs)
                with driver.running(len(shares)), progress("learning") as advance:
                    learn_topic(driver, shares, advance)


def _require_one_source(
    files: Sequence[str], topic: str | None, cluster: object, partitions: object, for_files: bool
) -> None:
    given = click.get_current_context().get_parameter_source("topic")
    if files and (partitions or given is click.core.ParameterSource.COMMANDLINE):
        raise click.UsageError("Give files or a topic, not both.")
    if not files and (topic is None or cluster is None):
        raise click.UsageError("Give a FILE, - for standard input, or --brokers and --topic.")
    if not files and for_files:
        raise click.UsageError("--again and --shuffle are for files, not for a topic.")
    if files.count("-") > 1:
        raise click.UsageError("Standard input can be read only once.")


@contextmanager
def _summarised(driver: BlockingDriver, path: str, resumable: bool) -> Iterator[None]:
    started = time.monotonic()
    try:
        yield
    except Stopped as stop:
        click.echo(
            f"Stopped by {stop}.{' The same command goes on from here.' * resumable}", err=True
        )
        _summarise(driver, path, started)
        sys.exit(stop.status)
    except StreamtextError:
        if driver.examples and not driver.session.unsaved:
            _summarise(driver, path, started)
        elif driver.examples:
            click.echo(f"{path} is as of its last checkpoint.", err=True)
        raise
    _summarise(driver, path, started)


def _summarise(driver: BlockingDriver, path: str, started: float) -> None:
    done = f"Learned {counted(driver.examples, 'example')}"
    if driver.corrections:
        done += f" and {counted(driver.corrections, 'correction')}"
    done += f" in {time.monotonic() - started:.1f} s"
    if not (driver.examples or driver.corrections):
        done = "Learned nothing new"
    if driver.tally.count:
        done += f"; set aside {driver.tally.count:,}"
    if driver.session.waiting:
        done += f"; {counted(len(driver.session.waiting), 'correction')} waiting for examples"
    if driver.skipped:
        done += f"; skipped {driver.skipped:,}"
    click.echo(
        f"{done}. {describe_model(path, driver.model) if os.path.exists(path) else ''}".rstrip()
    )
    if driver.examples and (slips := lookalikes.note(driver.model.labels)):
        click.echo(f"warning: {inert(slips)}", err=True)
