"""What a group's replicas have read of their training topic, kept as Kafka's committed offsets.

They serve lag dashboards, and tell a new replica whether it can get all that the others learned.
Nobody resumes from them: the snapshot's positions are what counts.
"""

import asyncio
from contextlib import suppress

from streamtext.errors import SourceError
from streamtext.kafka import client
from streamtext.kafka.client import TopicPartition
from streamtext.kafka.settings import Cluster
from streamtext.kafka.source import offsets
from streamtext.snapshot import Positions


async def commit(cluster: Cluster, group: str, topic: str, positions: Positions) -> None:
    """Each offset's metadata is the offset at which the reading began."""
    read = {}
    for partition in offsets.partitions_read(positions, topic):
        start, end = positions.ranges(offsets.source_name(topic, partition))[0]
        read[TopicPartition(topic, partition)] = (end, str(start))
    if not read:
        return
    with suppress(client.Unavailable, TimeoutError):
        async with (
            asyncio.timeout(2 * client.SHUTDOWN_TIMEOUT_S),
            client.open_consumer(cluster, group_id=group) as consumer,
        ):
            consumer.assign(list(read))
            consumer.pause(*read)
            await consumer.commit(read)


async def require_history(cluster: Cluster, group: str, starts: dict[TopicPartition, int]) -> None:
    """Stop a replica that would begin partitions at `starts`, later than its group did."""
    if not any(starts.values()):
        return
    async with client.open_admin(cluster) as admin, asyncio.timeout(client.REQUEST_TIMEOUT_S):
        committed = await admin.list_consumer_group_offsets(group, partitions=list(starts))
    for part, (offset, metadata) in committed.items():
        began = int(metadata) if metadata.isdecimal() else 0
        if offset >= 0 and began < starts[part]:
            raise SourceError(
                f"offsets {began} to {starts[part] - 1} of {part.topic} partition {part.partition} "
                "have expired, and other replicas have learned them. Replace this replica's "
                "snapshot with a copy of theirs or a backup. To go on without those examples, run: "
                f"streamtext skip --model MODEL --topic {part.topic} --expired --new "
                "--brokers BROKERS"
            )
