"""streamtext publish"""

import asyncio
from dataclasses import replace

import click

from streamtext.cli import kafka_options, record_options
from streamtext.cli.options import option
from streamtext.cli.progress import progress
from streamtext.cli.terminal import counted
from streamtext.kafka import Cluster, Topics
from streamtext.kafka.publishing import Publisher
from streamtext.kafka.topics import PARTITIONS
from streamtext.kafka.writer import Writer
from streamtext.records import InputFile, Layout, RejectLog


@click.command("publish", context_settings={"show_default": True})
@click.argument("file", type=click.Path(exists=True, allow_dash=True))
@kafka_options.required_cluster
@option("--topic", default=Topics.train, help="It is created if it is missing.")
@option("--partitions", type=click.IntRange(1), default=PARTITIONS, help="Of a new topic.")
@option("--key-field", metavar="FIELD", help="The field that is each message's key.")
@option("--compression", type=click.Choice(["gzip", "snappy", "lz4", "zstd"]))
@record_options.example_files
@record_options.source
@record_options.rejects
def command(
    file: str,
    cluster: Cluster,
    topic: str,
    partitions: int,
    key_field: str | None,
    compression: str | None,
    layout: Layout,
    source: str | None,
    rejects: str | None,
) -> None:
    """Send each record of FILE to a topic, as JSON: examples, corrections or requests."""
    records = InputFile(file, replace(layout, source=source))

    async def publish() -> int:
        async with Writer(
            cluster, topic, partitions, compression, topic != Topics.requests
        ) as writer:
            publisher = Publisher(writer, tally, key_field)
            await publisher.publish(records, advance)
            return publisher.sent

    with RejectLog(rejects) as tally, progress("publishing", records.size, "B") as advance:
        sent = asyncio.run(publish())
    if tally.count:
        click.echo(tally.summary(), err=True)
    click.echo(f"published {counted(sent, 'message')} to {topic}", err=True)
