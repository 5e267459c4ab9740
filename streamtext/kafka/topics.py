"""Looks topics up without creating them by accident, and creates them on purpose."""

import asyncio
import difflib
import logging
from typing import NamedTuple

from streamtext.kafka import client
from streamtext.kafka.client import TopicPartition
from streamtext.kafka.settings import Cluster, Topics, check_topic

log = logging.getLogger("streamtext")

PARTITIONS = 4
"""Of a topic that streamtext creates. As many replicas can share its requests."""
_DEFAULT_MAX_BYTES = 1 << 20
# Any replica must be able to learn a training topic from its start.
_KEEP_FOR_EVER = {"retention.ms": "-1", "retention.bytes": "-1", "cleanup.policy": "delete"}


class MissingTopic(client.Unavailable):
    """It may yet be created."""


class Topic(NamedTuple):
    """What a reader or a writer must know of a topic."""

    name: str
    partitions: list[int]
    max_bytes: int
    """The largest batch of messages that it takes."""


async def describe(
    cluster: Cluster, name: str, create: int | None = None, for_training: bool = False
) -> Topic:
    """If the topic is missing, `create` it with so many partitions, or raise `MissingTopic`."""
    check_topic(name)
    async with client.open_admin(cluster) as admin, asyncio.timeout(2 * client.REQUEST_TIMEOUT_S):
        known = await admin.partitions()
        if name not in known:
            if create is None:
                raise MissingTopic(_missing(name, list(known)))
            if await admin.create(name, create, _KEEP_FOR_EVER if for_training else {}):
                log.info("created topic %s with %d partitions", name, create)
        while not known.get(name):
            await asyncio.sleep(0.05)
            known = await admin.partitions()
        max_bytes = await admin.setting(name, "max.message.bytes")
        return Topic(name, known[name], int(max_bytes or _DEFAULT_MAX_BYTES))


async def describe_input(cluster: Cluster, names: Topics, name: str) -> Topic:
    """One of a service's two input topics."""
    try:
        create = PARTITIONS if names.may_create(name) else None
        return await describe(cluster, name, create, name == names.train)
    except MissingTopic as error:
        raise MissingTopic(f"{error} If the name is right, add --create-topics") from None


async def offset_ranges(cluster: Cluster, name: str) -> dict[int, range]:
    """The offsets that each partition holds."""
    parts = [TopicPartition(name, n) for n in (await describe(cluster, name)).partitions]
    async with client.open_consumer(cluster) as consumer:
        earliest, ends = await consumer.beginning_offsets(parts), await consumer.end_offsets(parts)
    return {part.partition: range(earliest[part], ends[part]) for part in parts}


def _missing(name: str, known: list[str]) -> str:
    near = difflib.get_close_matches(name, known, 1, 0.7)
    hint = f"; did you mean {near[0]}?" if near else ", or this user may not see it."
    return f"topic {name} does not exist{hint}"
