"""aiokafka's admin client, with answers as plain data."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager

from aiokafka import errors
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from streamtext.errors import ConfigError
from streamtext.kafka.client import workarounds
from streamtext.kafka.client.connecting import REQUEST_TIMEOUT_S, running
from streamtext.kafka.settings import Cluster


class Admin(AIOKafkaAdminClient):  # type: ignore[misc]
    """Looks up and creates topics, and looks into consumer groups."""

    async def partitions(self) -> dict[str, list[int]]:
        """Of every topic, since asking for one by its name may create it."""
        return {
            topic["topic"]: sorted(partition["partition"] for partition in topic["partitions"])
            for topic in await self.describe_topics()
        }

    async def create(self, name: str, partitions: int, settings: Mapping[str, str]) -> bool:
        """Returns False if the topic is there already."""
        topic = NewTopic(name, partitions, 1, topic_configs=settings)
        topic.replication_factor = -1  # the cluster's default, which the constructor refuses
        ((_, code, message),) = (await self.create_topics([topic])).topic_errors
        kind = errors.for_code(code)
        if kind.retriable:
            raise kind(message)
        if kind not in (errors.NoError, errors.TopicAlreadyExistsError):
            raise ConfigError(f"topic {name} does not exist and cannot be created: {message}")
        return kind is errors.NoError

    async def setting(self, topic: str, name: str) -> str | None:
        """None if this user may not read the topic's settings."""
        wanted = ConfigResource(ConfigResourceType.TOPIC, topic, {name: None})
        for response in await self.describe_configs([wanted]):
            for *_, entries in response.resources:
                for _name, value, *_ in entries:
                    return str(value)
        return None

    async def members(self, group: str) -> dict[str, str]:
        """Each member's id, with its client's name."""
        try:
            node = await self.find_coordinator(group)
        except errors.GroupCoordinatorNotAvailableError:
            return {}  # as on a cluster that has never had a group
        (response,) = await self.describe_consumer_groups([group], node)
        members = response.to_object()["groups"][0]["members"]
        return {member["member_id"]: member["client_id"] for member in members}

    async def remove_member(self, group: str, member: str) -> None:
        await workarounds.remove_member(self, group, member, await self.find_coordinator(group))


def open_admin(cluster: Cluster) -> AbstractAsyncContextManager[Admin]:
    return running(cluster, Admin, request_timeout_ms=int(REQUEST_TIMEOUT_S * 1000))
