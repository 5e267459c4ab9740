"""streamtext skip"""

import asyncio

import click

from streamtext.cli import kafka_options, model_options, options
from streamtext.cli.options import option
from streamtext.errors import ConfigError
from streamtext.kafka import Cluster
from streamtext.kafka.settings import check_topic
from streamtext.kafka.source import offsets
from streamtext.models.recipe import Recipe
from streamtext.snapshot import Positions, SnapshotFile, resume

_NUMBER = click.IntRange(0)


@click.command("skip")
@options.model_path()
@option("--topic", required=True, help="The training topic.")
@option("--partition", type=_NUMBER)
@option("--from", "first", type=_NUMBER, help="The first offset to skip.")
@option("--to", "last", type=_NUMBER, help="The last offset to skip.")
@option("--expired", is_flag=True, help="Instead, skip all that has expired; needs --brokers.")
@option("--truncated", is_flag=True, help="Instead, go on after a lost tail; needs --brokers.")
@option("--forget", is_flag=True, help="Instead, treat the topic as new, as after re-creating it.")
@option("--new", is_flag=True, help="Start a model, with the options below, if there is none.")
@kafka_options.cluster
@model_options.recipe
def command(
    path: str,
    topic: str,
    partition: int | None,
    first: int | None,
    last: int | None,
    expired: bool,
    truncated: bool,
    forget: bool,
    new: bool,
    cluster: Cluster | None,
    recipe: Recipe,
) -> None:
    """Mark a range of a topic's offsets as not to be learned. The service must be stopped."""
    check_topic(topic)
    given = [number for number in (partition, first, last) if number is not None]
    if bool(given) + expired + truncated + forget != 1 or len(given) in (1, 2):
        raise click.UsageError(
            "give --partition, --from and --to; or one of --expired, --truncated and --forget"
        )
    with SnapshotFile(path) as file:
        if not (new or file.path.exists()):
            raise ConfigError(f"{path} does not exist; to start a model there, add --new")
        model = resume(file, recipe)
        positions = Positions.of(model)
        read = offsets.partitions_read(positions, topic)
        if not read and (truncated or forget or (expired and not new)):
            raise ConfigError(f"{path} has never read topic {topic}")
        if given:
            offsets.skip(positions, topic, *given)
            done = f"offsets {first} to {last} of {topic} partition {partition} will not be learned"
            done += "" if read or new else f" (the model has yet to read any of {topic})"
        elif forget:
            for number in read:
                positions.forget(offsets.source_name(topic, number))
            done = f"{topic} will be learned from its start; the model keeps what it has learned"
        elif truncated:
            for number, held in _offset_ranges(cluster, topic).items():
                offsets.follow_truncation(positions, topic, number, held.stop)
            done = f"{topic} will be learned from after what the model has read of it"
        else:
            count = sum(
                offsets.skip_expired(positions, topic, number, held.start)
                for number, held in _offset_ranges(cluster, topic).items()
            )
            done = f"skipped {count:,} expired offsets"
        model.save_to(file)
    click.echo(done)


def _offset_ranges(cluster: Cluster | None, topic: str) -> dict[int, range]:
    from streamtext.kafka.topics import offset_ranges

    if cluster is None:
        raise click.UsageError("--expired and --truncated need --brokers")
    return asyncio.run(offset_ranges(cluster, topic))
