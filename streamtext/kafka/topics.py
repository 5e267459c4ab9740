"""Looks topics up without creating them by accident, and creates them on purpose."""

import asyncio
import difflib
import logging
from typing import Any, NamedTuple

from aiokafka import TopicPartition, errors
from aiokafka.admin import NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from streamtext.errors import ConfigError
from streamtext.kafka import clients
from streamtext.kafka.settings import Cluster, Topics, check_topic

log = logging.getLogger("streamtext")

PARTITIONS = 4
"""Of a topic that streamtext creates. As many replicas can share its requests."""
_DEFAULT_MAX_BYTES = 1 << 20
# Any replica must be able to learn a training topic from its start.
_KEEP_FOR_EVER = {"retention.ms": "-1", "retention.bytes": "-1", "cleanup.policy": "delete"}


class MissingTopic(clients.Unavailable):
    pass


class Topic(NamedTuple):
    name: str
    partitions: list[int]
    max_bytes: int
    """The largest batch of messages that it takes."""


async def describe(
    cluster: Cluster, name: str, create: int | None = None, for_training: bool = False
) -> Topic:
    """If the topic is missing, `create` it with so many partitions, or raise `MissingTopic`."""
    check_topic(name)
    async with clients.admin(cluster) as admin, asyncio.timeout(2 * clients.REQUEST_TIMEOUT_S):
        known = await _partitions(admin)
        if name not in known:
            if create is None:
                raise MissingTopic(_missing(name, list(known)))
            await _create(admin, name, create, _KEEP_FOR_EVER if for_training else {})
        while not known.get(name):
            await asyncio.sleep(0.05)
            known = await _partitions(admin)
        return Topic(name, known[name], await _max_bytes(admin, name))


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
    async with clients.consumer(cluster) as consumer:
        earliest, ends = await consumer.beginning_offsets(parts), await consumer.end_offsets(parts)
    return {part.partition: range(earliest[part], ends[part]) for part in parts}


async def _partitions(admin: Any) -> dict[str, list[int]]:
    # All topics are listed, since asking for one by its name may create it.
    return {
        topic["topic"]: sorted(partition["partition"] for partition in topic["partitions"])
        for topic in await admin.describe_topics()
    }


def _missing(name: str, known: list[str]) -> str:
    near = difflib.get_close_matches(name, known, 1, 0.7)
    hint = f"; did you mean {near[0]}?" if near else ", or this user may not see it."
    return f"topic {name} does not exist{hint}"


async def _create(admin: Any, name: str, partitions: int, settings: dict[str, str]) -> None:
    topic = NewTopic(name, partitions, 1, topic_configs=settings)
    topic.replication_factor = -1  # the cluster's default, which the constructor refuses
    response = await admin.create_topics([topic])
    for _, code, message in response.topic_errors:
        kind = errors.for_code(code)
        if kind is errors.NoError:
            log.info("created topic %s with %d partitions", name, partitions)
        elif kind.retriable:
            raise kind(message)
        elif kind is not errors.TopicAlreadyExistsError:
            raise ConfigError(f"topic {name} does not exist and cannot be created: {message}")


async def _max_bytes(admin: Any, name: str) -> int:
    wanted = ConfigResource(ConfigResourceType.TOPIC, name, {"max.message.bytes": None})
    for response in await admin.describe_configs([wanted]):
        for *_, entries in response.resources:
            for entry in entries:
                return int(entry[1])
    return _DEFAULT_MAX_BYTES  # this user may not read the topic's settings
